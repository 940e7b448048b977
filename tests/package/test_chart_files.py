"""The chart as Helm renders it. tests/node/test_chart.py runs it."""

import base64
import json
import re
import shutil

import pytest
import yaml
from blackbox import execute, inforce
from package_scene import CHART

from lab import programs
from lab.control_plane import control_plane
from lab.support import PROJECT, run

POLICY = """\
version: 1
configId: many
retention:
  - {name: a, namespace: ci, resource: pipelineruns, minAgeHours: 1}
  - {name: b, namespaces: [ci, batch], resource: jobs.batch, minAgeHours: 1}
  - {name: c, namespaceSelector: team=a, resource: workflows.argoproj.io, minAgeHours: 1}
  - {name: d, namespace: "42", resource: taskruns.tekton.dev, minAgeHours: 1}
  - {name: e, namespace: ci, resource: pods, minAgeHours: 1}
  - {name: f, namespace: ci, resource: scans.example.com, minAgeHours: 1, finished: {condition: Done}}
"""


@pytest.fixture
def everything(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    switches = "controller.enabled=true,retention.enabled=true,agent.repair=true,agent.kubeletConfig=/k"
    switches += ",agent.kubeletConfigDir=/k.d,monitor.enabled=true,monitoring.dashboard.enabled=true"
    switches += ",agent.networkPolicy.enabled=true,agent.networkPolicy.evidenceFrom[0].ipBlock.cidr=10.0.0.0/28"
    switches += ",image.repository=registry:5000/inforce,agent.grace=1m30s"
    return ["--set", switches, "--set-file", f"retention.policy={tmp_path}/policy.yaml"]


def render(*flags):
    return run([programs.helm(), "template", "inforce", CHART, "-n", "home", "--kube-version", "1.34.3", *flags])


def objects_in(text):
    return list(filter(None, yaml.safe_load_all(text)))


def rights_in(objects):
    return {
        (
            role["metadata"].get("namespace"),
            *rule.get("apiGroups", [""]),
            *rule.get("resources", []),
            *rule.get("nonResourceURLs", []),
            *rule.get("resourceNames", []),
            verb,
        )
        for role in objects
        for rule in role.get("rules", [])
        for verb in rule["verbs"]
    }


@pytest.mark.parametrize(
    ("part", "command"),
    [("agent", "agent"), ("controller", "controller"), ("uninstall", "rollout uninstall"), ("retention", "gc run")],
)
def test_each_part_has_just_the_rights_that_its_command_needs(everything, tmp_path, part, command):
    own = [one for one in objects_in(render(*everything)) if one["metadata"]["name"] == f"inforce-{part}"]
    needed = inforce("rbac", *command.split(), "-n", "home", "--policy", tmp_path / "policy.yaml", "-o", "json")
    records = {("home", "", "configmaps", "inforce-retention-records", verb) for verb in ("get", "patch")}
    assert rights_in(own) == rights_in(needed.report["items"]) | (records if part == "retention" else set())


def rights_of(part, *flags):
    return rights_in(one for one in objects_in(render(*flags)) if one["metadata"]["name"] == f"inforce-{part}")


@pytest.mark.parametrize("evidence", ["agent", "direct", "kubelet"])
def test_the_monitor_only_reads_but_for_its_reports(evidence):
    own = rights_of("monitor", "--set", f"monitor.enabled=true,monitor.evidence={evidence}")
    needed = inforce("rbac", "monitor", "--evidence", evidence, "--agent-namespace", "home", "-o", "json")
    its_role = (None, "rbac.authorization.k8s.io", "clusterroles", "inforce-monitor", "get")
    assert own == rights_in(needed.report["items"]) | {its_role}
    written = {right[2] for right in own if right[-1] not in ("get", "list")}
    assert written == {"events", "policyreports", "clusterpolicyreports"}
    assert any(right[2] == "nodes/proxy" for right in own) == (evidence == "kubelet")


@pytest.mark.parametrize(
    ("controllers", "resources"), [("retention", "jobs.batch"), ("rollout,retention", "pods,pipelineruns.tekton.dev")]
)
def test_the_controller_may_delete_just_what_its_values_name(controllers, resources):
    values = f"controller.enabled=true,controller.controllers={{{controllers}}}"
    values += f",controller.retentionResources={{{resources}}}"
    needed = inforce("rbac", "controller", "--controllers", controllers, "--resource", resources, "-nhome", "-ojson")
    assert rights_of("controller", "--set", values) == rights_in(needed.report["items"])
    kinds = {one["kind"] for one in objects_in(render("--set", values))}
    assert ("Service" in kinds) == ("Job" in kinds) == ("rollout" in controllers)


def test_the_dashboard_asks_for_metrics_that_exist(tmp_path):
    (held,) = objects_in(render("--set", "agent.enabled=false,monitoring.dashboard.enabled=true"))
    queries = [panel["targets"][0]["expr"] for panel in json.loads(held["data"]["inforce.json"])["panels"]]
    rules = [{"record": f"panel{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "a", "rules": rules}]}))
    run([programs.promtool(), "check", "rules", tmp_path / "rules.json"])
    assert queries and unknown_metrics(" ".join(queries)) == []


def unknown_metrics(text):
    source = "".join(path.read_text() for path in (PROJECT / "src").rglob("*.cpp"))
    return [name for name in re.findall(r"inforce_\w+", text) if f'"{name}"' not in source]


def test_each_part_is_optional():
    assert {one["metadata"]["name"] for one in objects_in(render())} == {"inforce-agent"}
    assert objects_in(render("--set", "agent.enabled=false")) == []
    cleaning = objects_in(render("--set", "agent.enabled=false,controller.cleanUp=true"))
    assert {one["metadata"]["annotations"]["helm.sh/hook"] for one in cleaning} == {"post-upgrade,post-delete"}
    assert inforce("--version").stdout.split()[1] == yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]


@pytest.mark.parametrize(("request_", "limit"), [("64Mi", "256Mi"), ("0.5Gi", "0.5Gi"), ("300M", "300M")])
def test_every_container_has_a_memory_limit_that_is_not_below_its_request(everything, request_, limit):
    text = render(*everything, "--set", f"controller.resources.requests.memory={request_}")
    every = [json.loads(found) for found in re.findall(r"resources: (\{.*)", text)]
    assert len(every) == 5
    assert all("memory" in one["requests"] and "memory" in one["limits"] for one in every)
    assert {"requests": {"cpu": "20m", "memory": request_}, "limits": {"memory": limit}} in every


def test_a_policy_saved_as_utf16_reaches_the_cron_job_whole(everything, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY, "utf-16")
    (held,) = (one["binaryData"] for one in objects_in(render(*everything)) if "binaryData" in one)
    assert base64.b64decode(held["policy.yaml"]).decode("utf-16") == POLICY


def with_rule(fields):
    return f"retention: {{enabled: true, policy: 'retention: [{{name: a, {fields}}}]'}}"


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ("agent: {repairs: true}", "repairs"),
        ("agent: {repair: 'no'}", "agent.repair"),
        ("agent: {grace: banana}", "agent.grace"),
        ("agent: {ignore: [{check: limits/cpu-limit}]}", "reason"),
        ("agent: {networkPolicy: {enabled: true}}", "evidenceFrom is empty"),
        ("{agent: {enabled: false}, monitor: {enabled: true}}", "monitor.evidence"),
        ("controller: {enabled: true, controllers: [retention]}", "retentionResources is empty"),
        ("controller: {retentionResources: [jobs]}", "retentionResources"),
        ("image: {tag: 1.10}", "image.tag"),
        ("image: {repository: 'registry:5000/inforce:1'}", "image.repository"),
        ("image: {pullSecrets: [registry]}", "image.pullSecrets"),
        ("retention: {enabled: true}", "needs a policy"),
        (with_rule("namesapce: ci, resource: jobs"), "exactly one of namespace"),
        (with_rule("namespaces: [], resource: jobs"), "exactly one of namespace"),
        (with_rule("namespace: ci, resource: Job"), "plural"),
        (with_rule("namespace: ci, resource: jobs.v1.batch"), "plural"),
        (with_rule("namespace: ci"), "plural"),
    ],
)
def test_a_wrong_value_is_refused_by_name(tmp_path, values, named):
    (tmp_path / "values.yaml").write_text(values)
    result = execute([programs.helm(), "template", CHART, "--kube-version", "1.34.3", "-f", tmp_path / "values.yaml"])
    assert result.code != 0
    assert named in result.stderr


@pytest.mark.parametrize("version", ["1.22.4", "1.34.3"])
def test_the_api_server_takes_all_of_it(everything, version):
    run([programs.helm(), "lint", "--strict", CHART, "--kube-version", version, *everything])
    with control_plane(version) as plane:
        for namespace in ("home", "ci", "batch", "42"):
            plane.ensure_namespace(namespace)
        assert "daemonset.apps/inforce-agent created" in plane.kubectl(
            "create", "-f", "-", stdin=render(*everything).encode()
        )


@pytest.mark.parametrize("synced", [1, 0])
def test_promtool_takes_the_alerts_and_they_fire(tmp_path, synced):
    (rules,) = (
        one for one in objects_in(render("--set", "monitoring.enabled=true")) if one["kind"] == "PrometheusRule"
    )
    (tmp_path / "rules.json").write_text(json.dumps(rules["spec"]))
    drift = 'inforce_agent_findings{{node="{}",check="limits/cpu-limit",verdict="drift"}}'
    series = {
        drift.format("a"): 2,
        drift.format("b"): 2,
        'inforce_agent_synced{node="a"}': 1,
        'inforce_agent_synced{node="b"}': 0,
    }
    for pod, leads in (("a", 1), ("b", 0)):
        series[f'inforce_controller_leader{{pod="{pod}"}}'] = leads
        series[f'inforce_controller_caches_synced{{pod="{pod}"}}'] = synced if leads else 0
    series["inforce_monitor_current"] = synced
    series['inforce_monitor_findings{check="limits/cpu-limit",verdict="drift"}'] = 1 - synced
    series['inforce_controller_unreadable_objects{kind="Deployment"}'] = 1 - synced
    firing = [
        {"labels": f'{{alertname="{name}",node="{node}"}}', "value": 1}
        for name, node in (("InforceLimitsDrift", "a"), ("InforceAgentBlind", "b"))
    ]
    if not synced:
        firing += [
            {"labels": f'{{alertname="{name}"}}', "value": 1}
            for name in ("InforceWatchStuck", "InforceObjectUnreadable", "InforceMonitorBlind", "InforceDrift")
        ]
    test = {
        "input_series": [{"series": name, "values": f"{value}+0x20"} for name, value in series.items()],
        "interval": "1m",
        "promql_expr_test": [
            {
                "expr": 'sum by (alertname, node) (ALERTS{alertstate="firing"})',
                "eval_time": "18m",
                "exp_samples": firing,
            }
        ],
    }
    (tmp_path / "test.json").write_text(json.dumps({"rule_files": ["rules.json"], "tests": [test]}))
    run([programs.promtool(), "check", "rules", tmp_path / "rules.json"])
    run([programs.promtool(), "test", "rules", tmp_path / "test.json"])
    assert unknown_metrics(json.dumps(rules)) == []


@pytest.mark.parametrize(("values", "port"), [("", 9443), (",controller.webhookPort=10250", 10250)])
def test_the_controller_listens_where_its_service_leads(values, port):
    rendered = objects_in(render("--set", f"controller.enabled=true,controller.onFailure=abort{values}"))
    by_kind = {one["kind"]: one["spec"] for one in rendered if one["kind"] in ("Service", "Deployment")}
    (container,) = by_kind["Deployment"]["template"]["spec"]["containers"]
    assert {"name": by_kind["Service"]["ports"][0]["targetPort"], "containerPort": port} in container["ports"]
    assert {f"--listen=:{port}", "--on-failure=abort", "--rollback-window=0"} <= set(container["args"])


def test_the_controller_takes_the_proxies_and_servers_of_its_values(tmp_path):
    server = {"url": "https://prometheus:9090", "namespaces": "team in (a,b)", "secret": "reader", "tokenKey": "token"}
    values = {"enabled": True, "analysis": "web", "proxies": {"traefik": "service/edge/traefik:web"}}
    values["prometheus"] = {"default": server, "open": {"url": "http://other", "namespaces": ""}}
    (tmp_path / "values.yaml").write_text(json.dumps({"controller": values}))
    (pod,) = (
        one["spec"]["template"]["spec"]
        for one in objects_in(render("-f", tmp_path / "values.yaml"))
        if one["kind"] == "Deployment"
    )
    (container,), (volume,) = pod["containers"], pod["volumes"]
    (mount,) = container["volumeMounts"]
    assert (mount["name"], volume["secret"]) == (volume["name"], {"secretName": "reader"})
    arguments = [argument.replace(mount["mountPath"], str(tmp_path)) for argument in container["args"]]
    inforce(*arguments).assert_error("--prometheus-token-file", f"{tmp_path}/token")
    (tmp_path / "token").write_text("t")
    inforce(*arguments).assert_error("kubeconfig")


def test_the_new_parts_work_with_the_values_of_the_released_chart(tmp_path):
    """As after --reuse-values, where the chart's own defaults are absent."""
    chart = shutil.copytree(CHART, tmp_path / "chart")
    values = yaml.safe_load((chart / "values.yaml").read_text())
    del (
        values["monitor"],
        values["agent"]["evidence"],
        values["agent"]["networkPolicy"],
        values["monitoring"]["dashboard"],
    )
    (chart / "values.yaml").write_text(json.dumps(values))
    switches = ["--set", "monitor.enabled=true,monitoring.dashboard.enabled=true", "-n", "home"]
    reused = run([programs.helm(), "template", "inforce", chart, "--kube-version", "1.34.3", *switches])
    assert objects_in(reused) == objects_in(render(*switches))
