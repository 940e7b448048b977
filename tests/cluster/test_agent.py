"""inforce agent through a real API server, on copies of the real nodes' trees."""

import contextlib
import time

import pytest
from blackbox import inforce
from limits_scene import CopiedNode

from lab.daemon import Daemon
from lab.relay import Relay

pytestmark = pytest.mark.threaded

DRIFT = 'inforce_agent_findings{check="limits/memory-limit",verdict="drift"}'
PENDING = DRIFT.replace("drift", "pending")


@contextlib.contextmanager
def agent_on(node, *flags, grace="1s", interval="1s", **options):
    times = [f"--grace={grace}", f"--interval={interval}"]
    agent = Daemon(node.plane, "agent", *node.flags, *times, *flags, **options).start()
    agent.wait = lambda what, probe: node.plane.workspace.wait_for(what, probe, seconds=90)
    try:
        yield agent
    finally:
        print(agent.log())
        assert agent.terminate() == 0


def wait_for_passes(agent, seconds):
    start = time.time()
    agent.wait("more passes", lambda: agent.metric("inforce_agent_last_check") > start + seconds)


def test_it_reports_once_and_only_reads(each_version, name, tmp_path):
    node = CopiedNode(each_version, name, tmp_path)
    before = node.contents()
    with agent_on(node) as agent:
        agent.wait("drift", lambda: agent.metric(DRIFT) == 2)
        wait_for_passes(agent, 2)
        (message,) = node.events("LimitsDrift")
        assert "nginx: no memory limit is declared, but the kernel enforces 128Mi" in message
        assert node.contents() == before and "web" not in agent.page("/metrics")
        node.repair("--confirm")
        agent.wait("the all-clear", lambda: node.events("LimitsInForce") and agent.metric(DRIFT) == 0)


def test_drift_that_passes_within_the_grace_period_is_never_reported(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path)
    with agent_on(node, "--repair", grace="1h") as agent:
        wait_for_passes(agent, 2)
        assert (agent.metric(PENDING), agent.metric(DRIFT), node.check().code) == (2, 0, 1)
        node.repair("--confirm")
        agent.wait("it to pass", lambda: agent.metric(PENDING) == 0)
        assert node.events("LimitsDrift") + node.events("LimitsInForce") == []


def test_it_says_once_that_something_cannot_be_told(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path, "v2")
    node.files["nginx", "memory-limit"].write_text("garbage\n")
    with agent_on(node) as agent:
        agent.wait("the warning", lambda: f"can't be told, such as of Pod {name}/web" in agent.log())
        wait_for_passes(agent, 2)
        assert agent.log().count("some limits can't be told") == 1


def test_a_change_of_a_pod_starts_a_check(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path, "v2")
    with agent_on(node, interval="1h") as agent:
        node.resize_spec("memory=256Mi")
        agent.wait("pending", lambda: agent.metric(PENDING) == 2)
        node.say_done()
        agent.wait("drift", lambda: agent.metric(DRIFT) == 2)


def test_it_repairs_all_that_is_not_ignored(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path)
    with agent_on(node, "--repair", "--ignore", node.ignore_file(check="limits/cpu-limit", label="app=web")) as agent:
        agent.wait("the all-clear", lambda: node.events("LimitsInForce"))
        assert {check for _, _, check, _ in node.check().drift()} == {"cpu-limit"}
        assert (agent.metric('inforce_agent_writes_total{result="done"}'), len(node.events("LimitRepaired"))) == (3, 3)


def test_it_stops_fighting_and_says_so(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path, "v2")
    weight = node.files["nginx", "cpu-request"]
    with agent_on(node, "--repair") as agent:
        for repairs in (1, 2, 3):
            weight.write_text("777\n")
            agent.wait("the repair", lambda repairs=repairs: len(node.events("LimitRepaired")) == repairs)
        weight.write_text("777\n")
        agent.wait("it to give up", lambda: agent.metric("inforce_agent_contested_values") == 1)
        wait_for_passes(agent, 3)
        assert (weight.read_text(), len(node.events("RepairAbandoned"))) == ("777\n", 1)


def test_a_refusal_is_told_once_and_the_repair_follows_when_it_is_safe(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path, "v2", usage=200 << 20)
    node.files["nginx", "memory-limit"].write_text("max\n")
    with agent_on(node, "--repair") as agent:
        wait_for_passes(agent, 4)
        assert (len(node.events("RepairRefused")), node.check().code) == (1, 1)
        node.set_usage("nginx", 1 << 20)
        agent.wait("the all-clear", lambda: node.events("LimitsInForce"))


@pytest.mark.parametrize("outage", ["refused", "silent"])
def test_it_does_nothing_while_the_api_server_is_away(kubelets, plane, name, tmp_path, outage):
    node = CopiedNode(kubelets, name, tmp_path, "v2")
    limit = node.files["nginx", "memory-limit"]
    with (
        contextlib.closing(Relay(plane.port)) as link,
        agent_on(node, "--repair", "--request-timeout=2s", kubeconfig=plane.kubeconfig_through(link.port)) as agent,
    ):
        link.ports = []
        link.cut() if outage == "refused" else link.silence()
        # A resize that the agent doesn't hear of, and would undo.
        node.resize_spec("memory=256Mi")
        for file in (node.files[None, "memory-limit"], limit):
            file.write_text(f"{256 << 20}\n")
        agent.wait("it to notice", lambda: agent.log().count("no answer") >= 2)
        time.sleep(3)
        assert (limit.read_text(), agent.metric(DRIFT), agent.page("/healthz")) == (f"{256 << 20}\n", 0, "ok\n")
        assert outage == "silent" or agent.page("/readyz") == "not ok\n"

        link.ports = [plane.port]
        link.cut()
        agent.wait("it to catch up", lambda: agent.metric("inforce_agent_synced") and not agent.metric(PENDING))
        assert node.events("LimitsDrift") + node.events("LimitRepaired") == []


def test_a_wrong_node_or_tree_stops_it_at_once(plane, tmp_path):
    agent = ["agent", "--kubeconfig", plane.kubeconfig, "--node", "typo", "--cgroup-root"]
    inforce(*agent, tmp_path).assert_error('nodes "typo" not found')
    inforce(*agent, tmp_path / "absent").assert_error("no such file")


def test_drift_that_comes_to_be_ignored_gets_no_all_clear(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path)
    with agent_on(node, "--ignore", node.ignore_file(label="known")) as agent:
        agent.wait("drift", lambda: agent.metric(DRIFT))
        node.plane.api.patch(node.path, {"metadata": {"labels": {"known": "yes"}}})
        agent.wait("the label", lambda: agent.metric("inforce_agent_ignored_findings") == 5)
        assert node.events("LimitsInForce") == []
