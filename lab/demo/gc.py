"""The retention incident, and its cure."""

from lab import ci_runs
from lab.control_plane import ControlPlane
from lab.demo.stage import inforce, tell

ROOT = ["--root", "host"]


def plant(plane: ControlPlane) -> None:
    ci_runs.store_incident(plane, "ci")
    tell("GC. A policy keeps CI runs for 24 hours. It is installed below a folder here, which leaves systemd alone.")
    plane.workspace.write("inforce-gc.yaml", ci_runs.policy("ci", 24))
    inforce(plane, ["gc", "policy", "install", "--confirm", *ROOT], 0)
    tell("The repository's file goes to 12 hours, and nobody installs it.")
    plane.workspace.write("inforce-gc.yaml", ci_runs.policy("ci", 12))


def cure(plane: ControlPlane) -> None:
    tell("Curing GC. Once it is installed, a run deletes 26 of the 256, and the garbage collector their dependants.")
    inforce(plane, ["gc", "policy", "install", "--confirm", *ROOT], 0)
    inforce(plane, ["gc", "run", "--confirm", "--rate", "20", *ROOT], 0)
