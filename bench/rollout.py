"""The rollout controller: how soon it follows a change of scale or a crash, and what 1,000 releases cost it."""

import collections
import contextlib
import queue
import re
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench import fleet
from bench.measure import resident_mebibytes, target
from lab import canary
from lab.canary import ROLLOUTS, Controller
from lab.control_plane import ControlPlane, control_plane
from lab.support import Json, say
from lab.watch import watching

VERSION = "1.34.3"
SCALINGS, RELEASES, CRASHES, QUIET_SECONDS = 1000, 1000, 100, 60
APPS = "/apis/apps/v1/namespaces/default"


@contextlib.contextmanager
def cluster() -> Iterator[tuple[ControlPlane, Controller]]:
    with (
        control_plane(VERSION, ("deployment", "replicaset", "statefulset", "daemonset")) as plane,
        canary.ready_pods(plane),
    ):
        yield plane, Controller(plane).start().wait_until_it_leads()


def start_releases(plane: ControlPlane, deployments: list[Json]) -> None:
    def wait_for_all(state: str) -> None:
        def are_there() -> bool:
            statuses = [one.get("status", {}) for one in plane.api.get(f"{ROLLOUTS}/rollouts")["items"]]
            return all(state in (status.get("phase"), status.get("currentStepState")) for status in statuses)

        plane.workspace.wait_for(f"every Rollout to be {state}", are_there, seconds=900, every=len(deployments) / 300)

    def create(deployment: Json) -> None:
        name, kind = deployment["metadata"]["name"], deployment["kind"]
        plane.api.create(f"{APPS}/{kind.lower()}s", deployment)
        rollout = canary.rollout(name=name, kind=kind, enableExtraWorkloadForCanary=name.startswith("extra"))
        rollout["metadata"]["annotations"] = {"inforce.dev/on-failure": "abort"}
        plane.api.create(f"{ROLLOUTS}/namespaces/default/rollouts", rollout)

    def change(deployment: Json) -> None:
        restart = {"spec": {"template": {"metadata": {"annotations": {"version": "2"}}}}}
        plane.api.merge(f"{APPS}/{deployment['kind'].lower()}s/{deployment['metadata']['name']}", restart)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(create, deployments))
        wait_for_all("Healthy")
        list(pool.map(change, deployments))
        wait_for_all("StepPaused")


def latency() -> list[bool]:
    changes: queue.SimpleQueue[tuple[float, Json]] = queue.SimpleQueue()
    times: dict[str, list[float]] = {"held": [], "plain": []}
    say(f"Scaling each of two Deployments {SCALINGS} times")
    with cluster() as (plane, _):
        plane.api.create(f"{APPS}/deployments", canary.deployment(name="plain", replicas=8))
        start_releases(plane, [canary.deployment(name="held", replicas=8)])
        with watching(plane.api, f"{APPS}/replicasets", lambda _, one: changes.put((time.perf_counter(), one))):
            for number in range(SCALINGS):
                size = 8 if number % 2 else 9
                for name, samples in times.items():
                    time.sleep(0.03)  # for the last change's status writes
                    wanted = size - (name == "held")
                    start = time.perf_counter()
                    plane.api.merge(f"{APPS}/deployments/{name}/scale", {"spec": {"replicas": size}})
                    written = 0.0
                    for arrival, one in iter(lambda: changes.get(timeout=60), None):
                        if (
                            one["metadata"]["name"].startswith(name)
                            and one["spec"]["replicas"] == wanted
                            and arrival > start
                        ):
                            written = written or arrival
                            if one["status"]["replicas"] == one["status"].get("availableReplicas") == wanted:
                                break
                    samples.append(1000 * (written - start))
    print(f"\nFrom a change of scale to the ReplicaSet's, {SCALINGS} times\n  {'':52}{'median ms':>10}{'p99 ms':>10}")
    worst = {name: statistics.quantiles(samples, n=100)[-1] for name, samples in times.items()}
    for name, label in {
        "held": "inforce, in mid-release",
        "plain": "the built-in controller, on a plain Deployment",
    }.items():
        print(f"  {label:52}{statistics.median(times[name]):10.1f}{worst[name]:10.1f}")
    return [target("p99 against the built-in controller's", worst["held"] / worst["plain"], 1)]


def count_writes(plane: ControlPlane) -> collections.Counter[str]:
    """By anyone, and of anything but Leases. To ask for one's own name is a POST too, but stores nothing."""
    lines = plane.api.request("GET", "/metrics").decode().splitlines()
    writes = [
        line for line in lines if re.match(r'apiserver_request_total\{.*verb="(POST|PUT|PATCH|APPLY|DELETE)"', line)
    ]
    counts: collections.Counter[str] = collections.Counter()
    for line in writes:
        counts[re.findall(r'[{,]resource="([^"]*)"', line)[0]] += int(float(line.split()[-1]))
    del counts["leases"], counts["selfsubjectreviews"]
    return counts


def mixed_workloads(count: int) -> list[Json]:
    def workload(number: int) -> Json:
        if number % 4 < 2:
            return canary.deployment(name=f"{'extra' if number % 4 else 'app'}-{number}", replicas=2)
        if number % 4 == 2:
            return canary.stateful_set(name=f"db-{number}", replicas=2)
        return canary.daemon_set("all", name=f"agent-{number}")

    return [workload(number) for number in range(count)]


def times_to_abort(plane: ControlPlane, workloads: list[Json]) -> dict[str, list[float]]:
    """The baseline is how long the write that tells of the crash takes by itself."""
    aborts: queue.SimpleQueue[tuple[str, float]] = queue.SimpleQueue()
    times: dict[str, list[float]] = {"to the abort's first write": [], "to the server's reply to the crash": []}

    def on_rollout(_: str, rollout: Json) -> None:
        if rollout["status"]["inforce"]["aborted"]:
            aborts.put((rollout["metadata"]["name"], time.perf_counter()))

    with watching(plane.api, f"{ROLLOUTS}/rollouts", on_rollout):
        for workload in workloads:
            name = workload["metadata"]["name"]
            selector = f"app={name},rollouts.kruise.io/rollout-id"
            (pod,) = plane.api.get(f"/api/v1/namespaces/default/pods?labelSelector={selector}")["items"]
            start = time.perf_counter()
            canary.fail(plane, pod, "Error")
            times["to the server's reply to the crash"].append(1000 * (time.perf_counter() - start))
            arrival = next(at for whose, at in iter(lambda: aborts.get(timeout=60), None) if whose == name)
            times["to the abort's first write"].append(1000 * (arrival - start))
            time.sleep(0.3)
    return times


def many() -> list[bool]:
    deployments = mixed_workloads(RELEASES)
    for one in deployments:
        placement = {key: value for key, value in one["spec"]["template"]["spec"].items() if key != "containers"}
        usual = fleet.manifest(fleet.Place("default", one["metadata"]["name"], ""))["spec"]
        one["spec"]["template"]["spec"] = usual | placement
    say(f"Starting {RELEASES} releases (a few minutes)")
    with cluster() as (plane, controller):
        canary.size_pool(plane, "all", 2)
        start_releases(plane, deployments)
        peaks = {"inforce, which started them all": resident_mebibytes(controller.pid)}
        controller.terminate()
        time.sleep(20)  # for kube-controller-manager's last Events
        before = count_writes(plane)
        controller.start().wait_until_it_leads()
        time.sleep(QUIET_SECONDS)
        writes = count_writes(plane) - before
        peaks["inforce, started again among them"] = resident_mebibytes(controller.pid)
        crashes = times_to_abort(plane, deployments[:CRASHES])
        baseline = resident_mebibytes(plane.workspace.pid_of("controllers-deployment"))
    print(f"\n{RELEASES} Rollouts of four styles in mid-release\n  {'':52}{'peak MiB':>10}")
    for label, peak in (peaks | {"kube-controller-manager, which caches pods too": baseline}).items():
        print(f"  {label:52}{peak:10.1f}")
    print(f"\nAmong them, from a canary's crash, {CRASHES} times\n  {'':52}{'median ms':>10}{'worst ms':>10}")
    for label, samples in crashes.items():
        print(f"  {label:52}{statistics.median(samples):10.1f}{max(samples):10.1f}")
    return [
        target("ms from a crash to the abort's first write", max(crashes["to the abort's first write"]), 1000),
        target("peak MiB", max(peaks.values()), 50),
        target(f"writes in a restart and {QUIET_SECONDS} s {dict(writes) or ''}", writes.total(), 0),
    ]
