import argparse
import contextlib

from lab import canary, ci_runs
from lab.demo import admission, gc, limits, rollout, workload
from lab.demo.stage import inforce, tell
from lab.webhooks import webhook_server
from lab.workspace import run_to_the_end

CHECK = ["check", "-A", "--audit", "pods", "--policy", "inforce-gc.yaml", *gc.ROOT]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run demo", description="Plants the four incidents, and cures them.")
    parser.add_argument("--full", action="store_true", help="with a real node")
    with contextlib.ExitStack() as cleanup:
        plane, cure_limits = cleanup.enter_context((limits.live if parser.parse_args().full else limits.replayed)())
        server = cleanup.enter_context(webhook_server(plane))
        cleanup.enter_context(canary.ready_pods(plane))
        ci_runs.define_tekton(plane)
        rollout.plant(plane)
        plane.start_controllers(["resourcequota", *ci_runs.CONTROLLERS])
        gc.plant(plane)
        intruders = cleanup.enter_context(admission.planted(plane, server))

        tell("One command finds all four.")
        inforce(plane, CHECK, 1)

        cure_limits()
        rollout.cure(plane)
        gc.cure(plane)
        admission.cure(plane, server, intruders)
        tell("The same command again.")
        inforce(plane, CHECK, 0)
        admission.find_a_missed_sidecar(plane, server)
        workload.find_everyday_faults(plane)


run_to_the_end(main)
