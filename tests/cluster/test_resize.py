"""limits resize through real API servers. The test plays the kubelet; tests/node has the real ones."""

import pytest
from blackbox import Background
from limits_scene import CopiedNode

from lab.support import inforce_binary

MI = 1 << 20
BIGGER = ("--limits", "memory=256Mi")


@pytest.fixture(params=["1.29.4", "1.34.3"])
def node(request, clusters, name, tmp_path):
    return CopiedNode(clusters(request.param), name, tmp_path, "v2")


def resize(node, *flags):
    return node.run("resize", node.pod, "-o", "json", *flags)


def start(node, *flags):
    where = ["-n", node.name, "--kubeconfig", node.plane.kubeconfig, "--cgroup-root", node.tree]
    return Background([inforce_binary(), "limits", "resize", "web", "-o", "json", *where, *flags])


def stages(outcome):
    return [stage["stage"] for stage in outcome.report["stages"]]


def limits_of(node):
    return node.plane.api.get(node.path)["spec"]["containers"][0]["resources"]["limits"]


def test_it_succeeds_only_once_the_kernel_holds_the_values(node):
    with start(node, *BIGGER) as running:
        running.wait_until_it_says("accepted:")
        node.say_done()
        outcome = running.finish()
    assert (outcome.code, outcome.report["outcome"], stages(outcome)) == (
        1,
        "kernel-disagrees",
        ["accepted", "allocated"],
    )
    assert "inforce limits repair" in outcome.report["next"]
    assert node.repair("--confirm").code == 0
    outcome = resize(node, *BIGGER, "--cgroup-root", node.tree)
    assert (outcome.code, stages(outcome)) == (0, ["accepted", "allocated", "in-kernel"])


@pytest.mark.parametrize("change", [BIGGER, ("--requests", "memory=100Mi")])
def test_a_kubelet_that_does_nothing_is_a_timeout_even_if_the_kernel_has_nothing_to_change(node, change):
    outcome = resize(node, *change, "--timeout=1s")
    assert (outcome.code, outcome.report["outcome"], stages(outcome)) == (1, "timed-out", ["accepted"])


@pytest.mark.parametrize("reason", ["Deferred", "Infeasible"])
def test_a_node_with_no_room_says_so(node, reason):
    with start(node, *BIGGER, "--timeout=5s") as running:
        running.wait_until_it_says("accepted:")
        if node.plane.version == "1.29.4":
            node.set_status(resize=reason)
        else:
            node.set_status(conditions=[{"type": "PodResizePending", "status": "True", "reason": reason}])
        outcome = running.finish()
    assert (outcome.code, outcome.report["outcome"]) == (1, reason.lower()) and outcome.report["next"]


def test_the_servers_refusal_is_passed_on(node):
    outcome = resize(node, "--requests", "cpu=500m,memory=128Mi")
    assert (outcome.code, outcome.report["outcome"], stages(outcome)) == (1, "refused", [])
    assert "QOS" in outcome.report["reason"].upper()


def test_a_cluster_that_cannot_resize_says_what_it_takes(clusters, name, tmp_path):
    outcome = resize(CopiedNode(clusters("1.22.4"), name, tmp_path, "v2"), *BIGGER)
    assert outcome.report["outcome"] == "refused" and "InPlacePodVerticalScaling" in outcome.report["reason"]


def test_a_restart_needs_leave(kubelets, name, tmp_path):
    policy = [{"resourceName": "memory", "restartPolicy": "RestartContainer"}]
    node = CopiedNode(kubelets, name, tmp_path, "v2", resizePolicy=policy)
    assert (resize(node, *BIGGER).report["outcome"], limits_of(node)["memory"]) == ("would-restart", "128Mi")
    assert stages(resize(node, "--limits", "cpu=1,memory=128Mi", "--timeout=0")) == ["accepted"]
    assert stages(resize(node, *BIGGER, "--allow-restart", "--timeout=0")) == ["accepted"]


def test_memory_is_not_lowered_to_near_its_usage(node):
    node.set_usage("nginx", 99 * MI)
    lower = ["--limits", "memory=100Mi", "--timeout=0"]
    outcome = resize(node, *lower, "--cgroup-root", node.tree)
    assert (outcome.report["outcome"], limits_of(node)["memory"]) == ("near-usage", "128Mi")
    assert stages(resize(node, *lower)) == ["accepted"], "the recorded metrics show far less in use"


def test_no_sight_of_the_kernel_is_unknown(node, name):
    node.plane.grant(name, ["get", "patch"], ["pods", "pods/resize"], namespace=name)
    outcome = resize(node, "--limits", "memory=128Mi", "--as", name)
    assert (outcome.code, outcome.report["outcome"]) == (3, "unknown") and "nodes/proxy" in outcome.report["reason"]


def test_bad_usage_is_named(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path, "v2", "both-limited")
    resize(node, *BIGGER).assert_error("-c: app, other")
    resize(node).assert_error("--requests or --limits")
    for text, cause in [
        ("memory=256", "unit"),
        ("memory=256m", "Mi"),
        ("gpu=1", "gpu"),
        ("cpu=1,cpu=2", "twice"),
        ("cpu=-1", "above 0"),
    ]:
        resize(node, "-c", "app", "--limits", text).assert_error("--limits", cause)


def test_usage_is_held_against_the_limit_in_force_and_not_one_that_waits(kubelets, name, tmp_path):
    node = CopiedNode(kubelets, name, tmp_path, "v2", usage=99 * MI)
    resize(node, "--limits", "memory=64Mi", "--ignore-usage", "--timeout=0")
    node.set_status(conditions=[{"type": "PodResizePending", "status": "True", "reason": "Deferred"}])
    for limits in ("memory=100Mi", "cpu=300m"):
        outcome = resize(node, "--limits", limits, "--cgroup-root", node.tree, "--timeout=0")
        assert outcome.report["outcome"] == "near-usage"
