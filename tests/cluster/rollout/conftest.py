import contextlib

import pytest
from rollout_scene import cluster, controller_under_its_role, running_controller, watched_app


@pytest.fixture(scope="module", params=[pytest.param("1.22.4", marks=pytest.mark.slow), "1.34.3"])
def workplace(request):
    """A control plane with kube-controller-manager, and no controller of ours."""
    with cluster(request.param) as plane:
        yield plane


@pytest.fixture(scope="module")
def controller(workplace):
    with controller_under_its_role(workplace) as running:
        yield running


@pytest.fixture
def app(workplace, controller, name, tmp_path):
    with watched_app(workplace, controller, name, tmp_path) as watched:
        yield watched


@pytest.fixture
def styled(workplace, controller, name, tmp_path):
    """Makes the test's app, of a class from styles_scene."""
    with contextlib.ExitStack() as cleanup:
        yield lambda make: cleanup.enter_context(watched_app(workplace, controller, name, tmp_path, make))


@pytest.fixture
def frail(workplace, name, tmp_path):
    """An app whose controller is the test's own, to stop and start."""
    with contextlib.ExitStack() as cleanup:
        own = cleanup.enter_context(running_controller(workplace)).wait_until_it_leads()
        yield cleanup.enter_context(watched_app(workplace, own, name, tmp_path))
