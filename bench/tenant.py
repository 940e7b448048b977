"""The controller while one namespace sends the worst objects that the API server takes."""

import contextlib
import multiprocessing
import statistics
import sys
import time
from multiprocessing.synchronize import Event

from bench.measure import resident_mebibytes, target
from bench.rollout import APPS, cluster, start_releases
from lab import canary, tenant
from lab.api import Api, ApiError
from lab.canary import ROLLOUTS
from lab.control_plane import ControlPlane
from lab.support import say

UPDATES, MOST_SECONDS = 300, 300
DEPLOYMENTS = "/apis/apps/v1/namespaces/hostile/deployments"
THEIR_ROLLOUTS = f"{ROLLOUTS}/namespaces/hostile/rollouts"


def plant(plane: ControlPlane) -> None:
    sys.setrecursionlimit(10_000)  # for the deep objects
    plane.ensure_namespace("hostile")
    for number in range(10):
        name = f"r-{number}"
        plane.api.create(DEPLOYMENTS, canary.deployment(name=name, replicas=0))
        plane.api.create(THEIR_ROLLOUTS, canary.rollout(name=name))
        plane.api.merge(f"{THEIR_ROLLOUTS}/{name}", tenant.many_finalizers())
        plane.api.create(DEPLOYMENTS, tenant.large_deployment(f"large-{number}"))
        plane.api.create(DEPLOYMENTS, tenant.wide_deployment(f"wide-{number}", 300_000))
        plane.api.create(DEPLOYMENTS, canary.deployment(name=f"deep-{number}", replicas=0))
        plane.api.merge(f"{DEPLOYMENTS}/deep-{number}", {"metadata": {"managedFields": tenant.deep_fields(1000)}})


def attack(plane: ControlPlane, is_over: Event) -> None:
    api = Api(plane.port, plane.authority.certificate, plane.token)
    deadline = time.monotonic() + MOST_SECONDS
    for number in range(10_000):
        name = f"r-{number % 10}"
        touch = {"metadata": {"labels": {"n": str(number)}}}
        writes = [
            ("POST", f"{THEIR_ROLLOUTS}?dryRun=All", tenant.wide_rollout("wide")),
            ("PATCH", f"{THEIR_ROLLOUTS}/{name}/status", tenant.many_conditions()),
            ("PATCH", f"{DEPLOYMENTS}/{name}?dryRun=All", tenant.wide_deployment(name, 300_000)),
            ("PATCH", f"{DEPLOYMENTS}/{name}?dryRun=All", tenant.wide_deployment(name, 29_000)),
            ("PATCH", f"{DEPLOYMENTS}/{name}?dryRun=All", tenant.large_deployment(name)),
            *(("PATCH", f"{DEPLOYMENTS}/{kind}-{number % 10}", touch) for kind in ("large", "wide", "deep")),
        ]
        for method, path, body in writes:
            if is_over.is_set() or time.monotonic() > deadline:
                return
            with contextlib.suppress(ApiError):
                api.request(method, path, body, f"application/{'merge-patch+' if method == 'PATCH' else ''}json")


def time_updates(plane: ControlPlane) -> dict[str, list[float]]:
    """The update of `held` goes through the webhook. That of `plain` shows what the API server alone adds."""
    times: dict[str, list[float]] = {"held": [], "plain": []}
    for _ in range(UPDATES):
        for name, samples in times.items():
            start = time.perf_counter()
            plane.api.merge(f"{APPS}/deployments/{name}", {"metadata": {"labels": {"at": str(time.time())}}})
            samples.append(1000 * (time.perf_counter() - start))
            time.sleep(0.05)
    return times


def hostile_namespace() -> list[bool]:
    say("Updating a Deployment, alone and then beside a hostile namespace (about three minutes)")
    with cluster() as (plane, controller):
        plane.api.create(f"{APPS}/deployments", canary.deployment(name="plain", replicas=8))
        start_releases(plane, [canary.deployment(name="held", replicas=8)])
        idle = time_updates(plane)
        plant(plane)
        is_over = multiprocessing.Event()
        attacker = multiprocessing.Process(target=attack, args=(plane, is_over))
        attacker.start()
        beside = time_updates(plane)
        is_over.set()
        attacker.join()
        refused = controller.metric('inforce_webhook_reviews_total{result="denied"')
        peak = resident_mebibytes(controller.pid)
        controller.terminate()
        peak = max(peak, resident_mebibytes(controller.start().wait_until_it_leads().pid))

    def p99(samples: list[float]) -> float:
        return statistics.quantiles(samples, n=100)[-1]

    print(f"\nAn update in another namespace, {UPDATES} times, while the webhook refused {refused:.0f} objects")
    print(f"  {'':52}{'median ms':>10}{'p99 ms':>10}")
    for name, label in {"held": "through the webhook", "plain": "of a plain Deployment"}.items():
        for when, times in {"idle": idle, "beside the hostile namespace": beside}.items():
            print(f"  {f'{label}, {when}':52}{statistics.median(times[name]):10.1f}{p99(times[name]):10.1f}")
    return [
        target("peak MiB", peak, 64),
        target(
            "more ms than when idle, at the median",
            statistics.median(beside["held"]) - statistics.median(idle["held"]),
            100,
        ),
        target("more ms than when idle, at p99", p99(beside["held"]) - p99(idle["held"]), 100),
    ]
