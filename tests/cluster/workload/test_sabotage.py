"""Each of the workload checks, beside the real controllers and the real scheduler."""

import pytest
from sabotage import breaks, findings_of, spares

from lab.api import ApiError
from lab.workloads import (
    HOST,
    ZONE,
    add_node,
    autoscaler,
    budget,
    config_map,
    container,
    cron_job,
    image_id,
    manifest,
    service,
    template,
    variable,
    workload,
)

CONFIG, REPLICAS, AUTOSCALER = "workload/config", "workload/replicas", "workload/autoscaler"
IMAGE, SELECTOR, SPREAD = "workload/image", "workload/selector", "workload/spread"
VOLUMES = [{"name": "config", "configMap": {"name": "settings"}}]
USES = {
    "env": {"env": [variable("mode")]},
    "envFrom": {"envFrom": [{"configMapRef": {"name": "settings"}}]},
    "subPath": {"volumeMounts": [{"name": "config", "mountPath": "/etc/mode", "subPath": "mode"}]},
}
MOUNTED = {"volumeMounts": [{"name": "config", "mountPath": "/etc/app"}]}


def web(*containers, kind="Deployment", pod=None, **spec):
    return workload(kind, pods=template("web", *containers, **(pod or {})), **spec)


def configured(site, use):
    site.run(config_map(mode="old", other="1"), web(container(**use), pod={"volumes": VOLUMES}))


@breaks(CONFIG, "drift", "key mode of ConfigMap settings was changed", **USES)
def test_a_key_changes_after_the_start(site, way):
    configured(site, way)
    site.apply(config_map(mode="new", other="1"))
    return site.finds(CONFIG, "drift", cured=True)


@breaks(
    CONFIG,
    "drift",
    "key other of ConfigMap settings was removed",
    all=USES["envFrom"],
    optional={"env": [variable("other", optional=True)]},
)
def test_a_key_is_removed_which_moves_no_time(site, way):
    configured(site, way)
    site.patch("configmap/settings", {"data": {"other": None}})
    site.kubectl("label", "configmap/settings", "team=shop")
    return site.finds(CONFIG, "drift", cured=True)


@breaks(CONFIG, "drift", "so its next start fails", env=USES["env"], volume=MOUNTED)
def test_its_source_is_deleted(site, way):
    configured(site, way)
    site.kubectl("delete", "configmap/settings")
    return site.finds(CONFIG, "drift")


@breaks(CONFIG, "drift", "key mode of ConfigMap settings does not exist")
def test_a_cron_job_needs_a_key_that_is_gone(site):
    site.apply(config_map(other="1"), cron_job("0 0 1 1 *", container(env=[variable("mode")])))
    return site.finds(CONFIG, "drift")


@breaks(CONFIG, "warning", "made anew")
def test_its_source_is_made_anew_with_the_same_content(site):
    configured(site, USES["env"])
    site.kubectl("delete", "configmap/settings")
    site.apply(config_map(mode="old"))
    return site.finds(CONFIG, "warning", cured=True)


@spares(
    CONFIG,
    another_key=(USES["env"], [{"mode": "old", "other": "2"}]),
    changed_back=(USES["envFrom"], [{"mode": "new", "other": "1"}, {"mode": "old", "other": "1"}]),
    refreshed_by_the_kubelet=(MOUNTED, [{"mode": "new"}]),
    overridden=(USES["envFrom"] | {"env": [{"name": "mode", "value": "own"}]}, [{"mode": "new", "other": "1"}]),
    optional=({"env": [variable("mode"), variable("extra", "absent", optional=True)]}, []),
)
def test_a_change_that_leaves_the_container_as_it_is(site, way):
    use, versions = way
    configured(site, use)
    for data in versions:
        site.apply(config_map(**data))
    return site.check()


def quota(site, **hard):
    site.apply(manifest("v1", "ResourceQuota", "cap", spec={"hard": hard}))
    site.kubectl("wait", "quota/cap", "--for=jsonpath={.status.used}")


def cause_in(outcome):
    (finding,) = findings_of(outcome, REPLICAS, "drift")
    return finding["cause"]


@breaks(REPLICAS, "drift", "exceeded quota: cap", deployment="Deployment", stateful="StatefulSet", daemon="DaemonSet")
def test_a_quota_refuses_pods(site, way):
    quota(site, pods="1")
    site.apply(web(kind=way, **({"progressDeadlineSeconds": 2} if way == "Deployment" else {})))
    outcome = site.finds(REPLICAS, "drift", "quota")
    assert cause_in(outcome) == "quota"
    return outcome


@breaks(REPLICAS, "drift", "violates PodSecurity")
def test_a_rule_refuses_pods(site):
    site.kubectl("label", f"namespace/{site.name}", "pod-security.kubernetes.io/enforce=restricted")
    site.apply(web(progressDeadlineSeconds=2))
    outcome = site.finds(REPLICAS, "drift", "rule")
    assert cause_in(outcome) == "rule"
    return outcome


@breaks(
    REPLICAS,
    "drift",
    "0 of 2 pods available",
    scheduling=("scheduling", "0/", container(resources={"requests": {"cpu": "1000"}})),
    image=("image", "ImagePullBackOff", container(image="missing:1")),
    crash=("crash", "exit code 1", container(image="crashing:1")),
)
def test_pods_do_not_come_up(site, way):
    cause, words, broken = way
    site.apply(web(broken, progressDeadlineSeconds=2))
    outcome = site.finds(REPLICAS, "drift", words)
    assert cause_in(outcome) == cause
    return outcome


@breaks(
    REPLICAS,
    "drift",
    "of an old template",
    pause=("pause", "Deployment", {"paused": True, "progressDeadlineSeconds": 2}),
    partition=("partition", "StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 1}}}),
    on_delete=(
        "on-delete",
        "StatefulSet",
        {"replicas": 1, "updateStrategy": {"type": "OnDelete", "rollingUpdate": None}},
    ),
)
def test_a_new_template_is_held_back(site, way):
    cause, kind, brake = way
    site.run(web(kind=kind))
    site.patch(f"{kind}/web", {"spec": brake})
    site.settle()
    site.kubectl("set", "image", f"{kind}/web", "app=shop:2")
    outcome = site.finds(REPLICAS, "drift", {"pause": "paused", "on-delete": "OnDelete"}.get(cause, cause), cured=True)
    assert cause_in(outcome) == cause
    return outcome


@breaks(REPLICAS, "drift", "old template: pod web-")
def test_an_update_is_stuck_while_the_old_pods_serve(site):
    site.run(web())
    site.apply(web(container(image="missing:2"), progressDeadlineSeconds=2))
    return site.finds(REPLICAS, "drift", "ImagePullBackOff")


@breaks(REPLICAS, "drift", "waits for pod web-1")
def test_a_stateful_set_waits_for_a_pod_of_a_template_that_was_put_right(site):
    site.run(web(kind="StatefulSet"))
    site.kubectl("set", "image", "statefulset/web", "app=missing:2")
    site.finds(REPLICAS, "drift", "ImagePullBackOff")
    site.kubectl("set", "image", "statefulset/web", "app=shop:3")
    return site.finds(REPLICAS, "drift", "waits for", cured=True)


@breaks(REPLICAS, "pending", "0 of 2 pods")
def test_pods_are_missing_within_the_deadline(site):
    site.apply(web(container(image="missing:1")))
    return site.finds(REPLICAS, "pending", "ImagePullBackOff")


@breaks(REPLICAS, "drift", "missed the run")
def test_a_quota_refuses_a_cron_jobs_runs(site):
    quota(site, **{"count/jobs.batch": "0"})
    site.apply(cron_job("@every 2s"))
    return site.finds(REPLICAS, "drift", "exceeded quota")


@breaks(REPLICAS, "drift", "has not begun", forbid="Forbid", replace="Replace")
def test_a_cron_jobs_run_never_starts(site, way):
    site.flags = ["--workload-deadline=6s"]
    site.apply(cron_job("@every 2s", container(image="missing:1"), concurrencyPolicy=way))
    return site.finds(REPLICAS, "drift", "ImagePullBackOff")


@breaks(REPLICAS, "drift", "has not begun: a quota refuses it")
def test_a_cron_jobs_pods_are_refused(site):
    quota(site, pods="0")
    site.apply(cron_job("@every 3s"))
    return site.finds(REPLICAS, "drift", "has not begun")


@breaks(REPLICAS, "warning", "still runs")
def test_a_cron_job_waits_for_its_last_run(site):
    site.apply(cron_job("@every 2s", concurrencyPolicy="Forbid"))
    return site.finds(REPLICAS, "warning")


@spares(REPLICAS)
def test_what_runs_and_what_is_meant_not_to(site):
    needy = container(env=[variable("mode", "absent")])
    held = workload(name="held", pods=template("held", container(image="missing:1")), progressDeadlineSeconds=1)
    held["metadata"]["annotations"] = {"inforce.dev/release": "{}"}
    site.run(
        *(workload(kind, kind.lower()) for kind in ("Deployment", "StatefulSet", "DaemonSet")),
        workload(name="off", pods=template("off", needy), replicas=0),
        workload("DaemonSet", "nowhere", template("nowhere", needy, nodeSelector={"kubernetes.io/os": "windows"})),
        cron_job("@every 1s", needy, suspend=True),
        cron_job("0 0 1 1 *", name="yearly"),
        autoscaler("off", "off"),
        autoscaler("blue-green", "held-DisableByRollout"),
        service("off", "off"),
        held,
    )
    return site.check()


@breaks(AUTOSCALER, "drift", "Deployment/wbe does not exist")
def test_an_autoscalers_target_is_missing(site):
    site.apply(autoscaler(target="wbe"))
    return site.finds(AUTOSCALER, "drift", cured=True)


@breaks(AUTOSCALER, "drift", "container log of Deployment/web has none")
def test_a_container_lacks_the_request(site):
    site.run(web(container(), container("log", resources={})))
    site.apply(autoscaler())
    site.kubectl("wait", "hpa/web", "--for=condition=ScalingActive=False")
    return site.finds(AUTOSCALER, "drift", cured=True)


@breaks(AUTOSCALER, "drift", "has the same target")
def test_two_autoscalers_have_one_target(site):
    site.run(web(), autoscaler())
    site.apply(autoscaler("again"))
    outcome = site.finds(AUTOSCALER, "drift", cured=True)
    assert site.kubectl("get", "hpa", "-o", "name").split("/")[1:] == ["web\n"]
    return outcome


@breaks(AUTOSCALER, "drift", "unable to get external metric")
def test_no_server_has_its_metric(site):
    metric = {"metric": {"name": "queue"}, "target": {"type": "Value", "value": "5"}}
    site.run(web())
    site.apply(autoscaler(metrics=[{"type": "External", "external": metric}]))
    return site.finds(AUTOSCALER, "drift")


@spares(AUTOSCALER)
def test_it_divides_only_by_the_container_that_it_names(site):
    metric = {"name": "cpu", "container": "app", "target": {"type": "Utilization", "averageUtilization": 50}}
    pods = web(container(), container("log", resources={}), pod={"initContainers": [container("init", resources={})]})
    return site.run(pods, autoscaler(metrics=[{"type": "ContainerResource", "containerResource": metric}]))


def on_nodes(*names, **more):
    term = {"matchExpressions": [{"key": HOST, "operator": "In", "values": names}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    return {"affinity": {"nodeAffinity": required}, **more}


def spread_over(key, **more):
    constraint = {
        "maxSkew": 1,
        "topologyKey": key,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "web"}},
    }
    return [constraint | more]


@breaks(IMAGE, "drift", "shop:1 runs as sha256:", deployment="Deployment", stateful="StatefulSet", daemon="DaemonSet")
def test_a_node_has_another_build_of_the_tag(site, way):
    site.plane.builds["a-2", "shop:1"] = "pushed again"
    site.apply(web(kind=way, pod=on_nodes("a-1", "a-2", topologySpreadConstraints=spread_over(HOST))))
    return site.finds(IMAGE, "drift", cured=True)


@breaks(IMAGE, "warning", "two names of one build")
def test_the_digests_differ_and_the_sizes_do_not(site):
    site.plane.builds["a-2", "even:1"] = "only the index"
    for node, build in (("a-1", ""), ("a-2", "only the index")):
        images = [{"names": [image_id("even:1", build)], "sizeBytes": 5_000_000}]
        site.plane.api.merge(f"/api/v1/nodes/{node}/status", {"status": {"images": images}})
    site.run(web(container(image="even:1"), kind="DaemonSet"))
    return site.finds(IMAGE, "warning")


@spares(IMAGE)
def test_builds_differ_by_architecture_or_only_by_name(site):
    site.plane.builds |= {("b-2", "shop:1"): "arm", ("a-2", "shop:1"): "the same, by its index"}
    names = [image_id("shop:1"), image_id("shop:1", "the same, by its index"), "shop:1"]
    site.plane.api.merge("/api/v1/nodes/a-2/status", {"status": {"images": [{"names": names}]}})
    return site.run(web(kind="DaemonSet"))


@breaks(
    SELECTOR,
    "warning",
    "no pod and no workload's template has app=wbe",
    service=service(app="wbe"),
    budget=budget(app="wbe"),
    policy=manifest(
        "networking.k8s.io/v1", "NetworkPolicy", "web", spec={"podSelector": {"matchLabels": {"app": "wbe"}}}
    ),
)
def test_a_selector_is_mistyped(site, way):
    site.run(web(), way)
    return site.finds(SELECTOR, "warning")


@breaks(SELECTOR, "drift", "port named http/TCP", name={"name": "web"}, protocol={"name": "http", "protocol": "UDP"})
def test_a_named_port_is_on_no_pod(site, way):
    site.run(web(container(ports=[{"containerPort": 80} | way])))
    site.apply(service(target="http"))
    return site.finds(SELECTOR, "drift")


@breaks(SELECTOR, "drift", "two budgets")
def test_two_budgets_block_an_eviction(site):
    site.run(web(), budget())
    site.apply(budget("again"))
    pod = site.pods()[0]["metadata"]["name"]
    with pytest.raises(ApiError, match="more than one PodDisruptionBudget"):
        site.plane.api.create(
            f"/api/v1/namespaces/{site.name}/pods/{pod}/eviction", manifest("policy/v1", "Eviction", pod)
        )
    return site.finds(SELECTOR, "drift", cured=True)


@spares(SELECTOR)
def test_selectors_that_hold(site):
    sidecar = container("proxy", restartPolicy="Always", ports=[{"name": "http", "containerPort": 80}])
    return site.run(
        web(pod={"initContainers": [sidecar]}),
        workload(name="off", replicas=0),
        cron_job("0 0 1 1 *"),
        service(target="http"),
        service("by-number", target=8080),
        service("off", "off"),
        service("by-hand", selector=None),
        budget(),
        budget("off", "off"),
        budget("off-too", "off"),
        manifest("networking.k8s.io/v1", "NetworkPolicy", "deny", spec={"podSelector": {}}),
        manifest(
            "networking.k8s.io/v1", "NetworkPolicy", "report", spec={"podSelector": {"matchLabels": {"app": "report"}}}
        ),
    )


@pytest.fixture
def racks(site):
    """Puts nodes into racks of this test's own, and gives their label."""
    key = f"rack.example/{site.name}"

    def place(**racks):
        for node, rack in racks.items():
            site.plane.api.merge(f"/api/v1/nodes/{node.replace('_', '-')}", {"metadata": {"labels": {key: rack}}})
        return key

    return place


@breaks(SPREAD, "warning", "=one has 2 of its pods and rack.example/")
def test_a_new_domain_comes(site, racks):
    site.run(web(pod={"topologySpreadConstraints": spread_over(racks(a_1="one"))}))
    racks(b_1="two")
    return site.finds(SPREAD, "warning", cured=True)


@breaks(SPREAD, "warning", "two has 0")
def test_no_pod_is_deleted_for_a_domain_that_would_not_take_it(site, racks):
    site.run(web(pod={"topologySpreadConstraints": spread_over(racks(a_1="one"))}))
    add_node(site.plane, site.name, {racks(): "two"})
    site.kubectl("cordon", site.name)
    outcome = site.finds(SPREAD, "warning")
    site.kubectl("delete", "node", site.name)
    assert "delete" not in findings_of(outcome, SPREAD)[0]["fix"]
    return outcome


@breaks(SPREAD, "warning", "maxSkew is 1")
def test_a_scale_down_empties_a_zone(site):
    site.run(web(replicas=4, pod={"topologySpreadConstraints": spread_over(ZONE)}))
    for pod in site.pods():
        if pod["spec"]["nodeName"].startswith("a"):
            site.kubectl("annotate", "pod", pod["metadata"]["name"], "controller.kubernetes.io/pod-deletion-cost=9")
    site.kubectl("scale", "deployment/web", "--replicas=2")
    return site.finds(SPREAD, "warning", cured=True)


def apart(key):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": "web"}}}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


@breaks(SPREAD, "warning", "must be apart from pod web-")
def test_two_nodes_come_to_share_a_rack(site, racks):
    pod = on_nodes("a-1", "a-2")
    pod["affinity"] |= apart(racks(a_1="one", a_2="two"))
    site.run(web(pod=pod))
    racks(a_2="one")
    return site.finds(SPREAD, "warning")


@spares(
    SPREAD,
    uneven_within_bounds={"topologySpreadConstraints": spread_over(ZONE)},
    kept_from_a_zone=on_nodes("a-1", "a-2", topologySpreadConstraints=spread_over(ZONE)),
    apart={"affinity": apart(HOST)},
)
def test_a_spread_that_holds(site, way):
    return site.run(web(replicas=3, pod=way))


@spares(SPREAD)
def test_a_tainted_domain_counts_only_if_the_constraint_says_so(site, racks):
    add_node(site.plane, site.name, {})
    site.kubectl("taint", "node", site.name, "reserved=yes:NoSchedule")
    key = racks(**{"a_1": "one", site.name: "two"})
    outcome = site.run(web(replicas=3, pod={"topologySpreadConstraints": spread_over(key, nodeTaintsPolicy="Honor")}))
    site.kubectl("delete", "node", site.name)
    return outcome
