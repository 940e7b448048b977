"""inforce monitor on a real API server, with a real agent on a copy of a node's tree."""

import contextlib
import json

import pytest
from blackbox import inforce
from limits_scene import CopiedNode, agent_of, user_with_rights_to

from lab import pods, policy_reports, programs
from lab.control_plane import control_plane
from lab.daemon import Daemon
from lab.replay import replayed_kubelets
from lab.support import run

pytestmark = pytest.mark.threaded

DRIFT = 'inforce_monitor_findings{check="limits/memory-limit",verdict="drift"}'


@pytest.fixture(scope="module")
def kubelets():
    with control_plane("1.34.3") as plane, replayed_kubelets(plane) as started:
        policy_reports.define(plane)
        yield started


@contextlib.contextmanager
def monitoring(plane, *flags, **options):
    monitor = Daemon(plane, "monitor", "--interval=1s", "--settle=0", *flags, **options).start()
    try:
        yield monitor
    finally:
        print(monitor.log())
        assert monitor.terminate() == 0


def wait(node, what, probe):
    return node.plane.workspace.wait_for(what, probe, seconds=90)


def wait_for_passes(node, monitor, count=2):
    before = monitor.metric("inforce_monitor_passes_total")
    wait(node, "more passes", lambda: monitor.metric("inforce_monitor_passes_total") >= before + count)


def results(node):
    return [one["result"] for one in policy_reports.results_in(node.plane, node.name) if one["category"] == "limits"]


def test_it_tells_once_of_a_finding_and_of_its_end(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path)
    flags = ["-A", "--evidence=agent", "--agent-namespace", f"{name}-agents"]
    user = user_with_rights_to(node.plane, name, "monitor", *flags)
    with agent_of(node):
        with monitoring(node.plane, *flags, kubeconfig=user) as monitor:
            wait(node, "the Events", lambda: len(node.events("FindingBegan")) == 5)
            assert (monitor.metric(DRIFT), results(node)) == (2, ["fail"] * 5)
            assert "FindingBegan" in node.plane.kubectl("describe", "pod", "web", "-n", name)
            page = monitor.page("/metrics")
            run([programs.promtool(), "check", "metrics"], page.encode())
            assert "web" not in page.replace("webhook", "") and 'status="failed"' not in page
            wait_for_passes(node, monitor)
            writes = monitor.metric("inforce_monitor_writes_total")
            wait_for_passes(node, monitor, 3)
            assert monitor.metric("inforce_monitor_writes_total") == writes
        assert results(node) == ["error"] * 5

        with monitoring(node.plane, *flags, kubeconfig=user) as monitor:
            wait(node, "current results", lambda: results(node) == ["fail"] * 5)
            node.repair("--confirm")
            wait(node, "their end", lambda: len(node.events("FindingEnded")) == 5)
            assert (monitor.metric(DRIFT), results(node), len(node.events("FindingBegan"))) == (0, [], 5)
            assert monitor.metric('inforce_monitor_writes_total{kind="PolicyReport",result="error"}') == 0
            assert pods.events_of(node.plane, "default", "FindingEnded") == []


def test_a_finding_that_goes_out_of_sight_has_not_ended(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path)
    flags = ["limits", "-n", name, "--evidence=agent", "--agent-namespace", f"{name}-agents"]
    with agent_of(node) as agent, monitoring(node.plane, *flags) as monitor:
        wait(node, "the report", lambda: results(node) == ["fail"] * 5)
        node.plane.api.delete(f"{agent.pod}?gracePeriodSeconds=0")
        wait(node, "unknown", lambda: results(node) == ["error"])
        wait_for_passes(node, monitor)
        assert node.events("FindingEnded") == []


def test_no_result_is_served_while_passes_fail(kubelets, name, tmp_path, gateway):
    node = CopiedNode(kubelets, name, tmp_path)
    with monitoring(node.plane, "limits", "-n", name, kubeconfig=gateway.kubeconfig()) as monitor:
        wait(node, "the report", lambda: "fail" in results(node))
        gateway.intercept(lambda request: "/pods" in request.path and (request.reply(b"", 400) or True))
        wait(node, "stale results", lambda: set(results(node)) == {"error"})
        assert "inforce_monitor_findings" not in monitor.page("/metrics")
        assert (monitor.metric("inforce_monitor_current"), monitor.page("/readyz")) == (0, "not ok\n")
        assert "as last seen" in json.dumps(policy_reports.results_in(node.plane, name))
        gateway.intercept(lambda _: False)
        wait(node, "current results", lambda: "fail" in results(node) and monitor.metric(DRIFT) > 0)
        assert node.events("FindingEnded") == []


def test_an_event_that_could_not_be_written_comes_later(kubelets, name, tmp_path, gateway):
    node = CopiedNode(kubelets, name, tmp_path)
    gateway.intercept(lambda request: "/events" in request.path and (request.reply(b"", 500) or True))
    with monitoring(node.plane, "limits", "-n", name, kubeconfig=gateway.kubeconfig()) as monitor:
        wait(
            node,
            "the failures",
            lambda: monitor.metric('inforce_monitor_writes_total{kind="Event",result="error"}') >= 5,
        )
        gateway.intercept(lambda _: False)
        wait(node, "the Events", lambda: len(node.events("FindingBegan")) == 5)


def test_it_needs_no_policy_reports(clusters, name, tmp_path):
    node = CopiedNode(clusters("1.22.4"), name, tmp_path)
    with monitoring(node.plane, "-n", name) as monitor:
        wait(node, "the Events", lambda: node.events("FindingBegan"))
        assert "warning" not in monitor.log()


def test_a_mistake_in_its_flags_ends_it(plane):
    for flags, named in ((["nothing"], "no area is named"), (["--interval=0"], "--interval"), (["--ignore=no"], "no")):
        outcome = inforce("monitor", *flags, "--kubeconfig", plane.kubeconfig)
        assert outcome.code == 2 and named in outcome.stderr
