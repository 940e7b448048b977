import pytest
from gc_scene import Store

from lab import ci_runs
from lab.control_plane import control_plane


@pytest.fixture(scope="package")
def tekton_plane():
    with control_plane("1.34.3") as started:
        ci_runs.define_tekton(started)
        started.start_controllers(ci_runs.CONTROLLERS)
        yield started


@pytest.fixture
def plane(tekton_plane):
    return tekton_plane


@pytest.fixture
def store(plane, name, tmp_path):
    return Store(plane, name, tmp_path)
