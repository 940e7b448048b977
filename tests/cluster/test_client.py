"""Lists, retries, discovery and connections."""

import contextlib
import json
import os
import pty
import subprocess
import time

import pytest
from blackbox import check, clean_environment, execute

from lab import pods
from lab.control_plane import control_plane, kubeconfig
from lab.proxy import ConnectProxy
from lab.recording import Recording
from lab.support import inforce_binary

PROBE = inforce_binary().with_name("client_probe")


def store_running_pods(plane, namespace, count, padding=0):
    """Their node doesn't exist, so each gives one unknown finding."""
    plane.ensure_namespace(namespace)
    path = f"/api/v1/namespaces/{namespace}/pods"
    for number in range(count):
        app = pods.container(env=[{"name": "PADDING", "value": "x" * padding}])
        plane.api.create(path, pods.pod(f"pod-{number}", app, nodeName="nowhere"))
        plane.api.patch(f"{path}/pod-{number}/status", {"status": {"phase": "Running"}})


def pod_names(outcome):
    return sorted(finding["object"]["name"] for finding in outcome.findings())


@pytest.fixture(scope="module")
def crowd(clusters):
    store_running_pods(clusters("1.34.3").plane, "crowd", 520)
    return sorted(f"pod-{number}" for number in range(520))


def reply_with(status, body=b"", **headers):
    return lambda request: request.reply(body, status, {key.replace("_", "-"): text for key, text in headers.items()})


def test_a_long_list_is_read_a_page_at_a_time(crowd, gateway):
    assert pod_names(check("-n", "crowd", kubeconfig=gateway.kubeconfig())) == crowd
    first, second = (path for path, _ in gateway.requests if "/pods" in path)
    assert "limit=500" in first and "continue=" in second


def test_pages_of_huge_pods_get_shorter(plane, name, gateway):
    store_running_pods(plane, name, 20, padding=1_000_000)
    assert len(check("-n", name, kubeconfig=gateway.kubeconfig()).findings()) == 20
    assert sum("/pods" in path for path, _ in gateway.requests) == 1, "protobuf is cut down while it arrives"
    gateway.knows_only_json = True
    assert len(check("-n", name, kubeconfig=gateway.kubeconfig()).findings()) == 20
    assert any("limit=7" in path for path, _ in gateway.requests)
    plane.api.delete(f"/api/v1/namespaces/{name}/pods?gracePeriodSeconds=0")


def test_an_empty_page_may_continue(crowd, gateway):
    def emptied(request):
        request.reply(json.dumps(json.loads(gateway.forward(request)[0]) | {"items": []}).encode())

    gateway.faults, gateway.knows_only_json = [emptied], True
    assert len(check("-n", "crowd", kubeconfig=gateway.kubeconfig()).findings()) == 20


def test_an_expired_list_starts_again_and_counts_no_pod_twice(crowd, gateway):
    gateway.faults = [None, reply_with(410)]
    assert pod_names(check("-n", "crowd", kubeconfig=gateway.kubeconfig())) == crowd


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([None, reply_with(410)] * 10, "410"),
        ([None, *[reply_with(500, b'{"message": "etcd is away"}')] * 2], "etcd is away"),
        ([None, reply_with(200, b'{"kind": "PodList", "items": [{"metadata": {}}')], "cut-off"),
        ([reply_with(200, b"<html>Sign in</html>")], "broken"),
        ([reply_with(302, Location="https://127.0.0.1:1/")], "302"),
        ([reply_with(200, b'{"metadata": {"continue": "a"}, "items": []}')] * 5, "never ends"),
        ([reply_with(429, Retry_After="0")] * 20, "429"),
        ([reply_with(503, Retry_After="3600")], "503"),
    ],
)
def test_a_partial_list_is_never_judged(crowd, gateway, faults, message):
    gateway.faults = list(faults)
    check("-n", "crowd", kubeconfig=gateway.kubeconfig()).assert_error(message)


def test_retry_after_is_honoured(gateway):
    arrivals = []

    def noting(fault):
        return lambda request: (arrivals.append(time.monotonic()), fault(request))

    gateway.faults = [noting(reply_with(status, Retry_After="1")) for status in (429, 503)] + [noting(reply_with(429))]
    assert check(kubeconfig=gateway.kubeconfig()).code == 0
    assert arrivals[1] - arrivals[0] >= 1 and arrivals[2] - arrivals[1] >= 1


def test_a_broken_connection_is_tried_again_from_the_start(crowd, gateway):
    def break_off(request):
        body = gateway.forward(request)[0]
        request.reply(body[:5000], headers={"Content-Length": str(len(body))})
        request.close_connection = True

    gateway.faults = [break_off, None, break_off]
    assert pod_names(check("-n", "crowd", kubeconfig=gateway.kubeconfig())) == crowd


def test_each_warning_is_shown_once_as_plain_text(gateway):
    warning = '299 - "pods are \\"old\\" \x9b2J"'
    empty = b'{"items": []}'
    gateway.faults = [reply_with(429, Retry_After="0", Warning=warning), reply_with(200, empty, Warning=warning)]
    assert check(kubeconfig=gateway.kubeconfig()).stderr == 'warning: pods are "old" \\x9b2J\n'


def test_a_server_that_echoes_the_token_does_not_get_it_printed(gateway):
    gateway.faults = [lambda request: request.reply(f"bad {request.headers['Authorization']}".encode(), 400)]
    check(kubeconfig=gateway.kubeconfig()).assert_error("bad Bearer [hidden]")


def test_requests_share_one_connection_and_can_be_cancelled(plane, name):
    with contextlib.closing(ConnectProxy()) as proxy:
        proxy.routes[f"127.0.0.1:{plane.port}"] = plane.port
        config = kubeconfig(plane.cluster | {"proxy-url": proxy.url}, {"token": plane.token})
        outcome = execute(
            [PROBE, "burst", "/api", "80"], env={"KUBECONFIG": plane.workspace.write(name, json.dumps(config))}
        )
        assert (outcome.stdout, len(proxy.requests)) == ("40 40\n", 1)


def discover(plane, *names):
    return json.loads(execute([PROBE, "discover", *names], env={"KUBECONFIG": plane.kubeconfig}).stdout)


def test_discovery_tells_what_a_version_can_do(each_version):
    plane = each_version.plane
    assert discover(plane, "po", "Deployment.apps", "events", "pods/resize", "pods.apps") == {
        "failed": {},
        "po": "/v1/pods",
        "Deployment.apps": "apps/v1/deployments",
        "events": "/v1/events",
        "pods/resize": "/v1/pods/resize" if plane.version == "1.34.3" else "",
        "pods.apps": "",
    }


@pytest.mark.parametrize("version", ["1.22.4", "1.34.3"])
def test_one_broken_aggregated_api_leaves_the_others_discovered(version):
    with control_plane(version) as plane:
        service = {"namespace": "default", "name": "absent"}
        spec = {"group": "broken.example", "version": "v1", "service": service, "insecureSkipTLSVerify": True}
        body = {
            "metadata": {"name": "v1.broken.example"},
            "spec": spec | {"groupPriorityMinimum": 1, "versionPriority": 1},
        }
        plane.api.create("/apis/apiregistration.k8s.io/v1/apiservices", body)
        plane.workspace.wait_for(
            "the group to be listed", lambda: b"broken.example" in plane.api.request("GET", "/apis")
        )
        found = discover(plane, "deploy")
        assert (list(found["failed"]), found["deploy"]) == (["broken.example/v1"], "apps/v1/deployments")


def test_progress_shows_on_a_terminal_and_nowhere_else(kubelets, plane, name):
    kubelets.replay(Recording.load("v1-incident"), ["web"], namespace=name, node=name)
    command = [inforce_binary(), "check", "-n", name, "--kubeconfig", plane.kubeconfig]
    assert execute(command).stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=clean_environment())
    shown = os.read(ours, 4096)
    assert b"Reading 1 node again" in shown and shown.endswith(b"\r\x1b[K")
