"""Sabotage of the rollout checks under Kruise and Argo. Neither runs here, so their objects are staged."""

import time

import pytest
from foreign_scene import IN_RELEASE, LEASE_NAMES, LEASES, Stage, foreign_cluster
from sabotage import breaks, findings_of, spares

from lab import webhooks
from lab.ci_runs import hours_ago

ALL_CHECKS = [f"rollout/{name}" for name in ("canary-count", "replica-total", "availability", "progress", "protection")]
DAYS = 72


@pytest.fixture(scope="module")
def cluster():
    with foreign_cluster() as plane:
        yield plane


@pytest.fixture
def stage(cluster, name):
    return Stage(cluster, name)


AT_REST = {"stableRS": "v2", "phase": "Healthy"}
MOVING = {"currentStepIndex": 0, "phase": "Progressing"}


@spares(
    *ALL_CHECKS,
    "rollout/access",
    kruise_idle=lambda stage: stage.kruise({"v1": 0, "v2": 10}, hours=DAYS),
    kruise_waits_days_for_approval=lambda stage: stage.kruise({"v1": 9, "v2": 1}, "StepPaused", DAYS),
    argo_idle=lambda stage: stage.argo({"v1": 0, "v2": 10}, DAYS, **AT_REST),
    argo_waits_days_for_approval=lambda stage: stage.argo({"v1": 8, "v2": 2}, DAYS),
)
def test_healthy(stage, way):
    outcome = way(stage).check()
    assert outcome.report["notChecked"] == []
    return outcome


@spares("rollout/replica-total")
def test_an_old_version_that_argo_keeps_for_a_while(stage):
    stage.argo({"v1": 10, "v2": 10}, spec={"strategy": {"blueGreen": {}}}, **AT_REST)
    kept = {"metadata": {"annotations": {"scale-down-deadline": hours_ago(-1)}}}
    stage.api.merge(f"/apis/apps/v1/namespaces/{stage.name}/replicasets/web-v1", kept)
    return stage.check()


@breaks(
    "rollout/canary-count",
    "drift",
    too_many=lambda stage: stage.kruise({"v1": 5, "v2": 5}, "StepPaused"),
    none_for_days=lambda stage: stage.kruise({"v1": 10}, "StepUpgrade", DAYS),
    an_old_version_outside_a_release=lambda stage: stage.kruise({"v1": 2, "v2": 8}, hours=DAYS),
    argo_none_for_days=lambda stage: stage.argo({"v1": 10, "v2": 0}, DAYS, **MOVING),
)
def test_canary_count(stage, way):
    return way(stage).check()


@breaks("rollout/canary-count", "pending")
def test_canaries_that_were_just_asked_for(stage):
    return stage.kruise({"v1": 10}, "StepUpgrade").check()


@breaks(
    "rollout/canary-count",
    "unknown",
    a_new_state=lambda stage: stage.kruise({"v1": 9, "v2": 1}, "StepWarmUp"),
    argo_never_seen=lambda stage: stage.argo({}, stableRS=None, currentPodHash=None, phase=None),
)
def test_what_is_not_understood(stage, way):
    return way(stage).check()


@breaks(
    "rollout/replica-total",
    "drift",
    in_a_pause=lambda stage: stage.kruise({"v1": 3, "v2": 1}, "StepPaused"),
    outside_a_release=lambda stage: stage.kruise({"v2": 4}),
    argo_outside_a_release=lambda stage: stage.argo({"v2": 4}, **AT_REST),
    argo_surges_for_days=lambda stage: stage.argo({"v1": 4, "v2": 10}, DAYS, steps=[], **MOVING),
)
def test_replica_total(stage, way):
    return way(stage).check()


@breaks(
    "rollout/availability",
    "drift",
    canaries_never_came_up=lambda stage: stage.kruise({"v1": 9, "v2": 1}, "StepUpgrade", DAYS),
    canaries_died_in_a_pause=lambda stage: stage.kruise({"v1": 9, "v2": 1}, "StepPaused", DAYS),
    no_pod_outside_a_release=lambda stage: stage.kruise({"v2": 10}, hours=DAYS),
    argo=lambda stage: stage.argo({"v1": 8, "v2": 2}, DAYS),
)
def test_availability(stage, way):
    way(stage).set_available("v2", 0)
    return stage.check()


@breaks("rollout/availability", "drift")
def test_the_max_unavailable_that_kruise_has_saved(stage):
    saved = {"rollouts.kruise.io/deployment-strategy": '{"rollingUpdate":{"maxUnavailable":0,"maxSurge":6}}'}
    stage.kruise({"v1": 9, "v2": 1}, "StepPaused", DAYS)
    stage.annotate(saved, strategy={"type": "Recreate", "rollingUpdate": None}).set_available("v1", 8)
    return stage.check()


@breaks("rollout/availability", "drift")
def test_canaries_that_have_come_and_gone_for_days(stage):
    stage.kruise({"v1": 5, "v2": 5}, "StepUpgrade", DAYS, [{"replicas": 5}])
    stage.set_available("v2", 1, "kube-controller-manager")
    return stage.check()


@breaks("rollout/availability", "pending")
def test_one_of_two_canaries_has_only_just_failed_in_a_long_pause(stage):
    stage.argo({"v1": 8, "v2": 2}, DAYS).set_available("v2", 1, "kube-controller-manager")
    return stage.check()


@breaks("rollout/availability", "pending")
def test_the_last_canary_has_only_just_failed_in_a_long_pause(stage):
    stage.kruise({"v1": 9, "v2": 1}, "StepPaused", DAYS).set_available("v2", 0, "kube-controller-manager")
    unavailable = {"type": "Available", "status": "False", "lastTransitionTime": hours_ago(0)}
    stage.api.merge(
        f"/apis/apps/v1/namespaces/{stage.name}/deployments/web/status", {"status": {"conditions": [unavailable]}}
    )
    return stage.check()


@breaks(
    "rollout/progress",
    "drift",
    degraded={"phase": "Degraded", "message": "ProgressDeadlineExceeded"},
    invalid={"conditions": [{"type": "InvalidSpec", "status": "True"}], **AT_REST},
    cannot_create={"conditions": [{"type": "Progressing", "status": "False", "reason": "ReplicaSetCreateError"}]},
    stalled={"hours": DAYS, **MOVING},
    pause_overdue={
        "steps": [{"setWeight": 20}, {"pause": {"duration": "10m"}}],
        "pauseConditions": [{"reason": "CanaryPauseStep", "startTime": hours_ago(DAYS)}],
    },
)
def test_argos_progress(stage, way):
    return stage.argo({"v1": 8, "v2": 2}, **way).check()


@breaks("rollout/progress", "warning", "Inconclusive")
def test_argos_analysis_that_could_not_decide(stage):
    return stage.argo({"v1": 8, "v2": 2}, DAYS, pauseConditions=[{"reason": "InconclusiveAnalysisRun"}]).check()


def test_a_kind_of_step_that_is_not_known_is_not_checked(stage):
    outcome = stage.argo({"v1": 8, "v2": 2}, DAYS, [{"setWeight": 20}, {"plugin": {"name": "a"}}]).check()
    assert not findings_of(outcome, "rollout/progress") and "plugin" in outcome.report["notChecked"][0]["reason"]


@breaks("rollout/progress", "drift")
def test_kruise_that_never_ends_initializing(stage):
    condition = {"type": "Progressing", "status": "True", "reason": "Initializing", "lastUpdateTime": hours_ago(DAYS)}
    stage.kruise({"v1": 10}, "StepUpgrade", conditions=[condition]).annotate({}, progressDeadlineSeconds=1)
    time.sleep(2.1)  # the deadline runs from that write
    return stage.check()


@breaks("rollout/progress", "warning", "aborted")
def test_argos_abort(stage):
    outcome = stage.argo({"v1": 10, "v2": 0}, DAYS, abort=True, phase="Degraded").check()
    assert outcome.code == 0
    return outcome


@breaks("rollout/progress", "drift", routing="StepTrafficRouting", timed_pause="StepPaused")
def test_a_kruise_step_that_does_not_end(stage, way):
    stage.kruise({"v1": 9, "v2": 1}, way, DAYS, steps=[{"replicas": 1, "pause": {"duration": 60}}])
    assert stage.run("status", "web").code == 1
    return stage.check()


@breaks("rollout/progress", "pending", "has not seen")
def test_a_change_that_the_controller_has_not_seen(stage):
    stage.argo({"v2": 10}, **AT_REST).api.merge(stage.argos, {"spec": {"template": {}}})
    return stage.check()


@breaks(
    "rollout/protection",
    "drift",
    other_namespaces={"namespaceSelector": webhooks.in_namespace("default")},
    fails_open={"failurePolicy": "Ignore"},
    other_resources={"rules": [webhooks.resource_rule("daemonsets", group="apps")]},
)
def test_kruises_webhook(stage, way):
    stage.kruise({"v2": 10}).set_webhook(**way)
    assert stage.run("status", "web", "--watch", "--timeout=60s").code == 1
    return stage.check()


@breaks(
    "rollout/protection",
    "drift",
    no_label={"is_labelled": False},
    left_held={"is_held": True},
    initial={"phase": "Initial"},
)
def test_kruises_workload(stage, way):
    return stage.kruise({"v1": 0, "v2": 10}, **way).check()


@breaks(
    "rollout/protection",
    "drift",
    "held",
    in_a_step={},
    at_its_end=dict.fromkeys(IN_RELEASE) | {"batchrelease.rollouts.kruise.io/control-info": "{}"},
)
def test_a_deployment_that_kruise_left_held(stage, way):
    stage.kruise({"v1": 9, "v2": 1}, "StepPaused").annotate(way).api.delete(stage.rollout)
    return stage.check()


@breaks(
    "rollout/protection",
    "drift",
    "no controller leads",
    kruise=lambda stage: stage.kruise({"v2": 10}),
    argo=lambda stage: stage.argo({"v2": 10}, **AT_REST),
)
def test_a_controller_that_is_down(stage, way):
    way(stage).renew_leases(1)
    return stage.check()


@breaks("rollout/protection", "drift", "no controller leads")
def test_an_instance_of_argo_that_is_down_beside_one_that_leads(stage):
    instance = {"argo-rollouts.argoproj.io/controller-instance-id": stage.name}
    stage.argo({"v2": 10}, **AT_REST).api.merge(stage.argos, {"metadata": {"labels": instance}})
    stage.api.create(LEASES, {"metadata": {"name": f"{LEASE_NAMES[1]}-{stage.name}"}})
    return stage.check()


@breaks("rollout/protection", "warning", "no canary", before_any_release="", after_one="v1")
def test_a_template_that_went_past_kruise(stage, way):
    return stage.kruise({"v1": 0, "v2": 10}, canaryStatus={"podTemplateHash": way, "stableRevision": way}).check()


@breaks("rollout/protection", "warning", "rollout-id")
def test_a_rollout_id_that_lets_a_template_by(stage):
    return stage.kruise({"v2": 10}).annotate({"rollouts.kruise.io/rollout-id": "1"}).check()


@breaks(
    "rollout/access",
    "unknown",
    kruise="rollouts.rollouts.kruise.io",
    sets="replicasets.apps",
    deployments="deployments.apps",
)
def test_a_list_that_is_forbidden(stage, way):
    return stage.argo({"v2": 10}, **AT_REST).may_list_all_but(way).check()


@breaks("rollout/access", "unknown")
def test_kruises_drift_is_kept_without_the_right_to_argos_rollouts(stage):
    outcome = stage.kruise({"v1": 5, "v2": 5}, "StepPaused").may_list_all_but("rollouts.argoproj.io").check()
    assert (outcome.code, len(outcome.findings("unknown"))) == (1, 1)
    assert findings_of(outcome, "rollout/canary-count", "drift")
    return outcome


def test_another_kind_of_workload_is_not_checked(stage):
    stage.kruise({}).api.merge(stage.rollout, {"spec": {"workloadRef": {"kind": "StatefulSet"}}})
    outcome = stage.check()
    assert (outcome.code, outcome.findings(), outcome.report["verdict"]) == (0, [], "unknown")
    assert "StatefulSet" in outcome.report["notChecked"][0]["reason"] and stage.run("check", "--strict").code == 3
