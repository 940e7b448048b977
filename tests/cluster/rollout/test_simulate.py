"""rollout simulate, which needs no cluster."""

import json
import shutil

import pytest
from blackbox import inforce

from lab import canary
from lab.support import PROJECT
from lab.traffic.manifests import routed_rollout, step

EXAMPLE = PROJECT / "examples/canary"


def splits(outcome):
    (rollout,) = outcome.report["rollouts"]
    return [[(one["replicas"], one["canary"], one["stable"]) for one in step["splits"]] for step in rollout["steps"]]


def simulate(*manifests):
    text = "\n---\n".join(map(json.dumps, manifests))
    return inforce("rollout", "simulate", "-f", "-", "--replicas=8,28", "-o", "json", stdin=text)


def test_it_covers_the_autoscalers_range():
    first, half, last = splits(inforce("rollout", "simulate", "-f", EXAMPLE, "-o", "json"))
    assert first == [(size, 1, size - 1) for size in range(8, 29)]
    assert (half[1], half[-1], last[-1]) == ((9, 5, 4), (28, 14, 14), (28, 28, 0))


def test_it_goes_through_the_given_sizes():
    arguments = ["rollout", "simulate", "-f", EXAMPLE, "--replicas", "8,0,28,1,28"]
    assert splits(inforce(*arguments, "-o", "json"))[0] == [(8, 1, 7), (0, 0, 0), (28, 1, 27), (1, 1, 1), (28, 1, 27)]
    assert "  28        1 + 27        14 + 14       28 + 0\n" in inforce(*arguments).stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("rollout", "      steps:", "    steps:", "rollout.yaml:13: steps: unknown field"),
        ("rollout", "\n  strategy:", "\nstrategy:", "check its spelling and its indentation"),
        (
            "rollout",
            "50%",
            "150%",
            "rollout.yaml:15: replicas: must be a number from 1, or from 1% to 100%, and is 150%",
        ),
        ("rollout", "50%", "${STEP}", 'rollout.yaml:15: replicas: "${STEP}" holds a placeholder'),
        ("rollout", "50%", "0.5", "rollout.yaml:15: replicas: expected a whole number or percentage"),
        ("rollout", "kind: Deployment", "kind: CloneSet", "rollout.yaml:8: kind: inforce does not carry out"),
        ("deployment", "  name: web", "  name: other", 'rollout.yaml:9: name: these files hold no Deployment "web"'),
        ("deployment", "maxSurge: 6", "maxSurge: ${SURGE}", "deployment.yaml:12: maxSurge"),
        ("deployment", "\n  strategy:", "\nstrategy:", "deployment.yaml:"),
        ("deployment", "maxSurge: 6", "maxSurge: 0", "may not be 0 when maxSurge is 0"),
        ("autoscaler", "kind: Deployment", "kind: DEPLOYMENT", "autoscaler.yaml:8: kind"),
        ("autoscaler", "28", "${MAX}", "autoscaler.yaml:11: maxReplicas"),
    ],
)
def test_a_bad_manifest_is_named_with_its_place_and_cause(tmp_path, file, old, new, message):
    path = shutil.copytree(EXAMPLE, tmp_path / "app") / f"{file}.yaml"
    path.write_text(path.read_text().replace(old, new))
    inforce("rollout", "simulate", "-f", path.parent).assert_error(message)


@pytest.mark.parametrize(
    ("workload", "extra", "first", "last"),
    [
        (canary.deployment(), True, (28, 1, 28), (28, 28, 28)),
        (canary.stateful_set(), False, (28, 1, 27), (28, 28, 0)),
        (canary.daemon_set("all"), True, (28, 1, 27), (28, 28, 0)),
    ],
)
def test_each_style(workload, extra, first, last):
    rollout = canary.rollout(kind=workload["kind"], enableExtraWorkloadForCanary=extra)
    outcome = simulate(rollout, workload)
    assert [splits(outcome)[step][-1] for step in (0, -1)] == [first, last]
    assert outcome.report["rollouts"][0]["workload"] == {"kind": workload["kind"], "name": "web"}


def test_v1alpha1_has_an_extra_workload_by_default():
    spec = {"objectRef": {"workloadRef": canary.rollout()["spec"]["workloadRef"]}}
    spec["strategy"] = {"canary": {"steps": [{"weight": 25}]}}
    outcome = simulate(
        canary.rollout() | {"apiVersion": "rollouts.kruise.io/v1alpha1", "spec": spec}, canary.deployment()
    )
    assert splits(outcome) == [[(8, 2, 8), (28, 7, 28)]] and "no router" in outcome.report["rollouts"][0]["notes"][0]


def test_it_shows_traffic_beside_pods_and_warns_of_an_overload():
    steps = [step(1, 10), step(2, 50), step("75%", 20), step("100%")]
    (rollout,) = simulate(routed_rollout("gateway", *steps), canary.deployment()).report["rollouts"]
    assert [one.get("traffic") for one in rollout["steps"]] == [10, 50, 20, None]
    assert rollout["steps"][0]["splits"][0] == {
        "replicas": 8,
        "canary": 1,
        "stable": 7,
        "canaryLoad": 80,
        "stableLoad": 103,
    }
    assert [warning.partition(") ")[2] for warning in rollout["warnings"]] == [
        "overloads the canaries: at 28 replicas each gets 2.8 times its usual requests",
        "overloads the canaries: at 28 replicas each gets 7.0 times its usual requests",
        "overloads the stable pods: at 8 replicas each gets 3.2 times its usual requests",
    ]
    assert "preStop" in rollout["notes"][0]


def routed(first=None, router="ingress", **routing):
    rollout = routed_rollout(router, first or step(1, 10))
    rollout["spec"]["strategy"]["canary"]["trafficRoutings"][0] |= routing
    return rollout


def header(name):
    return {"headers": [{"name": name, "value": "b"}]}


@pytest.mark.parametrize(
    ("rollout", "message"),
    [
        (routed(step(1, matches=[{"path": {"value": "/a"}}])), "path: inforce does not carry out this on an nginx"),
        (routed(step(1, matches=[header("a"), header("b")])), "only one header and one cookie"),
        (routed(step(1, 10, requestHeaderModifier={"remove": ["a"]})), "requestHeaderModifier on an nginx Ingress"),
        (routed(step(1, matches=[header("a\nb")]), "gateway"), "must be one line"),
        (routed(step(1, matches=[header("a b")]), "gateway"), "which HTTP does not take"),
        (routed(step(1, matches=[{"headers": [{"name": "a", "value": "a@b"}]}])), "which ingress-nginx does not take"),
        (routed(step(1, matches=[{"path": {"value": "/a//b"}}]), "gateway"), "have no empty part"),
        (routed(step("100%", 50)), "100% leaves no stable pod"),
        (routed(step(1, 0)), "must be from 1% to 100%"),
        (routed(ingress={"name": "web", "classType": "mse"}), 'for the class "mse"'),
        (routed(customNetworkRefs=[{"kind": "VirtualService"}]), "Istio or Lua"),
        (routed(service="../web"), "service: must be an object's name"),
        (canary.rollout(trafficRoutingRef="shared"), "a shared TrafficRouting"),
        (routed_rollout("gateway", step(1, 0), is_blue_green=True, kind="StatefulSet"), "blue-green releases of a"),
    ],
)
def test_what_a_router_cannot_do_is_refused_by_name(rollout, message):
    simulate(rollout, canary.deployment()).assert_error(message)


def test_every_spelling_gives_the_same_result(tmp_path):
    text = "---\n".join(path.read_text() for path in sorted(EXAMPLE.iterdir()))
    text = text.replace(": 28", ': "28"').replace("50%", '"50%"  # half').replace(": false", ': "false"')
    (tmp_path / "all.yaml").write_text(text.replace("\n", "\r\n"), encoding="utf-16")
    assert (
        inforce("rollout", "simulate", "-f", tmp_path).stdout
        == inforce("rollout", "simulate", "-f", EXAMPLE).stdout
        != ""
    )


def test_watch_is_a_switch_here_though_it_takes_a_value_in_the_audit():
    inforce("rollout", "status", "web", "--watch").assert_error("kubeconfig")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--proxies traefik", "expected CLASS=TARGET"),
        ("--proxies traefik=10.0.0.1", "or URLs that start with http://"),
        ("--proxies a=service/edge/traefik", "expected service/NAMESPACE/NAME:PORT"),
        ("--prometheus https://user:secret@host", "may hold no credentials"),
        ("--prometheus http://host --prometheus-token-file /dev/null", "only to an https URL"),
        ("--prometheus https://host --prometheus-token-file /dev/null", "say with --prometheus-namespaces who"),
        ("--prometheus https://host --prometheus-namespaces team=a", 'none of the name "team"'),
    ],
)
def test_the_controller_refuses_an_address_that_it_could_not_use_safely(flags, message):
    outcome = inforce("controller", *flags.split())
    outcome.assert_error(message)
    assert "secret" not in outcome.stderr
