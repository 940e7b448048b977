"""limits check on the largest cluster: from the kubelets, with 500 of them hung, and through the agents."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import ThreadingHTTPServer

from bench import fleet, largest
from bench.largest import FIRST_ADDRESS, NODES, PODS
from bench.limits import curl, expect_all_in_force, page_paths
from bench.measure import Command, compare, measure, target
from lab.agents import Agent, store_agent_pod
from lab.control_plane import ControlPlane, control_plane
from lab.https import Handler, https_server
from lab.support import Json, inforce_binary

HUNG, TIMEOUT = 500, 45


def recorded_reply() -> tuple[Json, fleet.Place]:
    """A real agent's, for one pod, with its paths spelt out."""
    with control_plane("1.34.3") as plane:
        place = fleet.Place("model", "model", "model")
        fleet.store(plane, [place])
        plane.api.create("/api/v1/nodes", {"metadata": {"name": "model"}})
        agent = Agent(plane, "inforce", "model", fleet.write_tree([place], plane.workspace.path / "cgroup")).start()
        reply = json.loads(plane.api.request("GET", f"{agent.pod}:9465/proxy/v1/cgroups"))
    path = ""
    for row in reply["cgroups"]:
        path = row[1] = path[: row[0]] + row[1]
    return reply, place


def reply_for(node: int, model: Json, model_place: fleet.Place) -> bytes:
    def ids_of(place: fleet.Place) -> list[str]:
        return [place.uid.replace("-", "_"), *place.marks()[5:]]

    rows, previous = [], ""
    for place in largest.places_on(node):
        swaps = list(zip(ids_of(model_place), ids_of(place), strict=True))
        for _, path, *cells in model["cgroups"]:
            for old, new in swaps:
                path = path.replace(old, new)
            shared = len(os.path.commonprefix([previous, path]))
            rows.append([shared, path[shared:], *cells])
            previous = path
    return json.dumps(model | {"node": f"node-{node:04}", "cgroups": rows}, separators=(",", ":")).encode()


@contextlib.contextmanager
def agents(plane: ControlPlane, replies: list[bytes]) -> Iterator[None]:
    """One stand-in for all, behind a pod on each node."""
    by_pod: dict[str, bytes] = {}

    class Agents(Handler):
        def do_GET(self) -> None:
            self.reply(by_pod[self.headers["X-Forwarded-Uri"].partition(":")[0]], headers={"Connection": "close"})

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Agents) as server, ThreadPoolExecutor(3) as pool:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        plane.ensure_namespace("inforce")
        pods = pool.map(
            lambda node: store_agent_pod(plane, "inforce", f"node-{node:04}", server.server_port), range(NODES)
        )
        by_pod |= zip(pods, replies, strict=True)
        yield
        server.shutdown()


@contextlib.contextmanager
def hung_kubelets(plane: ControlPlane) -> Iterator[None]:
    """The last ones by name. They take a request and say nothing, and their Nodes don't tell."""
    usual = dict(plane.proxy.routes)

    def hang(request: Handler) -> None:
        request.rfile.read(1)

    with https_server(plane.authority.server("DNS:kubelet"), hang) as port:
        plane.proxy.routes |= {f"{FIRST_ADDRESS + node}:10250": port for node in range(NODES - HUNG, NODES)}
        yield
    plane.proxy.routes |= usual


def limits() -> list[bool]:
    model = recorded_reply()
    replies = [reply_for(node, *model) for node in range(NODES)]
    with largest.cluster() as plane:
        paths = page_paths(plane)[0] + [f"/api/v1/nodes/node-{node:04}/proxy/metrics/cadvisor" for node in range(NODES)]
        check: Command = [inforce_binary(), "limits", "check", "-A", "--kubeconfig", plane.kubeconfig]
        profile = os.environ.get("INFORCE_PROFILE")
        perf: Command = ["perf", "record", "-q", "-e", "cpu-clock", "-o", profile] if profile else []
        expect_all_in_force([*perf, *check], PODS)
        commands = {
            "inforce limits check -A": check,
            "curl, the pods as JSON and the metrics": [*curl(plane, paths), "--compressed"],
        }
        ours, bare = compare(f"The limits of {PODS} pods on {NODES} nodes", commands, runs=1)
        with hung_kubelets(plane):
            hung = measure(check, code=3)
        print(
            f"  {f'the same check, with {HUNG} kubelets hung':44}{hung.cpu:9.3f}{hung.wall:9.3f}{hung.mebibytes:10.1f}"
        )
        with agents(plane, replies):
            expect_all_in_force([*check, "--evidence=agent"], PODS)
            (asked,) = compare("Through the agents", {"--evidence agent": [*check, "--evidence=agent"]}, runs=3)
    return [
        target("CPU against curl's", ours.cpu / bare.cpu, 0.6),
        target("peak MiB", ours.mebibytes, 64),
        target("seconds that the hung kubelets add", hung.wall - ours.wall, TIMEOUT),
        target("wall time through the agents against curl's", asked.wall / bare.wall, 0.5),
    ]
