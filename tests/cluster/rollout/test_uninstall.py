import contextlib

import pytest
from blackbox import inforce
from rollout_scene import running_controller, watched_app
from styles_scene import Daemons, Ordered, Patched, style_name

from lab import canary, kruise
from lab.api import ApiError

WEBHOOK = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/inforce"


def uninstall(app, *flags):
    return inforce("rollout", "uninstall", *flags, env={"KUBECONFIG": app.plane.kubeconfig})


@pytest.mark.parametrize(("state", "image"), [("idle", "v1"), ("in mid-release", "v2"), ("aborted", "v1")])
def test_the_deployment_is_left_running_unpaused_and_free(frail, state, image):
    frail.create() if state == "idle" else frail.release()
    if state == "aborted":
        frail.order("abort")
        frail.wait_for_split(v1=8)
    uninstall(frail, "--confirm", "--timeout=1s").assert_error("still runs")
    uninstall(frail, "-n", "other").assert_error('namespace is "default"')
    frail.controller.kill()
    plan = uninstall(frail)
    assert plan.code == 1 and f"hand back deployment {frail.name}/web" in plan.stdout and frail.api.find(WEBHOOK)

    assert (uninstall(frail, "--confirm").code, uninstall(frail).code) == (0, 0)
    frail.wait_for_hand_back(**{image: 8})
    assert frail.spec()["strategy"] == canary.deployment()["spec"]["strategy"]
    assert min(sum(counts.values()) for counts in frail.history) == 8
    assert state != "aborted" or frail.most("v2") == 1
    frail.set_image("v3")
    frail.wait_for_split(v3=8)
    frail.api.delete(frail.rollout)
    assert frail.api.find(frail.rollout) is None


@pytest.mark.parametrize("style", [Patched, Ordered, Daemons], ids=style_name)
def test_each_style_is_handed_back_and_v1alpha1_is_no_longer_served(workplace, name, tmp_path, style):
    with (
        running_controller(workplace) as own,
        watched_app(workplace, own.wait_until_it_leads(), name, tmp_path, style) as app,
    ):
        app.release(replicas=3)
        own.kill()
        assert f"hand back {app.kind.lower()} {name}/web" in uninstall(app).stdout
        assert (uninstall(app, "--confirm").code, uninstall(app).code) == (0, 0)
        app.wait_for_hand_back(v2=3)
        assert "labels" not in app.api.get(app.deployment)["metadata"]
        assert not any("track" in pod["metadata"]["labels"] for pod in app.pods_of("v2"))
        definition = app.api.get(kruise.CRD)["spec"]
        assert definition["conversion"] == {"strategy": "None"}
        assert [one["name"] for one in definition["versions"] if one["served"]] == ["v1beta1"]
        app.api.delete(app.rollout)


def test_a_hold_that_an_unguarded_write_broke_is_undone_too(frail):
    frail.release()
    frail.controller.kill()
    frail.api.delete(WEBHOOK)
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 3, "maxUnavailable": 0}}

    def is_written():  # the server goes on calling a deleted webhook for a moment
        with contextlib.suppress(ApiError):
            return frail.api.merge(frail.deployment, {"spec": {"strategy": strategy}})

    frail.wait("the write", is_written)
    assert uninstall(frail, "--confirm").code == 0
    frail.wait_for_hand_back(v2=8)
    assert (frail.spec()["strategy"], frail.spec()["revisionHistoryLimit"]) == (strategy, 10)
