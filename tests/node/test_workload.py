"""What a real process holds, beside what workload/config says of it."""

import time

from blackbox import inforce

from lab import pods
from lab.workloads import config_map, variable

CONFIGS = "/api/v1/namespaces/configured/configmaps"
USES = {
    "env": {"env": [variable("mode")]},
    "env-from": {"envFrom": [{"configMapRef": {"name": "settings"}}]},
    "sub-path": {"volumeMounts": [{"name": "config", "mountPath": "/mode", "subPath": "mode"}]},
    "volume": {"volumeMounts": [{"name": "config", "mountPath": "/config"}]},
}


def start(node):
    containers = [pods.container(name, **use) for name, use in USES.items()]
    volumes = [{"name": "config", "configMap": {"name": "settings"}}]
    path = pods.create(node, "configured", pods.pod("web", *containers, volumes=volumes))
    pods.wait_until_running(node, path)
    return path


def held(node, path):
    """By container, from inside its first process's view."""
    script = "busybox cat /mode /config/mode 2>/dev/null; busybox strings /proc/1/environ | busybox sed -n s/^mode=//Ip"
    values = {}
    for status in node.plane.api.get(path)["status"]["containerStatuses"]:
        task = status["containerID"].rpartition("/")[2]
        values[status["name"]] = node.ssh(
            f"ctr -n k8s.io task exec --exec-id read-$RANDOM {task} sh -c '{script}'"
        ).strip()
    return values


def said_to_be_old(node):
    outcome = inforce("workload", "check", "-n", "configured", "-o", "json", "--kubeconfig", node.plane.kubeconfig)
    assert outcome.findings() == outcome.findings("drift") and outcome.report["notChecked"] == [], outcome
    return {finding["object"]["container"] for finding in outcome.findings()}


def test_a_process_holds_the_old_value_just_when_we_say_so(node):
    api = node.plane.api
    node.plane.ensure_namespace("configured")
    api.create(CONFIGS, config_map(mode="old"))
    path = start(node)
    time.sleep(3)  # the guest's clock is set to the second
    api.merge(f"{CONFIGS}/settings", {"metadata": {"labels": {"chart": "2"}}})
    assert (said_to_be_old(node), set(held(node, path).values())) == (set(), {"old"})

    api.merge(f"{CONFIGS}/settings", {"data": {"mode": "new"}})
    old = said_to_be_old(node)
    api.merge(path, {"metadata": {"annotations": {"sync": "now"}}})
    node.plane.workspace.wait_for("the volume", lambda: held(node, path)["volume"] == "new", seconds=180, every=2)
    assert (
        old == {name for name, value in held(node, path).items() if value == "old"} == {"env", "env-from", "sub-path"}
    )

    api.delete(path)
    pods.wait_until_gone(node, path)
    start(node)
    assert (said_to_be_old(node), set(held(node, path).values())) == (set(), {"new"})
    api.delete(path)
    pods.wait_until_gone(node, path)
