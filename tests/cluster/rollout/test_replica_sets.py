"""The canary gets no more than its step, whoever moves the ReplicaSets."""

import json
import time

import pytest

from lab import canary
from lab.canary import image_of

LEASE = "/apis/coordination.k8s.io/v1/namespaces/default/leases/inforce-controller"
FENCED = "?labelSelector=inforce.dev/fenced"


def release_with_a_saved_template(app):
    app.release()
    app.wait(
        "its template", lambda: "inforce.dev/stable" in app.api.get(app.rollout)["metadata"].get("annotations", {})
    )


def take_the_lead(app):
    """The replica goes on serving the webhook."""
    lease = {"holderIdentity": "nobody", "leaseDurationSeconds": 600}
    app.api.merge(LEASE, {"spec": lease})
    app.wait("it to step down", lambda: app.controller.metric("inforce_controller_leader") == 0)


def give_the_lead_back(app):
    app.api.merge(LEASE, {"spec": {"holderIdentity": ""}})
    app.controller.wait_until_it_leads()


@pytest.mark.parametrize("state", ["leads", "follows", "is down"])
@pytest.mark.parametrize("harm", ["delete", "empty"])
def test_the_stable_set_comes_back_before_the_canary_grows(frail, harm, state):
    release_with_a_saved_template(frail)
    stable = frail.path_of_set("v1")
    if state != "leads":
        take_the_lead(frail) if state == "follows" else frail.controller.terminate()
    if harm == "delete":
        frail.api.delete(stable)
    else:
        frail.api.merge(f"{stable}/scale", {"spec": {"replicas": 0}})
    frail.wait("the harm", lambda: {"v2": 1} in frail.history)
    if state != "leads":
        time.sleep(1)
        assert frail.check().code == 1
        give_the_lead_back(frail) if state == "follows" else frail.controller.start()
    frail.wait_for_split(v1=7, v2=1)
    frail.wait_for_step(1)
    assert frail.most("v2") == 1
    if harm == "delete":
        frail.wait("the Event", lambda: frail.events("StableRestored"))
    frail.set_image("v1")
    frail.wait_for_hand_back(v1=8)
    assert [image_of(one) for one in frail.api.get(frail.sets)["items"]] == ["v1"]


def test_pods_that_a_deleted_stable_set_has_left_keep_running(frail):
    release_with_a_saved_template(frail)
    frail.kubectl("delete", "replicaset", frail.set_of("v1")["metadata"]["name"], "--cascade=orphan", "--wait=false")
    frail.wait("the Event", lambda: frail.events("StableRestored"))
    frail.wait_for_split(v1=7, v2=1)
    assert frail.pods_made["v1"] == 8


@pytest.mark.parametrize("way", ["finalizer", "label"])
def test_a_stable_set_that_is_lost_but_keeps_its_name_blocks_no_abort(frail, way):
    release_with_a_saved_template(frail)
    old = frail.path_of_set("v1")
    if way == "finalizer":
        frail.api.merge(old, {"metadata": {"finalizers": ["lab.example/hold"]}})
        frail.kubectl("delete", "replicaset", old.rpartition("/")[2], "--cascade=foreground", "--wait=false")
    else:
        frail.api.merge(old, {"metadata": {"labels": {"app": None}}})

    def others():
        sets = frail.api.get(frail.sets)["items"]
        return [(image_of(one), one["spec"]["replicas"]) for one in sets if not old.endswith(one["metadata"]["name"])]

    frail.wait("a new stable set", lambda: sorted(others()) == [("v1", 7), ("v2", 1)])
    frail.order("abort")
    frail.wait("the canary to go", lambda: others() == [("v1", 8)])
    assert frail.most("v2") == 1
    frail.set_image("v1")
    frail.wait_for_phase("Healthy", "rolled back")


def test_a_release_that_began_with_no_pods_can_be_fixed_at_its_last_step(frail):
    frail.create({"replicas": "100%", "pause": {"duration": 600}}, replicas=0)
    frail.set_image("v2")
    frail.wait_for_step(1)
    frail.scale(4)
    frail.wait_for_split(v2=4)
    frail.set_image("v3")
    frail.wait_for_split(v3=4)


def test_a_stable_set_that_is_not_known_holds_the_release_and_the_status_says_so(frail):
    release_with_a_saved_template(frail)
    take_the_lead(frail)
    forgotten = {"inforce.dev/stable": None, "inforce.dev/stable-template": None}
    frail.api.merge(frail.rollout, {"metadata": {"annotations": forgotten}})
    frail.api.delete(frail.path_of_set("v1"))
    give_the_lead_back(frail)
    frail.wait_for_phase("Progressing", "was deleted, and its template is not known")
    assert (frail.check().code, frail.most("v2")) == (1, 1)
    frail.set_image("v1")
    frail.wait_for_hand_back(v1=8)


def test_a_saved_template_that_was_edited_never_runs(frail):
    release_with_a_saved_template(frail)
    edited = json.dumps(canary.deployment("other")["spec"]["template"])
    frail.api.merge(frail.rollout, {"metadata": {"annotations": {"inforce.dev/stable-template": edited}}})
    frail.api.delete(frail.path_of_set("v1"))
    frail.wait_for_phase("Progressing", "its saved template was changed")
    assert (frail.most("other"), frail.most("v2")) == (0, 1)


def test_a_rolled_back_version_never_runs_again_unasked(frail):
    frail.release()
    frail.set_image("v1")
    frail.wait_for_hand_back(v1=8)
    frail.wait_for_phase("Healthy")
    take_the_lead(frail)
    frail.history.clear()
    for change in (lambda: frail.scale(0), lambda: frail.set_image("v3"), lambda: frail.scale(8)):
        change()
        frail.wait_for_the_built_in_controller()
    give_the_lead_back(frail)
    frail.wait_for_split(v1=7, v3=1)
    assert (frail.most("v2"), frail.most("v3")) == (0, 1)


def backup_of(app, path):
    item = app.api.get(path)
    kept = {key: value for key, value in item["metadata"].items() if key in ("name", "labels", "annotations")}
    return {key: item[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": kept}


@pytest.mark.parametrize("order", ["sets deployment rollout", "sets rollout deployment", "deployment rollout"])
def test_a_restore_from_a_backup_keeps_the_hold(frail, order):
    release_with_a_saved_template(frail)
    paths = {"sets": [frail.path_of_set(image) for image in ("v1", "v2")]}
    paths |= {"deployment": [frail.deployment], "rollout": [frail.rollout]}
    backup = {path: backup_of(frail, path) for group in paths.values() for path in group}
    frail.api.delete(frail.deployment)
    frail.api.delete(frail.rollout)
    frail.wait("all to go", lambda: not any(map(frail.api.find, backup)) and not frail.api.get(frail.pods)["items"])
    for group in order.split():
        for path in paths[group]:
            frail.api.create(path.rpartition("/")[0], backup[path])
        time.sleep(1)
    frail.wait_for_split(v1=7, v2=1)
    frail.wait_for_step(1)
    assert frail.most("v2") == 1


def test_only_a_release_is_fenced_and_it_can_be_deleted_while_the_controller_is_down(frail):
    frail.create()
    time.sleep(1)  # of two sets from one second, the older may pass for the newest, and is then fenced
    frail.set_image("v2")
    frail.wait_for_step(1)
    assert [image_of(one) for one in frail.api.get(frail.sets + FENCED)["items"]] == ["v2"]
    frail.api.merge(frail.path_of_set("v2"), {"spec": {"replicas": 8}})
    for step in (1, 2):
        frail.wait_for_step(step)
        assert frail.most("v2") == (1, 4)[step - 1]
        frail.order("approve")
    frail.wait_for_hand_back(v2=8)
    frail.wait("no fence", lambda: not frail.api.get(frail.sets + FENCED)["items"])
    frail.set_image("v3")
    frail.wait_for_split(v2=7, v3=1)
    frail.controller.terminate()
    frail.api.delete(frail.deployment)
    frail.wait("its pods to go", lambda: not frail.api.get(frail.sets)["items"] + frail.api.get(frail.pods)["items"])
