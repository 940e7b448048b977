"""The retention incident, and its cure."""

from lab import ci_runs
from lab.control_plane import control_plane
from lab.demo.stage import inforce, tell
from lab.support import say


def show() -> None:
    say("Starting a throwaway Kubernetes 1.34.3 control plane")
    with control_plane("1.34.3") as plane:
        ci_runs.define_tekton(plane)
        plane.start_controllers(ci_runs.CONTROLLERS)
        ci_runs.store_incident(plane, "ci")
        root = ["--root", "host"]
        tell("A policy keeps CI runs for 24 hours. It is installed below a folder here, which leaves systemd alone.")
        plane.workspace.write("inforce-gc.yaml", ci_runs.policy("ci", 24))
        inforce(plane, ["gc", "policy", "install", "--confirm", *root], 0)
        tell("The repository's file goes to 12 hours, and nobody installs it.")
        plane.workspace.write("inforce-gc.yaml", ci_runs.policy("ci", 12))
        inforce(plane, ["gc", "policy", "status", *root], 1)
        tell("Once it is installed, a run deletes 26 of the 256, and the real garbage collector their dependants.")
        inforce(plane, ["gc", "policy", "install", "--confirm", *root], 0)
        inforce(plane, ["gc", "run", "--confirm", "--rate", "20", *root], 0)
