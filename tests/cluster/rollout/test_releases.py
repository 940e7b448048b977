"""Releases beside the real kube-controller-manager."""

import time

import pytest

from lab import canary
from lab.canary import INCIDENT_SIZES, image_of

USERS_STRATEGY = canary.deployment()["spec"]["strategy"]


def test_the_incident_keeps_one_canary_and_ends_with_no_restart(app):
    app.release()
    for size in INCIDENT_SIZES:
        app.scale(size)
        app.wait_for_split(v1=size - 1, v2=1)
    assert (app.most("v2"), app.most_pods["v2"], app.pods_made["v2"]) == (1, 1, 1)
    app.check().assert_in_force(at_least=3)

    app.history.clear()
    app.order("approve")
    app.wait_for_step(2)
    app.wait_for_split(v1=14, v2=14)
    app.order("approve")
    app.wait_for_hand_back(v2=28)
    app.wait_for_phase("Healthy", "complete")
    assert all(28 <= sum(counts.values()) <= 34 for counts in app.history)
    spec, status = app.spec(), app.status()
    assert (spec["strategy"], spec["revisionHistoryLimit"]) == (USERS_STRATEGY, 10)
    assert (status["canaryStatus"]["currentStepState"], status["observedGeneration"]) == ("Completed", 1)
    assert {c["type"]: c["status"] for c in status["conditions"]} == {
        "Ready": "True",
        "Reconciling": "False",
        "Stalled": "False",
        "Protected": "True",
        "Progressing": "False",
        "Succeeded": "True",
    }
    app.kubectl("rollout", "status", "deployment/web", "--timeout=30s")
    assert (app.pods_made["v2"], len(app.api.get(app.sets)["items"])) == (28, 2)
    events = app.api.get(f"/api/v1/namespaces/{app.name}/events?fieldSelector=involvedObject.kind=Rollout")["items"]
    assert {"StepPaused", "Completed"} <= {event["reason"] for event in events}


def test_the_real_autoscaler_does_the_scaling(app):
    app.release()
    scalers = f"/apis/autoscaling/v1/namespaces/{app.name}/horizontalpodautoscalers"
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    app.api.create(scalers, {"metadata": {"name": "web"}, "spec": {"scaleTargetRef": target, "maxReplicas": 28}})
    for size in (28, 20, 8, 28):
        app.api.merge(f"{scalers}/web", {"spec": {"minReplicas": size, "maxReplicas": size}})
        app.wait_for_split(v1=size - 1, v2=1)
    assert (app.most("v2"), app.most_pods["v2"]) == (1, 1)
    app.api.delete(scalers)


@pytest.mark.parametrize(
    ("step", "splits"),
    [("1%", {8: (1, 7), 1: (1, 1), 28: (1, 27)}), (5, {8: (5, 3), 4: (3, 1), 28: (5, 23)})],
)
def test_a_dip_in_size_leaves_no_trace(app, step, splits):
    app.release(step, "100%")
    for size, (canaries, stable) in splits.items():
        app.scale(size)
        app.wait_for_split(v1=stable, v2=canaries)
    assert app.most("v2") == splits[8][0]


def test_through_zero_after_an_earlier_rollback(app):
    app.release()
    app.set_image("v1")
    app.wait_for_hand_back(v1=8)
    app.wait_for_phase("Healthy", "rolled back")
    app.history.clear()
    app.set_image("v3")
    app.wait_for_step(1)
    app.scale(0)
    app.wait_for_split()
    app.scale(28)
    app.wait_for_split(v1=27, v3=1)
    assert (app.most("v2"), app.most("v3")) == (0, 1)


def test_a_release_that_begins_at_zero(app):
    app.create(replicas=0)
    app.wait("the first ReplicaSet", lambda: app.api.get(app.sets)["items"])
    app.set_image("v2")
    app.wait_for_step(1)
    app.scale(8)
    app.wait_for_split(v1=7, v2=1)
    assert app.most("v2") == 1


@pytest.mark.parametrize("image", ["v0", "v2", "v3"])
def test_one_write_with_a_new_template_and_replicas_from_zero(app, image):
    """v0 is an older revision, and v2 was rolled back."""
    app.api.create(app.deployment.removesuffix("/web"), canary.deployment("v0", replicas=0))
    for count, step in enumerate(["v1", "v2", "v1"], 1):
        app.wait("its ReplicaSet", lambda count=count: len(app.api.get(app.sets)["items"]) == count)
        time.sleep(1)  # creation times are whole seconds
        app.set_image(step)
    app.protect()
    app.wait("v2 to be deleted", lambda: len(app.api.get(app.sets)["items"]) == 2)
    app.api.patch(app.deployment, {"spec": canary.with_image(image)["spec"] | {"replicas": 8}})
    app.wait_for_split(**{"v1": 7, image: 1})
    assert image == "v0" or app.most(image) == 1


def test_no_history_and_no_surge(app):
    app.release("25%", "100%", "100%", surge=0, unavailable=1, revisionHistoryLimit=0)
    app.order("approve")
    app.wait_for_step(2)
    app.wait_for_split(v2=8)
    # Only the first canary goes over.
    assert {sum(counts.values()) for counts in app.history if "v2" in counts} <= {7, 8, 9}
    assert all(counts == {"v1": 8, "v2": 1} for counts in app.history if sum(counts.values()) == 9)
    app.order("abort")
    app.wait_for_split(v1=8)
    app.set_image("v1")
    app.wait_for_hand_back(v1=8)
    assert app.spec()["revisionHistoryLimit"] == 0


def test_a_users_own_recreate_comes_back(app):
    app.release("50%", strategy={"type": "Recreate"})
    app.wait_for_split(v1=4, v2=4)
    app.order("approve")
    app.wait_for_hand_back(v2=8)
    assert (app.spec()["strategy"], app.pods_made["v2"]) == ({"type": "Recreate"}, 8)


def test_timed_pauses_and_kubectl_kruises_approval(app):
    app.create({"replicas": 1, "pause": {"duration": "2"}}, {"replicas": "50%", "pause": {}}, "100%")
    began = time.monotonic()
    app.set_image("v2")
    app.wait_for_step(2)
    assert time.monotonic() - began > 2
    app.api.merge(f"{app.rollout}/status", {"status": {"canaryStatus": {"currentStepState": "StepReady"}}})
    app.wait_for_hand_back(v2=8)


def test_a_pause_stops_the_steps_and_not_the_scaling(app):
    app.create()
    app.order("pause")
    app.set_image("v2")
    app.wait_for_step(1, "BeforeStepUpgrade")
    app.wait_for_split(v1=8)
    app.order("resume")
    app.wait_for_step(1)
    app.order("pause")
    app.order("approve")
    app.scale(12)
    app.wait_for_split(v1=11, v2=1)
    app.order("resume")
    app.wait_for_split(v1=6, v2=6)


def test_a_deployments_own_pause_stays_the_users(app):
    app.create()
    app.kubectl("rollout", "pause", "deployment/web")
    app.set_image("v2")
    app.wait_for_phase("Progressing", "the Deployment was paused")
    app.api.merge(app.rollout, {"spec": {"disabled": True}})
    app.wait_for_phase("Disabled")
    assert (app.spec()["paused"], app.spec()["strategy"], app.most("v2")) == (True, USERS_STRATEGY, 0)
    assert "is disabled" in app.check().report["notChecked"][0]["reason"]
    app.api.merge(app.rollout, {"spec": {"disabled": False}})
    app.wait_for_phase("Healthy")
    app.kubectl("rollout", "resume", "deployment/web")
    app.wait_for_step(1)
    assert app.most("v2") == 1


def test_an_abort_holds_until_the_template_changes(app):
    app.release()
    with app.start("status", "web", "--watch") as watch:
        watch.wait_until_it_says("waits for approval")
        app.order("abort")
        assert watch.finish().code == 1 and "aborted" in watch.finish().stderr
    app.wait_for_split(v1=8)
    app.history.clear()
    for size in (0, 28):
        app.scale(size)
        app.wait_for_split(**{"v1": size} if size else {})
    assert (image_of(app.api.get(app.deployment)), app.most("v2")) == ("v2", 0)
    assert [finding["verdict"] for finding in app.check().findings()] == ["warning"]
    app.run("approve", "web").assert_error("no step waits for approval")
    app.set_image("v3")
    app.wait_for_split(v1=27, v3=1)


def test_a_new_version_in_mid_release_starts_again(app):
    app.release()
    app.order("approve")
    app.wait_for_step(2)
    with app.start("status", "web", "--watch") as watch:
        watch.wait_until_it_says("waits for approval")
        app.set_image("v3")
        assert watch.finish().code == 1
    app.wait_for_split(v1=7, v3=1)
    app.wait_for_step(1)
    assert app.most("v3") == 1


def test_steps_edited_in_mid_release(app):
    app.release()
    app.kubectl("apply", "-f", "-", manifest=canary.rollout("25%", "50%", "100%"))
    app.wait_for_split(v1=6, v2=2)
    app.wait_for_step(1)
    app.kubectl("apply", "-f", "-", manifest=canary.rollout("1%", "25%", "75%", "100%"))
    app.wait_for_step(2)
    assert app.most("v2") == 2


def test_failing_canaries_pass_the_deadline_and_take_no_stable_pod(app):
    app.create(progressDeadlineSeconds=2)
    app.set_image("broken")
    watch = app.run("status", "web", "--watch")
    assert watch.code == 1 and "no progress for 2 s" in watch.stderr
    app.wait_for_split(v1=8, broken=1)
    assert "rollout/progress" in {finding["check"] for finding in app.check().findings("drift")}
    app.set_image("v1")
    assert app.run("status", "web", "--watch").code == 0
    app.wait_for_hand_back(v1=8)


def test_status_shows_each_step_and_a_watch_follows_to_the_end(app):
    app.create()
    app.set_image("v2")
    status = app.run("status", "web", "--until-approval", "-o", "json")
    assert (status.code, status.report["canary"]) == (0, {"declared": 1, "actual": 1, "available": 1})
    assert [(s["canary"], s["stable"], s["state"]) for s in status.report["steps"]] == [
        (1, 7, "StepPaused"),
        (4, 4, None),
        (8, 0, None),
    ]
    assert "1     1%        approval  1       7       StepPaused" in app.run("status", "web").stdout
    assert app.run("status", "web", "--watch", "--timeout", "1s").code == 1
    with app.start("status", "web", "--watch") as watch:
        app.order("approve")
        app.wait_for_step(2)
        app.order("approve")
        assert watch.finish().code == 0
    app.wait_for_split(v2=8)
    app.run("abort", "web").assert_error("no release is under way")
    app.run("status", "absent").assert_error("not found")


@pytest.mark.parametrize("moment", ["idle", "at once", "in a step", "aborted", "disabled"])
def test_the_deployment_is_let_go_whole_and_updates_plainly(app, moment):
    app.create()
    if moment != "idle":
        app.set_image("v2")
    if moment not in ("idle", "at once"):
        app.wait_for_step(1)
        app.scale(12)
        app.wait_for_split(v1=11, v2=1)
    if moment == "aborted":
        app.order("abort")
    if moment == "disabled":
        app.api.merge(app.rollout, {"spec": {"disabled": True}})
        app.wait_for_phase("Disabled")
    app.kubectl("delete", "rollout", "web", "--timeout=30s")
    stored = app.api.get(app.deployment)
    size = stored["spec"]["replicas"]
    assert (stored["spec"]["strategy"], stored["spec"].get("paused")) == (USERS_STRATEGY, None)
    assert not any("inforce" in key for part in ("labels", "annotations") for key in stored["metadata"].get(part, {}))
    app.wait_for_split(**{"v1" if moment == "idle" else "v2": size})
    app.scale(5)
    app.set_image("v3")
    app.wait_for_split(v3=5)


def test_a_rollout_that_arrives_during_a_rolling_update(app):
    app.api.create(app.deployment.removesuffix("/web"), canary.deployment(replicas=8))
    app.wait_for_split(v1=8)
    app.set_image("broken")
    app.wait_for_split(v1=8, broken=6)
    app.protect()
    app.set_image("v3")
    app.wait_for_split(v1=7, v3=1)


def test_a_missing_workload_and_a_second_rollout_are_explained(app):
    app.api.create(app.rollout.removesuffix("/web"), canary.rollout())
    app.wait_for_phase("Initial", f'spec.workloadRef.name: Deployment "web" does not exist in namespace {app.name}')
    assert (app.check().code, app.run("status", "web").code) == (1, 1)
    app.api.create(app.deployment.removesuffix("/web"), canary.deployment())
    app.wait_for_phase("Healthy")
    first, app.rollout = app.rollout, f"{app.rollout}-2"
    app.api.create(first.removesuffix("/web"), canary.rollout() | {"metadata": {"name": "web-2"}})
    app.wait_for_phase("Initial", "Rollout web already has that Deployment")
    app.api.delete(first)
    app.wait_for_phase("Healthy")


def test_a_write_that_keeps_failing_shows_in_the_status(app):
    app.create()
    quotas = f"/api/v1/namespaces/{app.name}/resourcequotas"
    app.api.create(quotas, {"metadata": {"name": "sets"}, "spec": {"hard": {"count/replicasets.apps": "1"}}})
    full = {"count/replicasets.apps": "1"}
    app.api.merge(f"{quotas}/sets/status", {"status": {"hard": full, "used": full}})
    app.set_image("v2")
    app.wait_for_phase("Progressing", "exceeded quota")
    assert app.run("status", "web").code == 1
    app.api.delete(quotas)
    app.wait_for_step(1)
