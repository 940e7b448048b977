import pytest
from workload_scene import Site, cluster


@pytest.fixture(scope="module")
def plane():
    with cluster() as started:
        yield started


@pytest.fixture
def site(plane, name):
    made = Site(plane, name)
    yield made
    made.clear()
    plane.builds.clear()
