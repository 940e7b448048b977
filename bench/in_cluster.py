"""What lives in the cluster: evidence from an agent, the monitor on 20,000 pods, and 1,000 RetentionPolicies."""

import gzip
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from bench import fleet
from bench.limits import DENSE, PODS, VERSION, expect_all_in_force, large_cluster
from bench.measure import Command, compare, cpu_seconds, kubectl_on, measure, resident_mebibytes, target
from lab import ci_runs, policy_reports, retention
from lab.agents import Agent
from lab.control_plane import ControlPlane, control_plane
from lab.daemon import Daemon
from lab.support import LabError, inforce_binary, say

READS, PASSES, WARM_PASSES, TEAMS = 200, 100, 5, 1000


def evidence() -> list[bool]:
    with control_plane(VERSION) as plane:
        places = [fleet.Place("dense", f"app-{number}", "dense") for number in range(DENSE)]
        fleet.store(plane, places)
        plane.api.create("/api/v1/nodes", {"metadata": {"name": "dense"}})
        agent = Agent(plane, "inforce", "dense", fleet.write_tree(places, plane.workspace.path / "cgroup")).start()
        check: Command = [inforce_binary(), "limits", "check", "-n", "dense", "--kubeconfig", plane.kubeconfig]
        expect_all_in_force([*check, "--evidence=agent"], DENSE)
        most = 0.0
        for _ in range(READS):
            time.sleep(0.2)
            reply = plane.api.request("GET", f"{agent.pod}:9465/proxy/v1/cgroups")
            most = max(most, resident_mebibytes(agent.pid, "VmRSS"))
        peak = resident_mebibytes(agent.pid)
    metrics = fleet.metrics_of(places)
    print(f"\nEvidence for {DENSE} pods: {len(reply)} bytes from the agent, {len(metrics)} from the kubelet")
    print(f"  The kubelet's take {len(gzip.compress(metrics))} under gzip. The agent's peak was {peak:.1f} MiB.")
    return [
        target("bytes against the kubelet's", len(reply) / len(metrics), 1 / 100),
        target(f"MiB resident, the most after each of {READS} reads", most, 16),
    ]


def writes_seen_by(plane: ControlPlane) -> float:
    """Of Events and reports, by the API server's own count."""
    lines = plane.api.request("GET", "/metrics").decode().splitlines()
    return sum(
        float(line.split()[-1])
        for line in lines
        if line.startswith("apiserver_request_total")
        and any(f'{kind}"' in line for kind in ('resource="events', "policyreports"))
        and not any(f'verb="{verb}"' in line for verb in ("GET", "LIST", "WATCH"))
    )


def monitor() -> list[bool]:
    with large_cluster() as (plane, nodes):
        policy_reports.define(plane)
        once = measure([inforce_binary(), "check", "-A", "--kubeconfig", plane.kubeconfig])
        # One node that is out of reach gives it findings to hold, and reports to leave alone.
        plane.api.delete(f"/api/v1/nodes/{nodes[-1]}")
        daemon = Daemon(plane, "monitor", "-A", "--interval=1s").start()
        say(f"Waiting for {WARM_PASSES + PASSES} passes")

        def after_pass(number: int) -> float:
            good = 'inforce_monitor_passes_total{result="ok"}'
            plane.workspace.wait_for("a pass", lambda: daemon.metric(good) >= number, seconds=600, every=0.2)
            time.sleep(0.3)
            return resident_mebibytes(daemon.pid, "VmRSS")

        after_pass(WARM_PASSES)
        first_writes, before = writes_seen_by(plane), cpu_seconds(daemon.pid)
        sizes = [after_pass(WARM_PASSES + number) for number in range(1, PASSES + 1)]
        writes, cpu = writes_seen_by(plane) - first_writes, (cpu_seconds(daemon.pid) - before) / PASSES
        peak = resident_mebibytes(daemon.pid)
        if daemon.metric("inforce_monitor_in_force") < PODS or first_writes == 0:
            raise LabError("the monitor did not check every pod, or reported nothing")
    early, late = statistics.median(sizes[:10]), statistics.median(sizes[-10:])
    print(f"\nThe monitor on {PODS} pods. One `check -A`: {once.cpu:.1f} s of CPU, {once.mebibytes:.1f} MiB.")
    print(f"  {cpu:.1f} s of CPU a pass; MiB after a pass: {early:.1f} in the first ten, {late:.1f} in the last ten")
    return [
        target("peak MiB", peak, 64),
        target(f"MiB gained over {PASSES} passes", late - early, 0.5),
        target(f"writes in those passes, after {first_writes:g} at the start", writes, 0),
    ]


def add_team(plane: ControlPlane, number: int) -> None:
    name = f"team-{number}"
    plane.ensure_namespace(name)
    plane.api.create(retention.policies_in(name), retention.team_policy(name, retention.rule(12 + number % 24)))
    for hours in (1, 8, 100) if number % 10 == 0 else (1, 8):
        plane.api.create(ci_runs.runs_in(name), ci_runs.pipeline_run(f"h{hours}", hours))


def many_policies() -> list[bool]:
    with control_plane(VERSION) as plane:
        ci_runs.define_tekton(plane)
        flags = ["controller", "--controllers=retention", "--install-crds"]
        Daemon(plane, *flags).start().terminate()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: add_team(plane, number), range(TEAMS)))
        plane.api.create(retention.DEFAULTS, retention.cluster_policy(interval="1s"))
        daemon, began = Daemon(plane, *flags).start(), time.monotonic()
        rounds = 'inforce_retention_rounds_total{result="ok"}'
        plane.workspace.wait_for("three rounds", lambda: daemon.metric(rounds) >= 3, seconds=900, every=0.5)
        wall, cpu, peak = time.monotonic() - began, cpu_seconds(daemon.pid), resident_mebibytes(daemon.pid)
        if daemon.metric("inforce_retention_deleted_total") != TEAMS // 10:
            raise LabError("it did not delete just the old runs")
        daemon.terminate()
        kubectl = kubectl_on(plane)
        compare(
            f"{TEAMS} RetentionPolicies",
            {"kubectl get retentionpolicies -A -o json": [*kubectl, "get", "retentionpolicies", "-A", "-ojson"]},
            1,
        )
    print(f"  {'the controller, for each of three rounds':44}{cpu / 3:9.3f}{wall / 3:9.3f}{peak:10.1f}")
    return [target("peak MiB", peak, 50)]
