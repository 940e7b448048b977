"""Recorded nodes behind a real API server: their pods are stored for real, and a stand-in serves their kubelet."""

import contextlib
import copy
import gzip
from collections.abc import Iterator
from ipaddress import IPv4Address

from lab.control_plane import ControlPlane
from lab.https import Handler, Responder, https_server
from lab.recording import Recording
from lab.support import Json

# Reserved for benchmarks, and never dialled: the lab's proxy turns these into the stand-in's loopback port.
_FIRST_ADDRESS = IPv4Address("198.18.0.1")


def serve_recording(recording: Recording, request: Handler) -> None:
    body = (recording.configz if request.path == "/configz" else recording.metrics).encode()
    if request.takes_gzip():
        request.reply(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})
    else:
        request.reply(body)


class Kubelets:
    def __init__(self, plane: ControlPlane, servers: contextlib.ExitStack) -> None:
        self.plane = plane
        self.responders: dict[str, Responder] = {}  # by node
        self._servers = servers
        self._pair = plane.authority.server("DNS:kubelet")
        self._nodes = 0

    def add_node(self, name: str, respond: Responder | None) -> None:
        """With no responder, the node's kubelet is unreachable."""
        address = str(_FIRST_ADDRESS + self._nodes)
        self._nodes += 1
        if respond:
            self.responders[name] = respond
            server = https_server(self._pair, lambda request: self.responders[name](request))
            self.plane.proxy.routes[f"{address}:10250"] = self._servers.enter_context(server)
        status = {"addresses": [{"type": "InternalIP", "address": address}]}
        if not self.plane.api.find(f"/api/v1/nodes/{name}"):
            self.plane.api.create("/api/v1/nodes", {"metadata": {"name": name}, "status": status})

    def replay(self, recording: Recording, names: list[str], namespace: str = "", node: str = "") -> None:
        """Stores the named pods of `recording` on a new node, and gives its evidence their new UIDs."""
        node = node or recording.node
        self.add_node(node, lambda request: serve_recording(recording, request))
        for name in names:
            recorded = recording.pod(name)
            stored = store_pod(self.plane, recorded, namespace or recorded["metadata"]["namespace"], node)
            recording.rename(recorded["metadata"]["uid"], stored["metadata"]["uid"])


def store_pod(plane: ControlPlane, recorded: Json, namespace: str, node: str) -> Json:
    plane.ensure_namespace(namespace)
    path = f"/api/v1/namespaces/{namespace}/pods"
    metadata = {key: recorded["metadata"].get(key) for key in ("name", "labels", "annotations")}
    spec = copy.deepcopy(recorded["spec"]) | {"nodeName": node}
    if "runtimeClassName" in spec:
        runtime_class = f"/apis/node.k8s.io/v1/runtimeclasses/{spec['runtimeClassName']}"
        overhead = {"podFixed": spec["overhead"]} if "overhead" in spec else None
        if not plane.api.find(runtime_class):
            body = {"metadata": {"name": spec["runtimeClassName"]}, "handler": "runc", "overhead": overhead}
            plane.api.create(runtime_class.rpartition("/")[0], body)
    stored = plane.api.create(path, {"metadata": metadata, "spec": spec})
    return plane.api.replace(f"{path}/{metadata['name']}/status", stored | {"status": recorded["status"]})


@contextlib.contextmanager
def replayed_kubelets(plane: ControlPlane) -> Iterator[Kubelets]:
    with contextlib.ExitStack() as servers:
        yield Kubelets(plane, servers)
