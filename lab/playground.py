"""A control plane that holds what the manual's guides start from."""

import contextlib
from collections.abc import Iterator

from lab import canary, ci_runs
from lab.control_plane import ControlPlane, control_plane
from lab.jobs import running_jobs
from lab.traffic.cluster import routed_cluster
from lab.traffic.load import steady_load
from lab.traffic.prometheus import Prometheus


@contextlib.contextmanager
def playground() -> Iterator[ControlPlane]:
    """It has no node: pods run nothing, and in shop stand-ins mark them as ready and run the Jobs of hooks."""
    with control_plane("1.34.3") as plane:
        ci_runs.define_tekton(plane)
        plane.start_controllers((*canary.CONTROLLERS, "job"))
        ci_runs.store_incident(plane, "devops-infra")
        plane.ensure_namespace("shop")
        with canary.ready_pods(plane, "shop"), canary.failing_pulls(plane, "shop"), running_jobs(plane, "shop"):
            yield plane


@contextlib.contextmanager
def routed_playground() -> Iterator[ControlPlane]:
    """With Traefik and Prometheus on loopback, and for an hour visitors to shop.test. It has its own network."""
    with routed_cluster() as cluster:
        cluster.plane.ensure_namespace("shop")
        Prometheus(cluster.plane)
        with steady_load([cluster.proxy], "shop.test", 200, 3600):
            yield cluster.plane
