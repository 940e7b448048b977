import contextlib
import itertools

import pytest
from rollout_scene import controller_under_its_role, watched_app
from traffic_scene import RoutedApp

from lab.traffic.cluster import proxy_flags, routed_cluster

_numbers = itertools.count()


@pytest.fixture(scope="module")
def cluster(request):
    with routed_cluster(getattr(request.module, "THROTTLE", "2s")) as started:
        yield started


@pytest.fixture(scope="module")
def controller(cluster):
    with controller_under_its_role(cluster.plane, *proxy_flags(cluster.proxy)) as running:
        yield running


@pytest.fixture
def new_app(cluster, tmp_path):
    with contextlib.ExitStack() as cleanup:

        def make(controller, router="gateway", kind=RoutedApp):
            app = cleanup.enter_context(
                watched_app(cluster.plane, controller, f"test-{next(_numbers)}", tmp_path, kind)
            )
            app.router, app.proxy = router, cluster.proxy
            # Or a later test's controller would have to go on with its release.
            cleanup.callback(lambda: [app.api.delete(path) for path in (app.routes, app.ingresses)])
            return app

        yield make


@pytest.fixture
def app(new_app, controller):
    """Behind an HTTPRoute."""
    return new_app(controller)


@pytest.fixture(params=["gateway", "ingress"])
def either(request, new_app, controller):
    return new_app(controller, request.param)
