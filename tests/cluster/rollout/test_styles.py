"""An extra canary workload, StatefulSets and DaemonSets, each beside its real controller."""

import json
import time

import pytest
from styles_scene import Daemons, Extra, Ordered, Parallel, Patched, Styled, style_name

from lab import canary
from lab.canary import INCIDENT_SIZES, image_of

NEW_STYLES = [Extra, Patched, Ordered, Parallel, Daemons]
BATCH, ROLLOUT_ID = "rollouts.kruise.io/rollout-batch-id", "rollouts.kruise.io/rollout-id"


def each(*styles):
    return pytest.mark.parametrize("style", styles, ids=style_name)


def without_template(spec):
    return {key: value for key, value in spec.items() if key not in ("template", "replicas")}


def restart_the_controller(app):
    app.controller.kill()
    app.controller.start().wait_until_it_leads()


@each(*NEW_STYLES)
def test_the_incident_and_all_that_may_follow(styled, style):
    app = styled(style)
    app.create()
    own = without_template(app.spec())
    app.set_image("v2")
    app.wait_for_step(1)
    # A DaemonSet has no replicas to scale; its nodes have a test of their own.
    for size in INCIDENT_SIZES if style is not Daemons else ():
        app.scale(size)
        app.wait_for_canaries("v2", 1, size)
    app.scale(8)
    app.wait_for_canaries("v2", 1, 8)
    assert app.most_pods["v2"] == 1
    app.check().assert_in_force(at_least=5)

    app.order("approve")
    app.wait_for_step(2)
    app.wait_for_canaries("v2", 4, 8)
    assert app.order("abort").stdout.endswith("Every pod will get revision 1 (v1).\n")
    app.wait_for_split(v1=8)
    app.wait("the failure to show", lambda: "Stalled" in app.conditions() and "Ready" not in app.conditions())
    app.wait("its exit code", lambda: app.run("status", "web").code == 1)

    app.order("retry")
    app.wait_for_step(1)
    app.wait_for_canaries("v2", 1, 8)
    app.set_image("v3")
    app.wait_for_canaries("v3", 1, 8)
    app.wait_for_step(1)
    assert app.most_pods["v3"] == 1
    app.order("approve")
    restart_the_controller(app)
    app.wait_for_step(2)
    app.wait_for_canaries("v3", 4, 8)
    assert app.most_pods["v3"] == 4
    app.order("approve")
    assert app.run("wait", "web", "--timeout=60s").code == 0
    assert app.split() == {"v3": 8}
    assert without_template(app.spec()) == own
    assert app.api.get(app.deployment)["metadata"]["labels"] == {"inforce.dev/managed": "true"}
    assert app.conditions() == {"Protected", "Succeeded", "Ready"}
    app.check().assert_in_force(at_least=5)


@each(Patched, Ordered, Daemons)
def test_a_broken_canary_is_taken_back_when_the_template_is(styled, style):
    app = styled(style)
    app.create(replicas=3)
    app.set_image("broken")
    app.wait_for_canaries("broken", 1, 3)
    app.wait_for_phase("Progressing", f"pod {app.pods_of('broken')[0]['metadata']['name']} is not ready")
    app.set_image("v1")
    app.wait_for_hand_back(v1=3)
    assert app.pods_made["broken"] == 1


@each(Patched, Ordered, Daemons)
def test_deleting_the_rollout_hands_the_workload_back(styled, style):
    app = styled(style)
    app.release(replicas=3)
    app.api.delete(app.rollout)
    app.wait_for_hand_back(v2=3)
    assert "labels" not in app.api.get(app.deployment)["metadata"]


@each(Styled, Extra, Ordered, Daemons)
def test_canaries_get_kruises_labels(styled, style):
    def batches():
        return sorted(pod["metadata"]["labels"].get(BATCH, "") for pod in app.pods_of("v2"))

    app = styled(style)
    app.create(1, 3, "100%", replicas=4)
    app.api.merge(app.deployment, {"metadata": {"labels": {ROLLOUT_ID: "ticket-7"}}})
    app.set_image("v2")
    app.wait_for_step(1)
    app.order("approve")
    app.wait("the labels", lambda: batches() == ["1", "2", "2"])
    app.wait_for_step(2)
    first = next(pod for pod in app.pods_of("v2") if pod["metadata"]["labels"][BATCH] == "1")
    app.api.delete(f"{app.pods}/{first['metadata']['name']}")
    app.wait("its successor's labels", lambda: app.pods_made["v2"] == 4 and batches() == ["1", "2", "2"])
    assert {pod["metadata"]["labels"][ROLLOUT_ID] for pod in app.pods_of("v2")} == {"ticket-7"}
    assert app.status()["canaryStatus"]["observedRolloutID"] == "ticket-7"
    assert not any(BATCH in pod["metadata"]["labels"] for pod in app.pods_of("v1"))


def test_patched_metadata_is_on_the_canaries_alone_and_goes_with_them(styled):
    app = styled(Patched)
    app.canary = Extra.canary | {"patchPodTemplateMetadata": {"labels": {"app": "trial"}, "annotations": {"by": "me"}}}
    app.release("50%", {"replicas": "100%", "pause": {}}, {"replicas": "100%"}, replicas=4)
    assert [(pod["metadata"]["labels"]["app"], pod["metadata"]["annotations"]) for pod in app.pods_of("v2")] == 2 * [
        ("trial", {"by": "me"})
    ]
    app.order("approve")
    app.wait_for_step(2)
    app.wait_for_split(v1=4, v2=4)
    assert min(counts["v1"] for counts in app.history if counts) == 4
    app.order("approve")
    app.wait_for_hand_back(v2=4)
    assert all(pod["metadata"]["labels"]["app"] == "web" for pod in app.pods_of("v2"))
    assert sorted(map(image_of, app.api.get(app.sets)["items"])) == ["v1", "v2"]


@each(Ordered, Parallel)
def test_a_stateful_set_gains_only_stable_pods_while_the_controller_is_down(styled, style):
    app = styled(style)
    app.release(replicas=3)
    app.controller.kill()
    try:
        app.scale(6)
        app.wait_for_split(v1=5, v2=1)
        app.api.delete(f"{app.pods}/web-0")
        app.wait("web-0", lambda: app.pods_made["v1"] == 7)
        app.scale(0)
        app.wait_for_split()
        app.scale(4)
        app.wait_for_split(v1=4)
    finally:
        app.controller.start().wait_until_it_leads()
    app.wait_for_split(v1=3, v2=1)


def test_a_release_goes_on_though_an_outage_made_the_built_in_controller_back_off(styled):
    app = styled(Ordered)
    app.release(replicas=3)
    app.controller.kill()
    try:
        app.scale(4)
        # Before 1.28, each has it try to write the status, fail, and double its pause.
        for count in range(100):
            app.api.merge(f"{app.pods}/web-0", {"metadata": {"annotations": {"count": str(count)}}})
        app.wait_for_split(v1=3, v2=1)
        app.scale(0)
        app.wait_for_split()
        app.scale(4)
        app.wait_for_split(v1=4)
        time.sleep(6)  # for the try that it planned while its pause was still short
    finally:
        app.controller.start().wait_until_it_leads()
    app.wait_for_split(v1=3, v2=1)


def test_pods_that_a_stateful_set_gains_while_a_canary_is_made_are_taken_back(styled):
    app = styled(Parallel)
    app.create(replicas=3)
    app.api.merge(f"{app.pods}/web-2", {"metadata": {"finalizers": ["example.com/slow-to-stop"]}})
    app.set_image("v2")
    app.wait("the partition", lambda: app.hold().get("partition") == 2)
    app.controller.kill()
    app.scale(6)
    app.wait("the excess", lambda: app.most_pods["v2"] == 3)
    app.api.merge(f"{app.pods}/web-2", {"metadata": {"finalizers": None}})
    app.controller.start().wait_until_it_leads()
    app.wait_for_canaries("v2", 1, 6)


def test_a_stateful_set_whose_release_begins_at_zero_comes_up_stable(styled):
    app = styled(Parallel)
    app.create(replicas=0)
    app.wait_for_the_built_in_controller()
    app.set_image("v2")
    app.wait_for_step(1)
    app.scale(8)
    app.wait_for_split(v1=7, v2=1)
    assert app.most_pods["v2"] == 1


def test_an_abort_returns_a_stateful_set_whose_pods_were_all_new(styled):
    app = styled(Ordered)
    app.release({"replicas": "100%", "pause": {"duration": 600}}, replicas=3)
    app.wait_for_split(v2=3)
    app.order("abort")
    app.wait_for_split(v1=3)


def test_undo_gets_past_a_stateful_sets_pods_that_are_all_down(styled):
    app = styled(Ordered)
    app.release(replicas=3)
    app.order("promote")
    app.wait_for_phase("Healthy", "complete")
    for pod in app.pods_of("v2"):
        canary.set_ready(app.plane, pod, False)
    app.order("undo")
    app.wait_for_hand_back(v1=3)


def test_a_daemon_sets_abort_waits_for_no_pod_that_was_down_anyway(styled):
    app = styled(Daemons)
    app.create("50%", "100%", replicas=4)
    time.sleep(1)  # creation times are whole seconds
    app.set_image("v2")
    app.wait_for_step(1)
    canary.set_ready(app.plane, app.pods_of("v1")[0], False)
    app.order("abort")
    app.wait_for_hand_back(v1=4)


def test_a_stateful_set_stops_no_pod_while_another_is_down(styled):
    app = styled(Parallel)
    app.release(replicas=4)
    canary.set_ready(app.plane, app.api.get(f"{app.pods}/web-0"), False)
    app.order("abort")
    app.wait_for_phase("Progressing", "pod web-0 is not ready")
    assert len(app.pods_of("v2")) == 1
    canary.set_ready(app.plane, app.api.get(f"{app.pods}/web-0"), True)
    app.wait_for_split(v1=4)


@pytest.mark.parametrize(
    ("style", "strategy"),
    [(Ordered, {"type": "OnDelete"}), (Ordered, {"rollingUpdate": {"partition": 2}}), (Daemons, {"type": "OnDelete"})],
)
def test_the_users_own_brake_holds_the_release_until_it_is_taken_off(styled, style, strategy):
    app = styled(style)
    app.create(replicas=3, updateStrategy=strategy)
    app.set_image("v2")
    app.wait_for_phase("Progressing", "own updateStrategy")
    assert app.split() == {"v1": 3}
    rolling = {"partition": 0} if style is Ordered else {"maxUnavailable": 2}
    app.api.merge(app.deployment, {"spec": {"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": rolling}}})
    app.wait_for_step(1)
    assert app.split() == {"v1": 2, "v2": 1}
    app.order("promote")
    app.wait_for_hand_back(v2=3)
    assert rolling.items() <= app.spec()["updateStrategy"]["rollingUpdate"].items()


@each(Ordered, Daemons)
def test_no_apply_ends_a_hold_and_none_conflicts_afterwards(styled, style):
    def apply(image):
        manifest = app.manifest(3, image=image, updateStrategy={"type": "RollingUpdate", "rollingUpdate": rolling})
        app.kubectl("apply", "--server-side", "-f", "-", manifest=manifest)

    app = styled(style)
    rolling = {"partition": 0} if style is Ordered else {"maxUnavailable": 1}
    apply("v1")
    app.wait_for_split(v1=3)
    app.protect()
    apply("v2")
    app.wait_for_step(1)
    apply("v2")
    app.wait_for_the_built_in_controller()
    assert app.most_pods["v2"] == 1 and app.hold()
    app.order("undo")
    app.wait_for_hand_back(v1=3)
    apply("v3")
    app.wait_for_split(v1=2, v3=1)


def test_a_new_nodes_pod_is_excess_and_counts_toward_the_next_step(styled):
    app = styled(Daemons)
    app.release()
    for size in (12, 8, 10):
        app.scale(size)
        app.wait_for_split(v1=7, v2=size - 7)
    app.wait_for_phase("Progressing", "2 pods in excess")
    (finding,) = app.check().findings()
    assert (finding["check"], finding["verdict"], finding["excess"]) == ("rollout/canary-count", "drift", "2")
    assert app.run("status", "web", "--until-approval").code == 0
    assert "makes every new pod" in json.dumps(app.run("status", "web", "-o", "json").report["notes"])
    app.order("approve")
    app.wait_for_step(2)
    assert app.split() == {"v1": 5, "v2": 5}
    assert app.pods_made["v1"] == 8

    app.order("abort")
    app.wait_for_hand_back(v1=10)
    assert image_of(app.api.get(app.deployment)) == "v1"
    app.wait_for_phase("Healthy", "was aborted")
    assert "Stalled" in app.conditions() and app.run("wait", "web").code == 1
    app.order("dismiss")
    assert app.run("wait", "web", "--timeout=30s").code == 0 and "Ready" in app.conditions()


@each(Ordered, Daemons)
def test_a_deleted_stable_revision_stops_the_release(styled, style):
    app = styled(style)
    app.release(replicas=3)
    app.api.delete(f"/apis/apps/v1/namespaces/{app.name}/controllerrevisions/{app.hold()['stable']}")
    app.wait_for_reason("StableLost")
    assert app.split() == {"v1": 2, "v2": 1}
    app.set_image("v1")
    app.wait_for_hand_back(v1=3)


def test_a_daemon_sets_abort_holds_when_its_template_is_applied_again(styled):
    app = styled(Daemons)
    app.release(replicas=3)
    app.order("abort")
    app.wait_for_phase("Healthy", "was aborted")
    app.set_image("v2")
    app.wait_for_phase("Progressing", "was applied again")
    assert app.pods_made["v2"] == 1 and "Stalled" in app.conditions()
    app.scale(4)
    app.wait_for_hand_back(v1=4)
    app.wait_for_phase("Healthy", "was aborted")
    app.set_image("v2")
    app.wait_for_phase("Progressing", "was applied again")
    app.set_image("v1")
    assert app.run("wait", "web", "--timeout=30s").code == 0


def test_a_daemon_set_gets_past_a_node_that_does_not_answer(styled):
    app = styled(Daemons)
    app.create(replicas=4, updateStrategy={"rollingUpdate": {"maxUnavailable": 2}})
    lost = min(app.pods_of("v1"), key=lambda pod: pod["metadata"]["name"])
    canary.set_ready(app.plane, lost, False)
    path = f"{app.pods}/{lost['metadata']['name']}"
    app.api.merge(path, {"metadata": {"finalizers": ["example.com/no-kubelet"]}})
    app.set_image("v2")
    app.wait_for_step(1)
    assert "deletionTimestamp" not in app.api.get(path)["metadata"]
    app.order("promote")
    app.wait("the hand-back", lambda: not app.hold())
    assert len(app.pods_of("v2")) == 3


@each(Ordered, Daemons)
def test_two_revisions_of_one_template_are_one_version(styled, style):
    """As after an upgrade of the cluster, which spells the same template in other bytes."""
    app = styled(style)
    app.release(replicas=3)
    revisions = f"/apis/apps/v1/namespaces/{app.name}/controllerrevisions"
    old = app.api.get(f"{revisions}/{app.hold()['stable']}")
    app.controller.kill()
    app.api.delete(f"{revisions}/{old['metadata']['name']}")
    old["data"]["spec"]["template"]["spec"]["hostname"] = None
    del old["metadata"]["resourceVersion"]
    app.api.create(revisions, old)
    app.controller.start().wait_until_it_leads()
    app.set_image("v1")
    app.wait_for_hand_back(v1=3)
    assert len(app.api.get(revisions)["items"]) == 3 and app.pods_made["v1"] <= 7


def test_min_ready_seconds_holds_a_daemon_sets_step(styled):
    app = styled(Daemons)
    app.create(replicas=2, minReadySeconds=3)
    app.set_image("v2")
    app.wait_for_split(v1=1, v2=1)
    began = time.time()
    (pod,) = app.pods_of("v2")
    ready = {"type": "Ready", "status": "True", "lastTransitionTime": time.strftime("%FT%TZ", time.gmtime(began))}
    app.api.patch(f"{app.pods}/{pod['metadata']['name']}/status", {"status": {"conditions": [ready]}})
    app.wait_for_step(1)
    assert time.time() >= int(began) + 3
