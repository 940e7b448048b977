"""Stable pods that are unavailable anyway block neither a fix nor an abort."""

import time

import pytest

from lab import canary

STRATEGIES = pytest.mark.parametrize("bounds", [{}, {"surge": 0, "unavailable": 1}], ids=["surge", "no-surge"])
HOW_MANY = pytest.mark.parametrize("sick", [1, 7])


@STRATEGIES
@HOW_MANY
def test_a_fix_replaces_the_canary_and_can_be_approved(app, bounds, sick):
    app.release(**bounds)
    app.sicken("v1", sick)
    app.set_image("v3")
    app.wait_for_replicas(v1=7, v3=1)
    app.wait_for_step(1)
    for step in (1, 2):
        app.wait_for_step(step)
        app.order("approve")
    app.wait_for_hand_back(v3=8)
    assert app.most("v2") == 1


@STRATEGIES
@HOW_MANY
@pytest.mark.parametrize("way", ["abort", "revert"])
def test_a_bad_canary_goes_once_its_replacement_has_started(app, bounds, sick, way):
    app.release(**bounds)
    app.sicken("v1", sick)
    app.order("abort") if way == "abort" else app.set_image("v1")
    app.wait_for_replicas(v1=8)
    assert app.history.index({"v1": 8, "v2": 1}) < len(app.history) - 1
    app.wait_for_phase(*("Progressing", "every pod stays") if way == "abort" else ("Healthy", "rolled back"))


def test_the_status_names_the_replacement_that_an_abort_waits_for(app):
    app.api.create(app.deployment.removesuffix("/web"), canary.deployment("broken", replicas=4))

    def stable_pods():
        return [pod for pod in app.api.get(app.pods)["items"] if canary.image_of(pod) == "broken"]

    app.wait("its pods", lambda: len(stable_pods()) == 4)
    for pod in stable_pods():
        canary.set_ready(app.plane, pod, True)
    app.protect()
    app.set_image("v2")
    app.wait_for_replicas(broken=3, v2=1)
    app.wait("the surplus pod to go", lambda: len(stable_pods()) == 3)
    app.order("abort")
    app.wait("a replacement", lambda: len(stable_pods()) == 4)
    (new,) = (pod for pod in stable_pods() if "conditions" not in pod["status"])
    app.wait_for_phase("Progressing", f"yet to replace 1 canary pod; pod {new['metadata']['name']} is not ready")
    time.sleep(0.5)
    assert app.history[-1] == {"broken": 4, "v2": 1}
    canary.set_ready(app.plane, new, True)
    app.wait_for_replicas(broken=4)


def test_the_status_says_why_a_replacement_cannot_be_created(app):
    app.release()
    app.wait("the surplus pod to go", lambda: len(app.api.get(app.pods)["items"]) == 8)
    quotas, full = f"/api/v1/namespaces/{app.name}/resourcequotas", {"pods": "8"}
    app.api.create(quotas, {"metadata": {"name": "full"}, "spec": {"hard": full}})
    app.api.merge(f"{quotas}/full/status", {"status": {"hard": full, "used": full}})
    time.sleep(0.5)  # for the API server's cache of quotas
    app.order("abort")
    app.wait_for_phase("Progressing", "exceeded quota: full")


def test_an_abort_does_not_wait_long_for_a_stable_version_that_runs_nowhere(app):
    app.api.create(app.deployment.removesuffix("/web"), canary.deployment("broken", replicas=4))
    app.wait_for_split(broken=4)
    app.protect()
    app.set_image("v2")
    app.wait_for_step(1)
    app.order("abort")
    app.wait_for_replicas(broken=4)
