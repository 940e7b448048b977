"""What a person does in an incident, and what a release does by itself when it fails."""

import json

import pytest
from blackbox import execute, inforce
from rollout_scene import cluster, running_controller, watched_app
from styles_scene import Daemons, Ordered, Patched, Styled, style_name

from lab import canary
from lab.canary import image_of


@pytest.fixture(scope="module")
def workplace():
    with cluster("1.34.3") as plane:
        yield plane


def release_whole(app, image, replicas=3):
    app.set_image(image)
    app.wait("its canary", lambda: app.pods_of(image))
    app.wait_for_step(1)
    app.order("promote")
    app.wait_for_hand_back(**{image: replicas})
    app.wait_for_phase("Healthy")


def stderr_of_kubectl(app, *arguments):
    done = execute([app.plane.programs / "kubectl", "--kubeconfig", app.plane.kubeconfig, "-n", app.name, *arguments])
    assert done.code == 0, done
    return done.stderr


@pytest.mark.parametrize("style", [Styled, Patched, Ordered, Daemons], ids=style_name)
def test_promote_and_undo_take_no_steps(styled, style):
    app = styled(style)
    app.create(replicas=3)
    app.run("undo", "web").assert_error("no earlier version")
    release_whole(app, "v2")
    release_whole(app, "v3")
    assert app.order("undo", "-o", "json").report["version"] == {"revision": 2, "images": ["v2"]}
    assert app.run("wait", "web", "--timeout=60s").code == 0 and app.split() == {"v2": 3}
    app.run("undo", "web", "--to-revision=9").assert_error("9 is not known to have been stable", "are 1, 3, 4")
    app.order("undo", "--to-revision=1")
    app.wait_for_hand_back(v1=3)
    app.wait_for_phase("Healthy")
    app.set_image("v4")
    app.wait_for_step(1)
    app.order("undo")
    app.wait_for_hand_back(v1=3)
    assert image_of(app.api.get(app.deployment)) == "v1"


def test_only_a_template_inside_the_window_skips_the_steps(app):
    app.create(replicas=3)
    app.annotate(rollback_window="1")
    for image in ("v2", "v3"):
        release_whole(app, image)
    app.set_image("v1")
    app.wait_for_step(1)
    app.wait_for_split(v3=2, v1=1)
    app.set_image("v2")
    app.wait_for_hand_back(v2=3)
    app.wait_for_phase("Healthy")
    app.set_image("v3")  # as GitOps would, after a rollback by hand
    app.wait_for_step(1)
    app.wait_for_split(v2=2, v3=1)


def test_a_version_that_was_never_stable_cant_be_passed_off_as_an_undo(app):
    app.create(replicas=3)
    template = json.dumps(canary.deployment("v2")["spec"]["template"])
    app.api.merge(app.deployment, {"metadata": {"annotations": {"inforce.dev/restore-template": template}}})
    app.wait_for_step(1)
    app.wait_for_split(v1=2, v2=1)


@pytest.mark.parametrize("style", [Styled, Daemons], ids=style_name)
def test_aborting_a_rollback_warns_and_names_promote(styled, style):
    app = styled(style)
    app.create(replicas=3)
    release_whole(app, "bad")
    app.set_image("v1")
    app.wait_for_step(1)
    aborted = app.order("abort")
    assert "Every pod will get revision 2 (bad)" in aborted.stdout
    assert "rolling back from" in aborted.stderr and f"rollout promote -n {app.name} web" in aborted.stderr
    app.wait_for_split(bad=3)
    app.order("promote")
    app.wait_for_hand_back(v1=3)
    app.wait_for_phase("Healthy")
    app.set_image("v3")
    app.wait_for_step(1)
    assert app.order("abort").stderr == ""


def test_approve_refuses_a_dead_canary_unless_it_is_forced(app):
    app.release()
    app.sicken("v2")
    app.run("approve", "web").assert_error("not healthy", "--force")
    assert app.most("v2") == 1
    app.order("approve", "--force")
    app.wait("more canaries", lambda: app.most("v2") == 4)


def test_the_webhook_tells_whoever_starts_a_release_how_to_skip_it(app):
    app.create(replicas=3)
    assert stderr_of_kubectl(app, "label", "deployment/web", "team=a") == ""
    warning = stderr_of_kubectl(app, "set", "image", "deployment/web", "app=v2")
    assert "starts a release" in warning
    app.wait_for_step(1)
    assert "holds the release" in stderr_of_kubectl(app, "rollout", "resume", "deployment/web")
    assert stderr_of_kubectl(app, "label", "deployment/web", "tier=b") == ""
    command = warning.strip().split(": ")[-1].split()
    assert command[:2] == ["inforce", "rollout"] and app.run(command[2], command[-1]).code == 0
    app.wait_for_hand_back(v2=3)


@pytest.mark.parametrize(
    ("style", "reason", "cause"),
    [
        (Styled, "Error", "crashed with exit code 1"),
        (Styled, "CrashLoopBackOff", "keeps exiting"),
        (Patched, "OOMKilled", "was OOM-killed"),
        (Ordered, "ImagePullBackOff", "can't pull its image"),
        (Daemons, "ErrImagePull", "can't pull its image"),
    ],
)
def test_a_failing_canary_aborts_its_release(styled, style, reason, cause):
    app = styled(style)
    app.create(replicas=3)
    app.annotate(on_failure="abort")
    canary.fail(app.plane, app.pods_of("v1")[0], "Error", when="2020-01-01T00:00:00Z")
    app.set_image("v2")
    app.wait_for_step(1)
    (pod,) = app.pods_of("v2")
    canary.fail(app.plane, pod, reason)
    app.wait_for_split(v1=3)
    assert f"canary {pod['metadata']['name']} {cause}" in app.status()["message"]
    assert "Stalled" in app.conditions()


def test_what_aborts_nothing(app):
    def assert_it_goes_on():
        """The controller has seen the pods as they are once it has labelled the one that came after."""
        app.api.merge(f"{app.pods}/{pod['metadata']['name']}", {"metadata": {"labels": {batch: None}}})
        app.wait("its label", lambda: batch in app.pods_of("v2")[0]["metadata"]["labels"])
        assert not app.status()["inforce"]["aborted"]

    batch = "rollouts.kruise.io/rollout-batch-id"
    app.release(replicas=3)
    (pod,) = app.pods_of("v2")
    canary.fail(app.plane, pod, "Error")
    assert_it_goes_on()  # hold is the default
    canary.fail(app.plane, app.pods_of("v1")[0], "Error")
    assert_it_goes_on()
    app.annotate(on_failure="abort")
    assert_it_goes_on()  # a stable pod fails too
    canary.fail(app.plane, pod, "Unknown")
    canary.fail(app.plane, app.pods_of("v1")[0], "Unknown")
    assert_it_goes_on()  # a reboot


def test_a_failed_pull_beside_a_running_canary_aborts_nothing(app):
    app.release(2, "100%", replicas=4)
    app.annotate(on_failure="abort")
    first, second = app.pods_of("v2")
    canary.set_ready(app.plane, first, False)
    canary.fail(app.plane, first, "ErrImagePull")
    app.wait_for_phase("Progressing", "is not ready")
    assert not app.status()["inforce"]["aborted"]
    canary.set_ready(app.plane, second, False)
    app.wait_for_reason("Aborted")


@pytest.mark.parametrize("style", [Styled, Ordered], ids=style_name)
def test_a_release_past_its_deadline_aborts_and_a_retry_gets_a_new_one(styled, style):
    app = styled(style)
    app.create(replicas=3, **{"progressDeadlineSeconds": 3} if style is Styled else {})
    app.api.merge(app.deployment, {"metadata": {"annotations": {"inforce.dev/progress-deadline-seconds": "3"}}})
    app.annotate(on_failure="abort")
    app.set_image("broken")
    for made in (1, 2):
        app.wait("its canary", lambda made=made: app.pods_made["broken"] == made)
        app.wait_for_phase("Progressing", "aborted, as step 1 was past its deadline")
        app.wait_for_split(v1=3)
        app.order("retry")


def test_a_wait_ends_when_it_loses_its_rights(app):
    app.release(replicas=2)
    roles = inforce("rbac", "rollout", "wait", "-n", app.name, "--user", app.name, "-o", "json").report
    app.kubectl("apply", "-f", "-", manifest=roles)
    app.plane.grant("marker", ["get"], ["pods"], app.name)
    with app.start("wait", "web", "--kubeconfig", app.plane.kubeconfig_for(app.name)) as waiting:
        waiting.wait_until_it_says("waits for approval")
        app.kubectl("delete", "-f", "-", manifest=roles)
        assert waiting.finish().code == 2


@pytest.mark.parametrize(
    ("annotation", "value", "cause"),
    [
        ("on-failure", "rollback", "abort or hold"),
        ("rollback-window", "x", "from 0 to 20"),
        ("analysis", "a/b", "name of an Analysis"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(app, annotation, value, cause):
    app.create(replicas=1)
    with pytest.raises(Exception, match=f"inforce.dev/{annotation}.*{cause}"):
        app.annotate(**{annotation: value})


def test_the_flags_give_the_defaults_and_no_pod_is_cached_outside_a_release(tmp_path):
    with (
        cluster("1.34.3") as plane,
        running_controller(plane, "--on-failure=abort", "--rollback-window=1") as controller,
        watched_app(plane, controller.wait_until_it_leads(), "shop", tmp_path) as app,
    ):
        app.api.create(app.deployment.removesuffix("/web"), canary.deployment("other", "other", replicas=5))
        app.api.create(app.deployment.removesuffix("/web"), canary.deployment(replicas=3))
        app.wait_for_split(v1=3, other=5)
        app.protect()
        app.set_image("v2")
        app.wait("its own pods alone", lambda: controller.metric("inforce_controller_cached_pods") == 3)
        app.wait_for_step(1)
        canary.fail(plane, app.pods_of("v2")[0], "Error")
        app.wait_for_reason("Aborted")
        app.annotate(on_failure="hold")
        app.order("promote")
        app.wait_for_hand_back(v2=3, other=5)
        app.set_image("v1")
        app.wait_for_hand_back(v1=3, other=5)
        app.wait("no pods", lambda: controller.metric("inforce_controller_cached_pods") == 0)
