"""Evidence without nodes/proxy: from real agents through a real API server, and straight from stand-in kubelets."""

import contextlib
import http.client
import json

import pytest
from blackbox import INCIDENT_DRIFT, Background, check, inforce
from limits_scene import CopiedNode, agent_of, user_with_rights_to

from lab.agents import store_agent_pod
from lab.https import https_server
from lab.replay import serve_recording
from lab.support import inforce_binary

pytestmark = pytest.mark.threaded


def test_a_user_without_nodes_proxy_finds_the_incident_through_the_agent(each_version, name, tmp_path):
    node = CopiedNode(each_version, name, tmp_path)
    where = ["-n", name, "--agent-namespace", f"{name}-agents"]
    user = user_with_rights_to(node.plane, name, "limits", "capture", *where, "--evidence=agent")
    with agent_of(node) as agent:
        assert check(*where, "--evidence=agent", kubeconfig=user).drift() == INCIDENT_DRIFT
        assert check(*where, kubeconfig=user).drift() == INCIDENT_DRIFT
        assert check(*where, "--evidence=kubelet", kubeconfig=user).code == 3
        assert inforce("limits", "capture", tmp_path / "saved.json", *where, "--kubeconfig", user).code in (0, 1)
        assert check("--capture", tmp_path / "saved.json").drift() == INCIDENT_DRIFT
        node.repair("--confirm")
        check(*where, kubeconfig=user).assert_in_force()

        node.plane.api.merge(f"{agent.pod}/status", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
        outcome = check(*where, "--evidence=agent", kubeconfig=user)
        assert outcome.code == 3 and "has no Ready agent" in outcome.findings("unknown")[0]["reason"]


def test_a_fix_leads_with_the_narrow_right(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path)
    node.plane.grant(name, ["get", "list"], ["pods"], name)
    (finding,) = check("-n", name, kubeconfig=node.plane.kubeconfig_for(name)).findings("unknown")
    assert "-n inforce create role" in finding["fix"] and "nodes/proxy" not in finding["fix"]


def test_an_agent_of_another_node_or_one_that_is_down_proves_nothing(kubelets, name, tmp_path):
    one, other = (CopiedNode(kubelets, f"{name}-{end}", tmp_path / end, "v2") for end in "ab")
    flags = ["-n", other.name, "--evidence=agent", "--agent-namespace", name]
    with agent_of(one) as agent:
        store_agent_pod(one.plane, name, other.name, agent.port)
        (finding,) = check(*flags, kubeconfig=one.plane.kubeconfig).findings("unknown")
        assert "it answers for another node" in finding["reason"]
        where = ["-n", other.name, "--agent-namespace", f"{one.name}-agents"]
        user = user_with_rights_to(one.plane, name, "limits", "check", *where, "--evidence=agent")
        (finding,) = check(*where, kubeconfig=user).findings("unknown")
        assert "no Ready agent" in finding["reason"] and "nodes/proxy" not in (finding.get("fix") or "")
    assert check(*flags, kubeconfig=one.plane.kubeconfig).code == 3


def test_the_agent_serves_only_paths_and_values_and_bounds_its_rate(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path, "v2")
    with agent_of(node) as agent:

        def get(path, method="GET"):
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", agent.port)) as connection:
                connection.request(method, path)
                reply = connection.getresponse()
                return reply.status, reply.read().decode()

        status, text = get("/v1/cgroups")
        assert (status, json.loads(text)["node"]) == (200, name) and "nginx" not in text and '"web"' not in text
        assert (get("/metrics")[0], get("/v1/cgroups", "DELETE")[0]) == (404, 405)
        assert "usage" not in json.loads(get("/v1/cgroups/..%2F..%2Fetc")[1])
        assert 429 in {get("/v1/kubelet")[0] for _ in range(200)}
        flags = ["-n", name, "--evidence=agent", "--agent-namespace", f"{name}-agents"]
        check(*flags, kubeconfig=node.plane.kubeconfig).assert_in_force()


def test_a_resize_is_confirmed_through_the_agent(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path, "v2")
    where = ["-n", name, "--evidence=agent", "--agent-namespace", f"{name}-agents"]
    user = user_with_rights_to(node.plane, name, "limits", "resize", *where)
    command = [inforce_binary(), "limits", "resize", "web", "--limits", "memory=256Mi", *where, "--kubeconfig", user]
    with agent_of(node), Background(command) as resize:
        node.plane.workspace.wait_for("the new spec", lambda: "256Mi" in json.dumps(node.plane.api.get(node.path)))
        for container in ("nginx", None):
            node.files[container, "memory-limit"].write_text(f"{256 << 20}\n")
        node.say_done()
        assert resize.finish().code == 0


def test_a_kubelet_is_asked_directly_only_if_it_is_trusted(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path)
    plane, asked = node.plane, []

    def respond(request):
        asked.append((request.path, request.headers["Authorization"]))
        serve_recording(node.recording, request)

    def check_at(certificate_for, *flags):
        with https_server(plane.authority.server(certificate_for), respond) as port:
            status = {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]}
            status["daemonEndpoints"] = {"kubeletEndpoint": {"Port": port}}
            plane.api.merge(f"/api/v1/nodes/{name}/status", {"status": status})
            return check("-n", name, "--evidence=direct", *flags, kubeconfig=plane.kubeconfig)

    assert "--kubelet-ca" in check_at("DNS:other").findings("unknown")[0]["reason"] and asked == []
    assert check_at("IP:127.0.0.1").drift() == check_at("DNS:other", "--kubelet-insecure-tls").drift() == INCIDENT_DRIFT
    assert ("/metrics/cadvisor", f"Bearer {plane.token}") in asked
