"""Canaries judged by a real Prometheus, which is reached over TLS and with a token."""

import time

import pytest
from rollout_scene import controller_under_its_role, running_controller

from lab.api import ApiError
from lab.https import https_server
from lab.traffic.cluster import proxy_flags
from lab.traffic.load import steady_load
from lab.traffic.manifests import http_route, rule, step
from lab.traffic.prometheus import Prometheus

THROTTLE = "200ms"
TOKEN = "a-secret-token"


@pytest.fixture(scope="module")
def prometheus(cluster):
    return Prometheus(cluster.plane)


@pytest.fixture(scope="module")
def flags(cluster, prometheus):
    """Prometheus itself takes no bearer token, so a gateway stands before it, as in most clusters that ask for one."""

    def respond(request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return request.reply(str(request.headers).encode(), 401)
        return request.reply(*prometheus.ask(request.command, request.path, request.body))

    plane = cluster.plane
    with https_server(plane.authority.server("IP:127.0.0.1"), respond) as port:
        wrong = plane.workspace.write("wrong-token", "another-secret")
        yield [
            *proxy_flags(cluster.proxy),
            *("--prometheus", f"https://127.0.0.1:{port}", "--prometheus-ca-file", plane.authority.certificate),
            *("--prometheus-token-file", plane.workspace.write("token", TOKEN + "\n")),
            *("--prometheus-namespaces", "default=!untrusted"),
            *(
                "--prometheus",
                f"locked=https://127.0.0.1:{port}",
                "--prometheus-ca-file",
                f"locked={plane.authority.certificate}",
            ),
            *("--prometheus-token-file", f"locked={wrong}", "--prometheus-namespaces", "locked="),
        ]


@pytest.fixture(scope="module")
def controller(cluster, flags):
    with controller_under_its_role(cluster.plane, *flags) as running:
        yield running


def errors(app):
    own = f'namespace="{app.name}", pod=~"<<pods>>"'
    return {
        "name": "errors",
        "compare": {"bad": f'http_requests_total{{{own}, code=~"5.."}}', "total": f"http_requests_total{{{own}}}"},
    }


def queue(app):
    return {
        "name": "queue",
        "threshold": {"query": f'queue_depth{{namespace="{app.name}", revision="<<revision>>"}}', "max": 100},
    }


def analysis_of(*metrics, **spec):
    spec = {"interval": "1s", "metrics": list(metrics)} | spec
    return {"apiVersion": "inforce.dev/v1alpha1", "kind": "Analysis", "metadata": {"name": "web"}, "spec": spec}


def release(app, *metrics, on_failure="abort", pause=None, **spec):
    app.serve(2)
    app.apply(analysis_of(*metrics, **spec))
    first = step(1, 30, pause={"duration": 0} if pause is None else pause)
    app.route(first, step("100%"), grace=0, annotations={"analysis": "web", "on-failure": on_failure})
    app.set_image("v2")


def set_errors(cluster, app, **rates):
    cluster.pods.error_rates |= {(app.name, image): rate for image, rate in rates.items()}


def load(app):
    return steady_load([app.proxy], app.host, 300, 120)


def counted(app):
    return sum(metric.get("canary", {}).get("total", 0) for metric in app.analysis().get("metrics", []))


def test_a_canary_with_ten_times_the_errors_aborts_itself(cluster, app):
    set_errors(cluster, app, v1=0.02, v2=0.2)
    release(app, errors(app), queue(app))
    with load(app):
        app.wait_for_reason("Aborted")
    assert "its analysis failed: errors:" in app.status()["message"]
    app.wait_for_split(v1=2)
    analysis = app.run("status", "web", "-o", "json").report["analysis"]
    assert analysis["verdict"] == "fail" and analysis["metrics"][0]["canary"]["bad"] > 20
    app.order("retry")
    app.wait("a fresh analysis", lambda: app.analysis().get("verdict") == "unknown")


def test_an_equal_one_passes_after_its_share_is_observed(cluster, app):
    set_errors(cluster, app, v1=0.05, v2=0.05)
    release(app, errors(app), queue(app), pause={})
    app.wait_for_phase("Progressing", "waits for its traffic to be observed")
    assert app.analysis()["metrics"][0]["requestsNeeded"] > 0
    refused = app.run("approve", "web")
    assert refused.code == 2 and "only --force" in refused.stderr
    with load(app):
        report = app.order("status", "--until-approval", "--timeout", "90s", "-o", "json").report
    assert (report["traffic"]["proof"], report["analysis"]["verdict"]) == ("observed", "pass")
    app.order("approve")
    app.wait_for_hand_back(v2=2)


def test_an_outage_that_hits_both_neither_aborts_nor_passes(cluster, app):
    set_errors(cluster, app, v1=0.6, v2=0.6)
    cluster.pods.queue_depths |= {(app.name, image): 500 for image in ("v1", "v2")}
    release(app, errors(app), queue(app))
    with load(app):
        app.wait("much evidence", lambda: counted(app) > 800)
        assert [metric["verdict"] for metric in app.analysis()["metrics"]] == ["unknown", "unknown"]
        assert app.analysis()["metrics"][0]["evidence"]["outage"]
        cluster.pods.queue_depths.clear()
        set_errors(cluster, app, v1=0.1, v2=0.1)
        app.wait_for_hand_back(v2=2)


def test_a_threshold_fails_and_the_release_is_held_unless_it_is_to_abort(cluster, app):
    cluster.pods.queue_depths[app.name, "v2"] = 500
    release(app, queue(app), on_failure="hold")
    app.wait_for_reason("AnalysisFailed")
    assert "500 is above 100" in app.status()["message"] and "Stalled" in app.conditions()
    assert (app.run("status", "web").code, app.check().code, app.split()) == (1, 1, {"v1": 1, "v2": 1})
    app.order("approve", "--force")
    app.wait_for_hand_back(v2=2)


def threshold(query):
    return {"name": "it", "threshold": {"query": query, "max": 1}}


NO_EVIDENCE = {
    "no data": ({}, "no_such_metric"),
    "NaN": ({}, "vector(0) / 0"),
    "parse error": ({}, "sum("),
    "HTTP 401": ({"prometheus": "locked"}, "vector(0)"),
    "has no --prometheus": ({"prometheus": "other"}, "vector(0)"),
    "does not let this namespace": ({}, "vector(0)"),
}


@pytest.mark.slow
def test_no_evidence_never_passes_and_never_aborts(cluster, new_app, controller):
    apps = {cause: new_app(controller) for cause in NO_EVIDENCE}
    cluster.plane.kubectl("label", "namespace", apps["does not let this namespace"].name, "untrusted=true")
    for cause, (spec, query) in NO_EVIDENCE.items():
        release(apps[cause], threshold(query), timeout="5s", **spec)
    for cause, app in apps.items():
        app.wait_for_phase("Progressing", cause)
        assert (app.analysis()["verdict"], app.status()["currentStepIndex"]) == ("unknown", 1)
        assert not app.status()["inforce"]["aborted"] and "secret" not in str(app.status()) + controller.log()
    assert apps["parse error"].check().code == 3
    app = apps["no data"]
    app.wait_for_reason("AnalysisOverdue")
    assert app.check().code == 3


@pytest.mark.slow
def test_a_stretch_that_prometheus_refuses_is_passed_over(app):
    # Up to then, two series stand on one side of a join.
    until = int(time.time()) + 30  # a busy machine may take half of that to begin the analysis
    twice = f'(label_replace(vector(0), "a", "1", "", "") or (vector(0) and on() vector(time()) < {until}))'
    release(app, threshold(f"vector(0) + on() {twice}"))
    app.wait_for_phase("Progressing", "HTTP 422")
    app.wait_for_hand_back(v2=2)


def test_a_release_whose_steps_leave_nothing_to_compare_does_not_pass(app):
    app.serve(2)
    app.apply(analysis_of(errors(app)))
    steps = [step("100%", weight, pause={"duration": 0}) for weight in (0, 100)]
    app.route(*steps, grace=0, is_blue_green=True, annotations={"analysis": "web"})
    app.set_image("v2")
    app.wait_for_phase("Progressing", "step 1 of 2 (100%) waits for its analysis: errors: no step of this Rollout")


@pytest.mark.slow
def test_requests_that_bypass_the_route_keep_the_pause_from_beginning(app):
    release(app, errors(app))
    app.apply(http_route(f"inner.{app.host}", rule(), name="inner"))
    with steady_load([app.proxy], app.host, 50), steady_load([app.proxy], f"inner.{app.host}", 250):
        app.wait_for_phase("Progressing", "does not fit 30%")
        (finding,) = app.traffic_findings()
    assert finding["verdict"] == "drift" and app.status()["currentStepState"] == "StepUpgrade"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"prometheus": "http://10.0.0.1"}, "never an address"),
        ({"intervall": "1s"}, "intervall"),
        ({"metrics": [{"name": "a", "compare": {"bad": "a", "total": "b"}}]}, "both sides would be the same"),
    ],
)
def test_a_wrong_analysis_is_refused_when_it_is_applied(app, spec, cause):
    with pytest.raises(ApiError, match=cause):
        app.api.create(f"/apis/inforce.dev/v1alpha1/namespaces/{app.name}/analyses", analysis_of(queue(app), **spec))


@pytest.mark.slow
def test_neither_a_restart_nor_an_outage_of_prometheus_loses_evidence(cluster, app, prometheus, flags):
    """The last of this file, as it ends the controller."""
    release(app, errors(app), pause={})
    app.wait("the first reading", lambda: "0 of 0 requests" in app.analysis().get("message", ""))
    canaries = app.sample(300)["v2"]
    app.wait("the first requests", lambda: counted(app) == canaries)
    prometheus.stop()
    app.wait("the outage", lambda: "503" in app.analysis().get("trouble", ""))
    app.controller.kill()
    prometheus.start()
    canaries += app.sample(300)["v2"]
    time.sleep(3)
    with running_controller(cluster.plane, *flags) as app.controller:
        app.wait("every request", lambda: counted(app) == canaries)
