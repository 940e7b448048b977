"""Every command, through a proxy that fails from its first request on, from its second, and so on."""

import json
import shlex
import socket
import struct

import pytest
from blackbox import inforce
from operator_scene import workplace

from lab import kruise, webhooks
from lab.control_plane import control_plane

# In this scene none of these has a right to succeed.
NEVER_IN_FORCE = [
    "check -n shop --audit pods --settle 0",
    "limits check -n shop --settle 0",
    "limits repair -n shop --settle 0",
    "limits resize web -n shop --requests cpu=260m --timeout 0",
    "admission audit pods -n shop",
    "admission wait validatingwebhookconfiguration/gate -n shop --witness harmless.json --timeout 1s",
    "admission apply -f gate.json -n shop --witness harmless.json --timeout 1s",
    "admission check --fail-on warning",
    "rollout check -n store",
    "rollout status web -n store",
    "rollout takeover",
    "rollout uninstall",
    "gc run --root root",
    "gc policy install --root root",
]
# These may succeed once all that they need has come.
OTHERS = ["rollout pause web -n store", "limits capture - -n shop --settle 0"]


def status(code, **headers):
    body = json.dumps({"kind": "Status", "code": code, "message": "from the proxy"}).encode()
    return lambda request, _: request.reply(body, code, headers)


def reset(request, _):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.close_connection = True


def stall(request, _):
    request.rfile.read(1)
    request.close_connection = True


def cut_off(is_told):
    def cut(request, gateway):
        body, code, _ = gateway.forward(request)
        request.reply(body[: len(body) // 2], code, {"Content-Length": str(len(body))} if is_told else {})
        request.close_connection = True

    return cut


FAULTS = {
    "reset": reset,
    "stall": stall,
    "cut off": cut_off(True),
    "cut off unnoticed": cut_off(False),
    "429": status(429, **{"Retry-After": "0"}),
    "410": status(410),
    "expired credentials": status(401),
}


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    with control_plane("1.34.3") as plane, workplace(plane, tmp_path_factory.mktemp("faults")) as place:
        kruise.define_rollouts(plane, "rollouts.kruise.io", [kruise.version("v1beta1")])
        kruise.hold_release(plane, "store", 28, {"v1": 23, "v2": 5})
        plane.api.merge(
            "/apis/apps/v1/namespaces/store/deployments/web", {"metadata": {"labels": {"inforce.dev/managed": "true"}}}
        )
        webhooks.store(
            plane.api,
            webhooks.rule(webhooks.BINDING, "dangling", spec={"policyName": "absent", "validationActions": ["Deny"]}),
        )
        yield place


@pytest.fixture
def plane(place):
    return place.plane


@pytest.mark.parametrize("command", NEVER_IN_FORCE + OTHERS)
def test_no_fault_gives_a_hang_a_crash_or_a_false_success(place, gateway, command):
    def run(fault, first):
        """Discovery's many requests count as one."""
        counted = set()

        def decide(request):
            is_discovery = request.path.startswith("/apis/") and request.path.count("/") == 3
            counted.add("discovery" if is_discovery else (request.command, request.path))
            return len(counted) > first and not fault(request, gateway)

        gateway.intercept(decide)
        flags = ["--kubeconfig", gateway.kubeconfig(), f"--request-timeout={'0.2s' if fault is stall else '20s'}"]
        return inforce(*shlex.split(command), *flags, cwd=place.folder), len(counted)

    sound, requests = run(None, 1000)
    assert sound.code == (1 if command in NEVER_IN_FORCE else 0), sound
    # Each fault meets the first request, and each later request meets two of the faults.
    cases = [(name, 0) for name in FAULTS]
    cases += [
        (list(FAULTS)[(first + turn) % len(FAULTS)], first) for first in range(1, min(requests, 14)) for turn in (0, 3)
    ]
    for name, first in cases:
        outcome, _ = run(FAULTS[name], first)
        allowed = (1, 2, 3) if command in NEVER_IN_FORCE or first == 0 else (0, 1, 2, 3)
        assert outcome.code in allowed and "internal error" not in outcome.stderr, (name, first, outcome)
