"""The manual's guides, each followed on a cluster of its own."""

import pytest
from pages import follow

from lab.control_plane import control_plane
from lab.playground import playground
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


@pytest.mark.parametrize("guide", ["admission", "canary", "helm", "bad-release", "retention"])
def test_a_guide(guide, tmp_path):
    with playground() as plane:
        follow(f"docs/guides/{guide}.md", plane, tmp_path, port=("9443", free_port()))
