"""Saved copies of what the released binary has stored. tests/upgrade makes the same state afresh."""

import json
import shutil

import upgrade_scene
from gc_scene import Store
from rollout_scene import running_controller, watched_app

from lab import canary, ci_runs
from lab.control_plane import control_plane
from lab.released import SAVED


def test_a_capture():
    upgrade_scene.assert_the_capture_opens(SAVED / "capture.json")


def test_an_installed_policy_and_its_job_records(tmp_path):
    with control_plane("1.34.3") as plane:
        ci_runs.define_tekton(plane)
        store = Store(plane, "ci", tmp_path)
        # The copy has no runner, for its size.
        shutil.copytree(SAVED / "root", store.root, symlinks=True)
        upgrade_scene.assert_the_records_open_whole(store)
        uid = plane.api.get("/api/v1/namespaces/kube-system")["metadata"]["uid"]
        upgrade_scene.assert_an_install_upgrades_it(store, "--cluster-uid", uid)


def restore(app, path, saved):
    """Stores the object under a new UID, and returns that."""
    metadata = {key: value for key, value in saved["metadata"].items() if key not in ("uid", "resourceVersion")}
    stored = app.api.create(path.removesuffix("/web"), saved | {"metadata": metadata})
    return stored["metadata"]["uid"]


def test_a_release_in_mid_step(tmp_path):
    text = (SAVED / "release.json").read_text()
    deployment = json.loads(text)[0]
    with control_plane("1.34.3") as plane, canary.ready_pods(plane), watched_app(plane, None, "shop", tmp_path) as app:
        with running_controller(plane) as controller:
            controller.wait_until_it_leads()
        app.api.delete("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/inforce")
        uid = restore(app, app.deployment, deployment)
        _, rollout, *sets = json.loads(text.replace(f'"{deployment["metadata"]["uid"]}"', f'"{uid}"'))
        restore(app, app.rollout, rollout)
        app.api.merge(f"{app.rollout}/status", {"status": rollout["status"]})
        for one in sets:
            restore(app, app.sets, one)
        plane.start_controllers(canary.CONTROLLERS)
        with running_controller(plane) as controller:
            app.controller = controller.wait_until_it_leads()
            app.wait_for_split(v1=7, v2=1)
            app.wait("the status to be taken up", lambda: app.run("status", "web").code == 0)
            upgrade_scene.finish_the_release(app)
