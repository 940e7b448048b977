"""The admission incident, and its cure."""

from lab.admission_race import CONTROLLERS, race
from lab.control_plane import control_plane
from lab.demo.stage import inforce, tell
from lab.support import say
from lab.webhooks import webhook_server

SLOWNESS = 2


def show() -> None:
    say("Starting a throwaway Kubernetes 1.34.3 control plane")
    with control_plane("1.34.3", CONTROLLERS) as plane, webhook_server(plane) as server:
        tell(f"Pods keep arriving. Each spends {SLOWNESS} s in a slow webhook, and a quota then turns it away.")
        with race(plane, server, "shop", SLOWNESS) as running:
            tell("A new webhook denies every pod but allowed-pod, and a dry run proves it:")
            running.install_rule()
            print(running.wait_for_a_denied_dry_run())
            tell("So it should be safe to raise the quota.")
            print(f"Pods that got in: {', '.join(running.raise_quota()) or 'none'}", flush=True)
            tell("It was already under way when the webhook came. The audit finds it.")
            inforce(plane, ["admission", "audit", "pods", "-n", "shop"], 1)
        with race(plane, server, "bank", SLOWNESS) as running:
            tell("The same again in another namespace, with the barrier in place of the dry run.")
            running.install_rule()
            inforce(plane, running.barrier_arguments(), 0)
            print(
                f"Pods that got in once the quota was raised: {', '.join(running.raise_quota()) or 'none'}", flush=True
            )
