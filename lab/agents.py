"""Real agents on copies of cgroup trees, behind pods that a real API server proxies to."""

import itertools
from ipaddress import IPv4Address
from pathlib import Path

from lab import pods
from lab.control_plane import ControlPlane
from lab.daemon import Daemon
from lab.workspace import free_port

LABELS = {"app.kubernetes.io/name": "inforce", "app.kubernetes.io/component": "agent"}
# Reserved for benchmarks, and never dialled: the lab's proxy turns these into loopback ports.
_addresses = (str(IPv4Address("198.19.0.1") + number) for number in itertools.count())


def store_agent_pod(plane: ControlPlane, namespace: str, node: str, port: int) -> str:
    """A Ready one, whose evidence port leads to that port on loopback. Returns its path."""
    plane.ensure_namespace(namespace)
    address, path = next(_addresses), f"/api/v1/namespaces/{namespace}/pods"
    container = pods.container() | {"ports": [{"name": "evidence", "containerPort": 9465}]}
    manifest = pods.pod("", container, nodeName=node) | {"metadata": {"generateName": "agent-", "labels": LABELS}}
    path += "/" + plane.api.create(path, manifest)["metadata"]["name"]
    # With no phase, a check has nothing to say of the pod itself.
    status = {"podIP": address, "podIPs": [{"ip": address}], "conditions": [{"type": "Ready", "status": "True"}]}
    plane.api.merge(f"{path}/status", {"status": status})
    plane.proxy.routes[f"{address}:9465"] = port
    return path


class Agent(Daemon):
    def __init__(self, plane: ControlPlane, namespace: str, node: str, tree: Path, *flags: str | Path) -> None:
        self.port = free_port()
        listen = f"--evidence-listen=127.0.0.1:{self.port}"
        super().__init__(plane, "agent", "--node", node, "--cgroup-root", tree, listen, *flags)
        self.pod = store_agent_pod(plane, namespace, node, self.port)
