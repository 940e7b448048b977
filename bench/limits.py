"""limits check: a cluster of 20,000 pods through its kubelets, and one node of 250 from its tree."""

import contextlib
import functools
import gzip
import hashlib
import json
import os
import shutil
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

from bench import fleet
from bench.measure import Command, compare, kubectl_on, target
from lab.control_plane import ControlPlane, control_plane, kubeconfig
from lab.https import Handler
from lab.replay import replayed_kubelets
from lab.support import LabError, cached, inforce_binary, run, say

VERSION = "1.34.3"
PODS, SMALL, PODS_A_NODE, DENSE = 20_000, 2000, 100, 250
# Four checks on each of three cgroups, but the metrics leave out the swap of the pod's own.
LEAST_CHECKS_A_POD = 11


def expect_all_in_force(command: Command, pods: int) -> None:
    summary = json.loads(run([*command, "-o", "json"]))["summary"]
    if summary["inForce"] < LEAST_CHECKS_A_POD * pods or sum(summary.values()) != summary["inForce"]:
        raise LabError(f"the check did not find {pods} pods in force: {summary}")


def make_snapshot(folder: Path) -> None:
    say(f"Storing {PODS} pods, once (a few minutes; 1.5 GB in {folder})")
    places = [
        fleet.Place(
            "small" if number < SMALL else f"team-{number % 30}", f"app-{number}", f"node-{number // PODS_A_NODE}"
        )
        for number in range(PODS)
    ]
    with control_plane(VERSION, api_server_flags={"watch-cache": "false"}) as plane:
        fleet.store(plane, places)
        shutil.copytree(plane.workspace.path / "etcd", folder / "etcd")
    for first in range(0, PODS, PODS_A_NODE):
        metrics = fleet.metrics_of(places[first : first + PODS_A_NODE])
        (folder / f"{places[first].node}.gz").write_bytes(gzip.compress(metrics, 6))


def serve(compressed: bytes, request: Handler) -> None:
    if request.takes_gzip():
        request.reply(compressed, headers={"Content-Encoding": "gzip"})
    else:
        request.reply(gzip.decompress(compressed))


def curl(plane: ControlPlane, paths: list[str]) -> Command:
    lines = [f'url = "{plane.url}{path}"\noutput = "/dev/null"' for path in paths]
    lines += [f'header = "Authorization: Bearer {plane.token}"', f'cacert = "{plane.authority.certificate}"']
    config = plane.workspace.write(f"curl-{len(paths)}", "\n".join(lines))
    return [
        "curl",
        "-q",
        "--fail",
        "--no-progress-meter",
        "--noproxy",
        "*",
        "--parallel",
        "--parallel-max",
        "16",
        "-K",
        config,
    ]


def page_paths(plane: ControlPlane, collection: str = "/api/v1/pods") -> tuple[list[str], int]:
    paths, size = [f"{collection}?limit=500"], 0
    while True:
        page = plane.api.request("GET", paths[-1])
        size += len(page)
        if not (token := json.loads(page)["metadata"].get("continue")):
            return paths, size
        paths.append(f"{paths[0]}&continue={urllib.parse.quote(token)}")


def against_baseline(check: Command) -> list[bool]:
    """Beside the earlier build that $INFORCE_BASELINE names, if it names one."""
    if not (baseline := os.environ.get("INFORCE_BASELINE")):
        return []
    ours, earlier = compare(
        f"{PODS} pods, beside an earlier build", {"this build": check, baseline: [baseline, *check[1:]]}, runs=11
    )
    return [
        target("CPU against the earlier build's", ours.cpu / earlier.cpu, 1.05),
        target("wall time against the earlier build's", ours.wall / earlier.wall, 1.05),
    ]


@contextlib.contextmanager
def large_cluster() -> Iterator[tuple[ControlPlane, list[str]]]:
    """Yields it with its nodes' names."""
    recipe = hashlib.sha256(Path(fleet.__file__).read_bytes() + fleet.metrics_of([fleet.Place("", "", "")]))
    snapshot = cached(f"bench-limits-{recipe.hexdigest()[:12]}", make_snapshot)
    # Compaction would expire the page tokens that curl is given.
    flags = {"etcd-compaction-interval": "0"}
    with (
        control_plane(VERSION, api_server_flags=flags, etcd_snapshot=snapshot / "etcd") as plane,
        replayed_kubelets(plane) as kubelets,
    ):
        nodes = [f"node-{number}" for number in range(PODS // PODS_A_NODE)]
        for node in nodes:
            kubelets.add_node(node, functools.partial(serve, (snapshot / f"{node}.gz").read_bytes()))
        yield plane, nodes


def whole_cluster() -> list[bool]:
    with large_cluster() as (plane, nodes):
        paths, pod_bytes = page_paths(plane)
        paths += [f"/api/v1/nodes/{node}/proxy/metrics/cadvisor" for node in nodes]
        metric_bytes = len(plane.api.request("GET", paths[-1]))
        print(f"\nA pod has {pod_bytes // PODS} bytes of JSON and {metric_bytes // PODS_A_NODE} of metrics.")

        plain = kubeconfig(plane.cluster | {"disable-compression": True}, {"token": plane.token})
        check: Command = [inforce_binary(), "limits", "check", "--kubeconfig", plane.kubeconfig]
        kubectl = kubectl_on(plane)
        expect_all_in_force([*check, "-A"], PODS)
        no_slower = against_baseline([*check, "-A"])
        ours, small, theirs, bare, ours_plain, bare_plain = compare(
            f"{PODS} pods on {len(nodes)} nodes",
            {
                "inforce limits check -A": [*check, "-A"],
                f"inforce limits check, {SMALL} of them": [*check, "-n", "small"],
                "kubectl get pods -A -o json": [*kubectl, "get", "pods", "-A", "-o", "json"],
                "curl, the same replies": [*curl(plane, paths), "--compressed"],
                "inforce, without gzip": [*check[:-1], plane.workspace.write("plain", json.dumps(plain)), "-A"],
                "curl, without gzip": curl(plane, paths),
            },
            runs=3,
        )
    # The servers share the machine and set the pace, so this says more of them than of us.
    print(f"  Wall time per pod against that at {SMALL}: {ours.wall / PODS / (small.wall / SMALL):.3g}")
    return [
        *no_slower,
        target("CPU against kubectl's", ours.cpu / theirs.cpu, 0.1),
        target("CPU against curl's", ours.cpu / bare.cpu, 2),
        target("CPU against curl's, without gzip", ours_plain.cpu / bare_plain.cpu, 2),
        target("peak MiB", max(ours.mebibytes, ours_plain.mebibytes), 64),
        target(f"CPU per pod against that at {SMALL}", ours.cpu / PODS / (small.cpu / SMALL), 1),
    ]


def one_node() -> list[bool]:
    with control_plane(VERSION) as plane:
        places = [fleet.Place("dense", f"app-{number}", "dense") for number in range(DENSE)]
        fleet.store(plane, places)
        tree = fleet.write_tree(places, plane.workspace.path / "cgroup")
        pods = plane.workspace.write("pods.json", plane.kubectl("get", "pods", "-A", "-o", "json"))
        check: Command = [inforce_binary(), "limits", "check", "--cgroup-root", tree, "--kubeconfig", plane.kubeconfig]
        expect_all_in_force([*check, "--node", "dense"], DENSE)
        expect_all_in_force([*check, "-f", pods], DENSE)
        files = ("memory.max", "memory.high", "memory.swap.max", "cpu.max", "cpu.weight", "cgroup.procs")
        names = [f"--include={name}" for name in files]
        live, offline, listing, _ = compare(
            f"One node of {DENSE} pods, from a copy of its tree on tmpfs",
            {
                "inforce, pods from the API server": [*check, "--node", "dense"],
                "inforce, pods from a file": [*check, "-f", pods],
                "curl, only listing the pods": [
                    *curl(plane, ["/api/v1/pods?fieldSelector=spec.nodeName=dense"]),
                    "--compressed",
                ],
                "grep, only reading the files": ["grep", "-r", *names, ".", tree],
            },
            runs=21,
        )
    return [
        # The API server alone takes longer than that to list the pods, so what counts is the time that we add.
        target("ms beyond curl's, pods from the API server", (live.wall - listing.wall) * 1000, 50),
        target("ms, pods from a file", offline.wall * 1000, 50),
    ]
