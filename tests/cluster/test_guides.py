"""The manual's guides, each followed on a cluster of its own."""

import pytest
from pages import follow
from rollout_scene import cluster

from lab import ci_runs
from lab.control_plane import control_plane
from lab.recording import Recording
from lab.replay import replayed_kubelets
from lab.workspace import free_port


@pytest.mark.parametrize("page", ["README.md", "docs/getting-started.md", "docs/guides/limits.md"])
def test_the_limits_incident(page, tmp_path):
    recording = Recording.load("v1-incident")
    recording.keep_only("web")
    with control_plane("1.29.4") as plane, replayed_kubelets(plane) as kubelets:
        kubelets.replay(recording, ["web"])
        follow(page, plane, tmp_path, tree=("/sys/fs/cgroup", recording.write_tree(tmp_path / "cgroup")))


def test_admission(tmp_path):
    with control_plane("1.34.3") as plane:
        plane.ensure_namespace("shop")
        follow("docs/guides/admission.md", plane, tmp_path)


def test_a_canary(tmp_path):
    with cluster("1.34.3") as plane:
        plane.ensure_namespace("shop")
        follow("docs/guides/canary.md", plane, tmp_path, port=("9443", free_port()))


def test_retention(tmp_path):
    with control_plane("1.34.3") as plane:
        ci_runs.define_tekton(plane)
        plane.start_controllers(ci_runs.CONTROLLERS)
        ci_runs.store_incident(plane, "devops-infra")
        follow("docs/guides/retention.md", plane, tmp_path)
