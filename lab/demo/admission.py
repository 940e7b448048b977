"""The admission incident, and its cure."""

import contextlib
from collections.abc import Iterator

from lab import injectors, pods, webhooks
from lab.admission_race import race
from lab.control_plane import ControlPlane
from lab.demo.stage import inforce, kubectl, tell
from lab.webhooks import MUTATING, Webhooks

SLOWNESS = 2


@contextlib.contextmanager
def planted(plane: ControlPlane, server: Webhooks) -> Iterator[list[str]]:
    """Yields the pods that got in. The rule stays meanwhile."""
    tell(f"ADMISSION. Pods keep arriving. Each spends {SLOWNESS} s in a slow webhook, and a quota then turns it away.")
    with race(plane, server, "bank", SLOWNESS) as running:
        tell("A new webhook denies every pod but allowed-pod, and a dry run proves it:")
        running.install_rule()
        print(running.wait_for_a_denied_dry_run())
        tell("So it should be safe to raise the quota.")
        intruders = running.raise_quota()
        print(f"Pods that got in: {', '.join(intruders) or 'none'}", flush=True)
        yield intruders


def cure(plane: ControlPlane, server: Webhooks, intruders: list[str]) -> None:
    tell("Curing ADMISSION. That pod was under way when the webhook came. It goes.")
    kubectl(plane, "-n", "bank", "delete", "pod", *intruders)
    with race(plane, server, "vault", SLOWNESS) as running:
        tell("The same again in another namespace, with the barrier in place of the dry run. It needs no witness.")
        running.install_rule()
        inforce(plane, ["admission", "wait", webhooks.reference_to(running.rule), "-n", "vault"], 0)
        print(f"Pods that got in once the quota was raised: {', '.join(running.raise_quota()) or 'none'}", flush=True)


def find_a_missed_sidecar(plane: ControlPlane, server: Webhooks) -> None:
    tell("A mutation can be missed too. The pod early is created just before a sidecar injector, and late after it.")
    plane.ensure_namespace("mesh")
    path = "/api/v1/namespaces/mesh/pods"
    injector = webhooks.rule(MUTATING, "injector", webhooks=[server.hook("injector", "mesh", injectors.mesh())])
    plane.api.create(path, pods.pod("early", pods.container()))
    webhooks.store(plane.api, injector)
    inforce(plane, ["admission", "wait", webhooks.reference_to(injector)], 0)
    plane.api.create(path, pods.pod("late", pods.container()))
    inforce(plane, ["admission", "audit", "pods", "-n", "mesh"], 1)
    plane.api.delete(webhooks.path_of(injector))
    plane.api.delete(path)
