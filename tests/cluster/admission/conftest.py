import contextlib

import pytest
from admission_scene import Scene

from lab.admission_race import CONTROLLERS
from lab.control_plane import control_plane
from lab.webhooks import MUTATING_POLICY_FLAGS, webhook_server


@pytest.fixture(scope="package")
def guarded_clusters():
    """Apart from the other tests' clusters, since a rule is cluster-wide."""
    started = {}
    with contextlib.ExitStack() as cleanup:

        def cluster(version):
            if version not in started:
                flags = MUTATING_POLICY_FLAGS if version == "1.34.3" else {}
                plane = cleanup.enter_context(control_plane(version, CONTROLLERS, flags))
                started[version] = plane, cleanup.enter_context(webhook_server(plane))
            return started[version]

        yield cluster


def scene_on(cluster, name, folder):
    with contextlib.closing(Scene(*cluster, name, folder)) as scene:
        yield scene


@pytest.fixture(params=["1.22.4", "1.34.3"])
def scene(request, guarded_clusters, name, tmp_path):
    yield from scene_on(guarded_clusters(request.param), name, tmp_path)


@pytest.fixture
def modern(guarded_clusters, name, tmp_path):
    yield from scene_on(guarded_clusters("1.34.3"), name, tmp_path)
