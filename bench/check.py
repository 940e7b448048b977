"""inforce check on the largest cluster that Kubernetes supports, and on hostile input."""

import base64
import contextlib
import gzip
import hashlib
import http.client
import json
import os
import shutil
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from ipaddress import IPv4Address
from pathlib import Path

from bench import fleet
from bench.limits import curl, expect_all_in_force, page_paths, serve
from bench.measure import Command, compare, resident_mebibytes, target
from lab import hostile
from lab.control_plane import ControlPlane, control_plane
from lab.https import Handler, https_server
from lab.support import Json, LabError, cached, inforce_binary, say

NODES, PODS_A_NODE, NAMESPACES = 5000, 30, 100
FIRST_ADDRESS = IPv4Address("198.18.0.1")
# Compaction would expire the page tokens that curl is given.
FLAGS = {"watch-cache": "false", "etcd-compaction-interval": "0"}


def places_on(node: int) -> list[fleet.Place]:
    """Each kind of name has one length, so that one can take another's place in a stored pod."""
    numbers = range(node, NODES * PODS_A_NODE, NODES)
    return [
        fleet.Place(
            f"team-{number // 7 % NAMESPACES:03}",
            f"storefront-7c9f8d6b54-{number:06}",
            f"node-{node:04}",
            str(uuid.UUID(hashlib.sha256(b"%d" % number).hexdigest()[:32])),
        )
        for number in numbers
    ]


def call_etcd(plane: ControlPlane, method: str, body: Json) -> Json:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", plane.etcd_port)) as connection:
        connection.request("POST", f"/v3/kv/{method}", json.dumps(body))
        reply = connection.getresponse()
        if reply.status != 200:
            raise LabError(f"etcd: {reply.read().decode()}")
        return dict(json.load(reply))


def key_of(place: fleet.Place) -> str:
    return base64.b64encode(f"/registry/pods/{place.namespace}/{place.name}".encode()).decode()


def store_pods(plane: ControlPlane) -> None:
    """One goes through the API server. Copies of it go straight into etcd, which is many times as fast."""
    model = places_on(0)[0]
    fleet.store(plane, [model])
    stored = base64.b64decode(call_etcd(plane, "range", {"key": key_of(model)})["kvs"][0]["value"])

    def copy_for(place: fleet.Place) -> Json:
        value = stored
        for old, new in zip(model.marks(), place.marks(), strict=True):
            value = value.replace(old.encode(), new.encode())
        return {"requestPut": {"key": key_of(place), "value": base64.b64encode(value).decode()}}

    def store_node(node: int) -> None:
        call_etcd(plane, "txn", {"success": [copy_for(place) for place in places_on(node)]})
        status = {"addresses": [{"type": "InternalIP", "address": str(FIRST_ADDRESS + node)}]}
        plane.api.create("/api/v1/nodes", {"metadata": {"name": f"node-{node:04}"}, "status": status})

    for number in range(NAMESPACES):
        plane.ensure_namespace(f"team-{number:03}")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(store_node, range(NODES)))


def metrics_of(node: int) -> bytes:
    return gzip.compress(fleet.metrics_of(places_on(node)), 3)


def make_snapshot(folder: Path) -> None:
    say(f"Storing {NODES * PODS_A_NODE} pods, once (a few minutes; 2 GB in {folder})")
    with control_plane("1.34.3", api_server_flags=FLAGS) as plane:
        store_pods(plane)
        plane.kill_api_server(plane.servers[0])
        plane.workspace.terminate("etcd")
        shutil.copytree(plane.workspace.path / "etcd", folder / "etcd")
    with ProcessPoolExecutor() as pool:
        for node, metrics in enumerate(pool.map(metrics_of, range(NODES), chunksize=50)):
            (folder / f"{FIRST_ADDRESS + node}.gz").write_bytes(metrics)


def largest_cluster() -> list[bool]:
    recipe = hashlib.sha256(Path(fleet.__file__).read_bytes() + fleet.metrics_of(places_on(1))).hexdigest()[:12]
    snapshot = cached(f"bench-largest-{recipe}", make_snapshot)

    def kubelet(request: Handler) -> None:
        node = int(request.headers["X-Forwarded-Uri"].split("/")[4].removeprefix("node-"))
        serve((snapshot / f"{FIRST_ADDRESS + node}.gz").read_bytes(), request)
        request.close_connection = True  # or the lab would keep three threads for each node

    with (
        control_plane("1.34.3", api_server_flags=FLAGS, etcd_snapshot=snapshot / "etcd") as plane,
        https_server(plane.authority.server("DNS:kubelet"), kubelet) as port,
    ):
        plane.proxy.routes |= {f"{FIRST_ADDRESS + node}:10250": port for node in range(NODES)}
        paths, pod_bytes = page_paths(plane)
        paths += [f"/api/v1/nodes/node-{node:04}/proxy/metrics/cadvisor" for node in range(NODES)]
        check: Command = [inforce_binary(), "check", "-A", "--kubeconfig", plane.kubeconfig]
        profile = os.environ.get("INFORCE_PROFILE")
        perf: Command = ["perf", "record", "-q", "-e", "cpu-clock", "-o", profile] if profile else []
        expect_all_in_force([*perf, *check], NODES * PODS_A_NODE)
        ours, bare = compare(
            f"{NODES * PODS_A_NODE} pods of {pod_bytes // NODES // PODS_A_NODE} bytes on {NODES} nodes",
            {"inforce check -A": check, "curl, the same replies": [*curl(plane, paths), "--compressed"]},
            runs=1,
        )
        servers = sum(
            resident_mebibytes(plane.workspace.pid_of(name)) for name in ("etcd", f"kube-apiserver-{plane.port}")
        )
        print(f"  etcd and the API server peaked at {servers:.0f} MiB together.")
    return [
        target("peak MiB", ours.mebibytes, 128),
        target("CPU against curl's", ours.cpu / bare.cpu, 2),
        target("wall time against curl's", ours.wall / bare.wall, 1.3),
    ]


def hostile_input() -> list[bool]:
    def seconds(folder: Path, source: str, reader: str) -> float:
        script, start = hostile.script(folder, source, reader), time.perf_counter()
        if subprocess.run(["sh", "-c", script], capture_output=True).returncode != 2:
            raise LabError(f"`{reader}` did not refuse {source}")
        return time.perf_counter() - start

    print(f"\nSeconds to refuse, under a cap of 256 MiB; the slowest of {len(hostile.READERS)} places that take a file")
    with tempfile.TemporaryDirectory() as folder:
        return [
            target(source, max(seconds(Path(folder), source, reader) for reader in hostile.READERS), 1)
            for source in hostile.INPUTS
        ]
