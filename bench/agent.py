"""The agent on a node of 250 pods: at rest, under changes, and how soon it tells of drift."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import fleet
from bench.measure import cpu_seconds, measure, resident_mebibytes, target
from lab import pods
from lab.control_plane import ControlPlane, control_plane
from lab.daemon import Daemon
from lab.support import inforce_binary, say

PODS, CHANGES, GRACE = 250, 10_000, 3
# Two of the agent's intervals.
IDLE_SECONDS = 240
PATH = "/api/v1/namespaces/dense/pods"


def churn(plane: ControlPlane, rounds: range) -> None:
    """Each round is five changes: a pod with no cgroups comes, starts, restarts, ends and goes."""

    def one_round(number: int) -> None:
        path = f"{PATH}/brief-{number}"
        plane.api.create(PATH, pods.pod(f"brief-{number}", pods.container(), nodeName="dense"))
        for run in (0, 1):
            status = {"name": "app", "containerID": f"containerd://{number}-{run}", "state": {"running": {}}}
            plane.api.merge(f"{path}/status", {"status": {"phase": "Running", "containerStatuses": [status]}})
        plane.api.merge(f"{path}/status", {"status": {"phase": "Succeeded"}})
        plane.api.delete(path)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(one_round, rounds))
    time.sleep(2)


def lateness(plane: ControlPlane, name: str) -> float:
    """The status takes a new limit, as a kubelet's does when it is done, and the tree keeps the old one."""
    path, told = f"{PATH}/{name}", len(pods.events_of(plane, "dense", "LimitsDrift"))
    bigger = {"name": "app", "resources": pods.resources(limits="memory=256Mi")}
    pod = plane.api.patch(f"{path}/resize", {"spec": {"containers": [bigger]}})
    pod["status"]["containerStatuses"][0]["resources"] = pod["spec"]["containers"][0]["resources"]
    start = time.monotonic()
    plane.api.replace(f"{path}/status", pod)
    plane.workspace.wait_for("its Event", lambda: len(pods.events_of(plane, "dense", "LimitsDrift")) > told, every=0.02)
    return time.monotonic() - start - GRACE


def dense_node() -> list[bool]:
    with control_plane("1.34.3") as plane:
        places = [fleet.Place("dense", f"app-{number}", "dense") for number in range(PODS)]
        fleet.store(plane, places)
        plane.api.create("/api/v1/nodes", {"metadata": {"name": "dense"}})
        tree = fleet.write_tree(places, plane.workspace.path / "cgroup")
        where: list[str | Path] = ["--node", "dense", "--cgroup-root", tree]
        once = measure([inforce_binary(), "limits", "check", *where, "--kubeconfig", plane.kubeconfig])
        agent = Daemon(plane, "agent", *where, "--grace", f"{GRACE}s").start()
        say(f"Leaving it idle for {IDLE_SECONDS} s")
        time.sleep(1)
        before = cpu_seconds(agent.pid)
        time.sleep(IDLE_SECONDS)
        idle, at_rest = (cpu_seconds(agent.pid) - before) / IDLE_SECONDS * 100, resident_mebibytes(agent.pid, "VmRSS")
        churn(plane, range(200))
        warm = resident_mebibytes(agent.pid, "VmRSS")
        churn(plane, range(200, 200 + CHANGES // 5))
        after, peak = resident_mebibytes(agent.pid, "VmRSS"), resident_mebibytes(agent.pid)
        late = max(lateness(plane, place.name) for place in places[:5])
    print(f"\nThe agent with {PODS} pods. One `limits check`: {once.cpu * 1000:.0f} ms, {once.mebibytes:.1f} MiB.")
    print(f"  MiB at rest {at_rest:.1f}, after 1000 changes {warm:.1f}, after {CHANGES} more {after:.1f}")
    print(f"  MiB at its peak, while it holds the list of pods, {peak:.1f}")
    return [
        target("MiB resident when idle", max(at_rest, after), 16),
        target("percent of a core when idle", idle, 0.1),
        target(f"MiB gained over {CHANGES} changes", after - warm, 0.25),
        target("seconds from the grace period's end to the Event, the most of 5", late, 2),
    ]
