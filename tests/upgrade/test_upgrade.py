"""The released binary stores each kind of state, and this one opens it and goes on from there.

With INFORCE_SAVE_RELEASED=1, the state also replaces the copies that tests/cluster/test_released_state.py uses.
"""

import contextlib
import json
import os
import shutil

import pytest
import upgrade_scene
from blackbox import inforce
from gc_scene import Store
from rollout_scene import cluster, running_controller, watched_app

from lab import ci_runs
from lab.control_plane import control_plane
from lab.recording import Recording
from lab.released import SAVED, released_binary
from lab.replay import replayed_kubelets

SAVES = bool(os.environ.get("INFORCE_SAVE_RELEASED"))


@contextlib.contextmanager
def the_released_binary():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INFORCE_BINARY", str(released_binary()))
        yield


def test_a_capture(tmp_path):
    recording = Recording.load("v1-incident")
    recording.keep_only("web")
    path = (SAVED if SAVES else tmp_path) / "capture.json"
    with control_plane("1.29.4") as plane, replayed_kubelets(plane) as kubelets, the_released_binary():
        kubelets.replay(recording, ["web"])
        assert inforce("limits", "capture", path, "-n", "shop", "--kubeconfig", plane.kubeconfig).code == 0
    upgrade_scene.assert_the_capture_opens(path)


def test_an_installed_policy_and_its_job_records(tmp_path):
    with control_plane("1.34.3") as plane:
        ci_runs.define_tekton(plane)
        plane.start_controllers(ci_runs.CONTROLLERS)
        store = Store(plane, "ci", tmp_path)
        ci_runs.store_incident(plane, "ci")
        with the_released_binary():
            assert store.gc("policy", "install", "--confirm").code == 0
            assert store.run("--limit", "10").report["rules"][0]["deleted"] == 10
            assert store.run("--cluster-uid", "another").code == 2
            assert store.run("--limit", "1").code == 0
        if SAVES:
            shutil.rmtree(SAVED / "root", ignore_errors=True)
            shutil.copytree(
                store.root, SAVED / "root", symlinks=True, ignore=shutil.ignore_patterns("inforce", "*lock")
            )
        upgrade_scene.assert_the_records_open_whole(store)
        upgrade_scene.assert_an_install_upgrades_it(store)
        assert not any(name.startswith("old-") for name in store.names())


def test_a_release_in_mid_step(tmp_path):
    with cluster("1.34.3") as plane, watched_app(plane, None, "shop", tmp_path) as app:
        with the_released_binary(), running_controller(plane) as released:
            released.wait_until_it_leads()
            app.release()
        if SAVES:
            objects = [app.api.get(app.deployment), app.api.get(app.rollout), *app.api.get(app.sets)["items"]]
            for one in objects:
                del one["metadata"]["managedFields"]
            (SAVED / "release.json").write_text(json.dumps(objects, indent=1) + "\n")
        with running_controller(plane) as controller:
            app.controller = controller.wait_until_it_leads()
            upgrade_scene.finish_the_release(app)
        assert app.pods_made == {"v1": 8, "v2": 8}
