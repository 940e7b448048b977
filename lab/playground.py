"""A control plane that holds what the manual's guides start from."""

import contextlib
from collections.abc import Iterator

from lab import canary, ci_runs
from lab.control_plane import ControlPlane, control_plane


@contextlib.contextmanager
def playground() -> Iterator[ControlPlane]:
    """It has no node: pods run nothing, and a stand-in marks those in shop as ready."""
    with control_plane("1.34.3") as plane:
        ci_runs.define_tekton(plane)
        plane.start_controllers(canary.CONTROLLERS)
        ci_runs.store_incident(plane, "devops-infra")
        plane.ensure_namespace("shop")
        with canary.ready_pods(plane, "shop"):
            yield plane
