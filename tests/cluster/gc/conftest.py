import contextlib

import pytest
from blackbox import inforce
from gc_scene import Store
from teams_scene import Teams

from lab import ci_runs
from lab.control_plane import control_plane
from lab.daemon import Daemon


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


@pytest.fixture(scope="package")
def controller_kubeconfig(tekton_plane):
    """With just the rights that `inforce rbac` prints, under which the CRDs have been installed."""
    plane, flags = tekton_plane, ["controller", "--controllers=retention", "-n", "inforce"]
    plane.ensure_namespace("inforce")
    plane.kubectl("create", "-f", "-", stdin=inforce("rbac", *flags, "--user", "retention").stdout.encode())
    for namespace in ("", "inforce"):
        plane.grant("marker", ["get"], ["pods"], namespace)
    kubeconfig = plane.kubeconfig_for("retention")
    assert Daemon(plane, *flags, "--install-crds", kubeconfig=kubeconfig).start().terminate() == 0
    return kubeconfig


@pytest.fixture
def teams(plane, controller_kubeconfig, tmp_path):
    with contextlib.closing(Teams(plane, controller_kubeconfig, tmp_path)) as scene:
        yield scene
