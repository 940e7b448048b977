"""One object can harm only itself."""

import contextlib
import json
import time

import pytest
from rollout_scene import running_controller, watched_app

from lab import canary, tenant
from lab.api import ApiError
from lab.relay import Relay

UNREADABLE = "inforce_controller_unreadable_objects"


@pytest.fixture
def neighbour(frail, tmp_path):
    with watched_app(frail.plane, frail.controller, f"{frail.name}-b", tmp_path) as app:
        yield app


def bury(app, path):
    app.api.merge(path, {"metadata": {"managedFields": tenant.deep_fields(210, app.api.get(path)["apiVersion"])}})
    assert json.dumps(app.api.get(path)).count('"f:a"') == 210


def test_a_deep_deployment_is_set_aside_by_name_and_other_releases_go_on(frail, neighbour):
    frail.release()
    neighbour.api.create(neighbour.deployment.removesuffix("/web"), canary.deployment(replicas=0))
    bury(neighbour, neighbour.deployment)
    frail.scale(28)
    frail.wait_for_split(v1=27, v2=1)
    frail.controller.terminate()
    frail.controller.start().wait_until_it_leads()
    frail.order("approve")
    frail.wait_for_split(v1=14, v2=14)
    assert frail.controller.metric(f'{UNREADABLE}{{kind="Deployment"') == 1
    assert f"deployment {neighbour.name}/web: it is set aside" in frail.controller.log()
    assert "nested" in frail.wait("its Event", lambda: neighbour.events("Unreadable"))[0]
    frail.wait_for_step(2)
    frail.check().assert_in_force()
    (finding,) = neighbour.check().findings()
    assert (finding["verdict"], finding["object"]["name"]) == ("unknown", "web")
    neighbour.api.delete(neighbour.deployment)
    frail.wait("the metric to fall", lambda: frail.controller.metric(UNREADABLE) == 0)


@pytest.mark.parametrize("kind", ["deployment", "replicaset", "rollout"])
def test_an_unreadable_part_of_a_release_holds_it_and_can_be_deleted(frail, kind):
    frail.release()
    path = {"deployment": frail.deployment, "replicaset": frail.path_of_set("v2"), "rollout": frail.rollout}[kind]
    hooks = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/inforce"
    frail.controller.terminate()
    frail.api.delete(hooks)
    frail.wait("a write past the webhook", lambda: is_taken(lambda: bury(frail, path)))
    frail.controller.start().wait_until_it_leads()
    assert frail.controller.metric(UNREADABLE) == 1
    assert [finding["verdict"] for finding in frail.check().findings()] == ["unknown"]
    assert frail.most("v2") == 1
    if kind == "replicaset":
        frail.wait_for_phase("Progressing", "can't be read")
        assert "no pod can move yet" in frail.run("abort", "web").stdout
    frail.api.delete(path)
    frail.wait("it to go", lambda: frail.controller.metric(UNREADABLE) == 0)
    if kind == "rollout":
        assert frail.api.find(path) is None


def is_taken(write):
    try:
        write()
    except ApiError:
        return False
    return True


def test_a_wide_rollout_is_refused_by_the_webhook(frail):
    with pytest.raises(ApiError, match="denied the request: spec") as refusal:
        frail.api.create(frail.rollout.removesuffix("/web") + "?dryRun=All", tenant.wide_rollout("web"))
    assert len(refusal.value.message) < 500


def test_a_huge_status_is_neither_kept_nor_written_back(frail):
    frail.release()
    frail.api.merge(f"{frail.rollout}/status", tenant.many_conditions())
    frail.wait("its own conditions", lambda: len(frail.status()["conditions"]) < 7)
    frail.order("approve")
    frail.wait_for_split(v1=4, v2=4)


def test_others_finalizers_stay(frail):
    frail.create()
    theirs = [f"lab.example/f{number}" for number in range(5000)]
    frail.api.merge(frail.rollout, {"metadata": {"finalizers": theirs}})
    frail.wait(
        "ours", lambda: frail.api.get(frail.rollout)["metadata"]["finalizers"] == [*theirs, "inforce.dev/rollout"]
    )
    frail.api.delete(frail.rollout)
    frail.wait("ours to go", lambda: frail.api.get(frail.rollout)["metadata"]["finalizers"] == theirs)


def test_an_unreadable_set_of_the_history_blocks_no_abort(frail):
    frail.release()
    frail.set_image("v3")
    frail.wait_for_split(v1=7, v3=1)
    bury(frail, frail.path_of_set("v2"))
    frail.order("abort")
    frail.wait_for_split(v1=8)


def test_a_time_in_the_far_future_neither_spins_nor_stops_the_clock(frail):
    frail.release({"replicas": 1, "pause": {"duration": 4}}, "50%", "100%")
    frail.api.merge(f"{frail.rollout}/status", {"status": {"canaryStatus": {"lastUpdateTime": "2500-01-01T00:00:00Z"}}})
    frail.wait_for_step(2)


def test_the_controllers_field_manager_gives_nobody_its_trust(frail):
    frail.create()
    frail.plane.grant("tenant", ["patch", "get"], ["deployments"], frail.name, "apps")
    unlabelled = {"metadata": {"labels": {"inforce.dev/managed": None}}}
    as_tenant = ["--as=tenant", "patch", "deployment", "web", "--field-manager=inforce-controller", "-p"]
    assert "inforce.dev/managed" in frail.kubectl(*as_tenant, json.dumps(unlabelled), "-o", "json")
    # Here the lab's admin is the controller's user too.
    frail.kubectl(*as_tenant[1:], json.dumps(unlabelled | canary.with_image("v2")))
    frail.wait_for_step(1)
    frail.kubectl(*as_tenant, json.dumps({"metadata": {"annotations": {"inforce.dev/release": None}}}))
    frail.wait_for_split(v1=7, v2=1)
    assert frail.spec()["paused"] and frail.most("v2") == 1


def test_a_tenants_deployment_with_kruises_name_does_not_stop_the_controller(frail):
    namesake = canary.deployment(name="kruise-rollout-controller-manager", replicas=1)
    frail.api.create(frail.deployment.removesuffix("/web"), namesake)
    frail.controller.terminate()
    frail.controller.start().wait_until_it_leads()
    frail.api.delete(f"{frail.deployment.removesuffix('/web')}/{namesake['metadata']['name']}")


def test_a_stuck_watch_shows_in_the_metric_while_the_webhook_serves(workplace, name, tmp_path):
    rights = workplace.kubeconfig_for(name)
    binding = {"roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [{"kind": "User", "name": name}]}
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    every = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
    workplace.api.create(f"{rbac}/clusterroles", {"metadata": {"name": name}, "rules": [every]})
    workplace.api.create(f"{rbac}/clusterrolebindings", {"metadata": {"name": name}} | binding)
    with contextlib.closing(Relay(workplace.port)) as link:
        rights.write_text(rights.read_text().replace(str(workplace.port), str(link.port)))
        with (
            running_controller(workplace, kubeconfig=rights) as controller,
            watched_app(workplace, controller.wait_until_it_leads(), name, tmp_path) as app,
        ):
            app.create()
            but_watch = every | {"verbs": ["get", "create", "update", "patch"]}
            workplace.api.merge(f"{rbac}/clusterroles/{name}", {"rules": [but_watch]})
            time.sleep(0.5)
            link.cut()
            app.wait("the metric to fall", lambda: controller.metric("inforce_controller_caches_synced") == 0)
            assert (controller.metric("inforce_controller_leader"), controller.page("/readyz")) == (1, "ok\n")
            app.set_image("v2")
            assert app.spec()["paused"]
            workplace.api.merge(f"{rbac}/clusterroles/{name}", {"rules": [every]})
            controller.wait_until_it_leads()
            app.wait_for_step(1)
