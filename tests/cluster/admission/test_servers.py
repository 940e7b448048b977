"""The barrier over three API servers on one etcd."""

import contextlib
import datetime
import http.client
import itertools
import ssl
import time

import pytest
from admission_scene import Scene, assert_guarantee, limit_range, pod, quota

from lab.admission_race import hungry_pod
from lab.control_plane import control_plane
from lab.https import https_server
from lab.relay import Relay
from lab.support import wait_for
from lab.webhooks import deny_unless_allowed_pod, webhook_server

LAST_STEP = "waiting for earlier writes to end"
LOAD_STEP = "waiting for the rule to load"


@pytest.fixture(scope="module", params=["1.22.4", "1.34.3"])
def trio_cluster(request):
    with (
        control_plane(request.param) as plane,
        webhook_server(plane) as server,
        contextlib.closing(Relay(plane.etcd_port)) as link,
    ):
        plane.add_api_server(host_name="second")
        plane.add_api_server(link.port, "third")
        yield plane, server, link


@pytest.fixture
def trio(trio_cluster, name, tmp_path):
    plane, server, link = trio_cluster
    with contextlib.closing(Scene(plane, server, name, tmp_path)) as scene:
        scene.link, scene.laggard = link, plane.servers[2]
        scene.best = "waited" if scene.is_old else "drained"
        scene.named = [flag for one in plane.servers for flag in ("--endpoint", one.url)] + ["--servers", "3"]
        # What each server asks etcd on first use would otherwise be slow later.
        for one in plane.servers:
            wait_for("the namespace", lambda api=one.api: not scene.refusal(api=api))
        yield scene
        link.delay = 0


def steps_of(barrier, server):
    return [line.removeprefix(f"{server.url}: ").strip() for line in barrier.stderr if line.startswith(server.url)]


@contextlib.contextmanager
def balanced(scene, *servers):
    with contextlib.closing(Relay(*(server.port for server in servers))) as balancer:
        scene.kubeconfig = scene.plane.kubeconfig_through(balancer.port)
        yield balancer


def deny_all(_):
    return {"allowed": False, "status": {"message": "the new version"}}


def test_it_holds_until_the_lagging_server_has_a_new_rule(trio):
    trio.link.delay = 5
    rule = trio.store(trio.configuration())
    trio.wait_until_refused("gate")
    with trio.start(*trio.barrier(rule, *trio.named)) as barrier:
        # The first server denies, and the third lets a pod in all the same.
        assert trio.refusal(pod("early"), trio.laggard.api, dry_run=False) == ""
        outcome = barrier.finish()
    assert "gate" in trio.refusal(pod("late"), trio.laggard.api, dry_run=False)
    assert_guarantee(outcome, trio.best, servers=3)
    assert {server["address"] for server in outcome.report["servers"]} == {one.url for one in trio.plane.servers}
    assert trio.sentinels() == []


def test_an_old_version_that_also_denies_is_not_taken_for_the_new(trio):
    trio.store(trio.configuration(judge=deny_unless_allowed_pod))
    wait_for("the old version", lambda: "only allowed-pod" in trio.refusal(api=trio.laggard.api))
    trio.link.delay = 8
    rule = trio.store(trio.configuration(judge=deny_all))
    with trio.start(*trio.barrier(rule, *trio.named)) as barrier:
        barrier.wait_until_it_says(f"{trio.plane.url}: {LAST_STEP}")
        time.sleep(1)
        steps = steps_of(barrier, trio.laggard)
        assert "only allowed-pod" in trio.refusal(api=trio.laggard.api)
        assert steps and all(step.startswith(LOAD_STEP) for step in steps)
        barrier.wait_until_it_says(f"{trio.laggard.url}: {LAST_STEP}")
        assert "the new version" in trio.refusal(pod("allowed-pod"), trio.laggard.api, dry_run=False)
        barrier.process.terminate()
        barrier.finish()
    time.sleep(trio.link.delay)  # until the link has caught up


def test_a_timeout_names_the_server_and_its_step(trio):
    trio.link.delay = 6
    reason = f"{trio.laggard.url}: timed out {LOAD_STEP}"
    trio.assert_waits_in_vain(trio.store(trio.configuration()), *trio.named, saying=[reason])
    time.sleep(trio.link.delay)


def test_a_named_server_that_is_away_is_waited_for(trio):
    reason = "https://127.0.0.1:1: timed out waiting for a connection"
    trio.assert_waits_in_vain(trio.store(trio.configuration()), "--endpoint", "https://127.0.0.1:1", saying=[reason])


@contextlib.contextmanager
def balanced_by_request(scene):
    """As an HTTP load balancer does: one connection to it leads to every server in turn."""
    ports = itertools.cycle(server.port for server in scene.plane.servers)
    tls = ssl.create_default_context(cafile=scene.plane.authority.certificate)

    def forward(request):
        with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", next(ports), context=tls)) as connection:
            headers = {key: value for key, value in request.headers.items() if key != "Accept-Encoding"}
            connection.request(request.command, request.path, request.body, headers)
            reply = connection.getresponse()
            request.reply(reply.read(), reply.status)

    with https_server(scene.plane.authority.server("IP:127.0.0.1"), forward) as port:
        scene.kubeconfig = scene.plane.kubeconfig_through(port)
        yield


def test_behind_a_balancer_it_finds_all_three_or_says_sampled(trio):
    """All run at once, as most take 36 s."""
    rule = trio.store(trio.configuration())
    count = ["--servers", "3"] if trio.is_old else []  # later versions have Leases
    with contextlib.ExitStack() as running:

        def start(*flags):
            return running.enter_context(trio.start(*trio.barrier(rule, *flags)))

        alone = start(*count)
        running.enter_context(balanced(trio, *trio.plane.servers))
        whole, uncounted, miscounted = start(*count), start(), start("--servers", "4")
        running.enter_context(balanced(trio, *trio.plane.servers[:2]))
        partial = start(*count)
        running.enter_context(balanced_by_request(trio))
        unpinned = start(*count)

        assert_guarantee(whole.finish(), trio.best, servers=3)
        assert len({server["started"] for server in whole.finish().report["servers"]}) == 3
        assert_guarantee(uncounted.finish(), "sampled" if trio.is_old else "drained", servers=3)
        for barrier, servers, reason in [
            (alone, 1, "1 API server seen, but"),
            (partial, 2, "2 API servers seen, but"),
            (miscounted, 3, "3 API servers seen, but --servers says 4"),
            (unpinned, 1, "picks a server for each request"),
        ]:
            assert_guarantee(barrier.finish(), "sampled", servers)
            assert reason in barrier.finish().report["reason"]
    assert trio.sentinels() == []


def test_the_endpoint_slices_lead_to_the_other_servers(trio):
    slices = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices"
    for server in trio.plane.servers:
        metadata = {"name": f"lab-{server.port}", "labels": {"kubernetes.io/service-name": "kubernetes"}}
        # Only a name may stand for loopback here.
        body = {
            "addressType": "FQDN",
            "endpoints": [{"addresses": ["lab.localhost"]}],
            "ports": [{"port": server.port}],
        }
        trio.api.create(slices, {"metadata": metadata} | body)
    with trio.start(*trio.barrier(trio.store(trio.configuration()))) as barrier:
        for server in trio.plane.servers[1:]:
            barrier.wait_until_it_says(f"https://lab.localhost:{server.port}: {LAST_STEP}")
        if not trio.is_old:
            assert_guarantee(barrier.finish(), "drained", servers=3)
    trio.api.delete(slices)


def test_a_server_that_restarts_is_proved_again(trio):
    second = trio.plane.servers[1]
    trio.link.delay = 20
    with trio.start(*trio.barrier(trio.store(trio.configuration()), *trio.named)) as barrier:
        barrier.wait_until_it_says(f"{second.url}: {LAST_STEP}")
        trio.plane.kill_api_server(second)
        trio.plane.start_api_server(second)
        trio.link.delay = 0
        outcome = barrier.finish()
    assert_guarantee(outcome, trio.best, servers=3)
    assert sum(LAST_STEP in step and LAST_STEP + ":" not in step for step in steps_of(barrier, second)) == 2
    metrics = second.api.request("GET", "/metrics").decode().splitlines()
    (started,) = (float(line.split()[1]) for line in metrics if line.startswith("process_start_time_seconds "))
    (entry,) = (server for server in outcome.report["servers"] if server["address"] == second.url)
    assert abs(datetime.datetime.fromisoformat(entry["started"]).timestamp() - started) < 2


@pytest.mark.parametrize("trio_cluster", ["1.34.3"], indirect=True)
@pytest.mark.parametrize("kind", ["limit range", "quota", "level", "label"])
def test_it_holds_until_the_lagging_server_has_a_built_in_rule(trio, kind):
    """This cluster has no quota controller, so the test writes the quota's status."""
    rule = trio.configuration(namespaceSelector={"matchLabels": {"guarded": trio.name}})
    namespace = {
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": trio.name, "labels": {"guarded": trio.name}},
    }
    if kind == "limit range":
        trio.put(limit_range(max={"memory": "1Gi"}))
    if kind == "quota":
        trio.put(quota(pods="0"))
        trio.assert_waits_in_vain("quota/memory", saying=["has not yet copied"], seconds=1, has_witness=False)
    trio.store(rule)
    trio.link.delay = 4
    arguments = {
        "limit range": lambda: [trio.put(limit_range(max={"memory": "1Mi"}))],
        "quota": lambda: ["quota/memory"],
        "level": lambda: [trio.label_namespace(enforce="restricted")],
        "label": lambda: trio.put(namespace) and ["-f", trio.write("rule.yaml", rule, namespace)],
    }[kind]()
    if kind == "quota":
        status = {"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}}
        trio.api.merge(f"/api/v1/namespaces/{trio.name}/resourcequotas/memory/status", status)
    with trio.start("admission", "wait", "-n", trio.name, "-o", "json", *arguments, *trio.named) as barrier:
        assert trio.refusal(hungry_pod("early"), trio.laggard.api) == ""
        assert_guarantee(barrier.finish(), "drained", servers=3)
    assert trio.refusal(hungry_pod("late"), trio.laggard.api) != ""
