"""Sabotage of the limits' checks and of check/area. The kernel is a copy; tests/node has the real one."""

import re
import shutil

import pytest
from blackbox import inforce
from limits_scene import CopiedNode
from sabotage import breaks, spares

from lab.ci_runs import hours_ago

MI = 1 << 20
OTHER_UID = "0a0a0a0a_1b1b_2c2c_3d3d_4e4e4e4e4e4e"


@pytest.fixture
def node(kubelets, name, tmp_path):
    """Pod web, whose nginx requests 250m and 64Mi, and is limited to 500m and 128Mi."""
    node = CopiedNode(kubelets, name, tmp_path, "v2")
    for limit in node.tree.rglob("memory.max"):
        limit.with_name("memory.high").write_text("max\n")
    node.container = node.files["nginx", "memory-limit"].parent
    return node


def look(node):
    return node.check("--all", "--settle=0")


def write(node, path, value):
    """`path` starts from the container's cgroup."""
    (node.container / path).parent.mkdir(exist_ok=True)
    (node.container / path).write_text(f"{value}\n")
    return look(node)


@breaks(
    "limits/memory-limit",
    "drift",
    lowered=("memory.max", 100 * MI),
    lifted=("memory.max", "max"),
    lowered_for_the_pod=("../memory.max", 100 * MI),
    throttled=("memory.high", 70 * MI),
    throttled_for_the_pod=("../memory.high", 40 * MI),
    throttled_in_cruns_child=("container/memory.high", 70 * MI),
)
def test_memory(node, way):
    return write(node, *way)


@breaks(
    "limits/memory-limit",
    "warning",
    "above the pod",
    capped=("../../memory.max", 100 * MI),
    throttled=("../../../memory.high", 100 * MI),
)
def test_memory_above_the_pod(node, way):
    return write(node, *way)


@breaks(
    "limits/memory-swap",
    "drift",
    lifted=("memory.swap.max", "max"),
    capped_for_the_pod=("../memory.swap.max", 8 * MI),
)
def test_swap(node, way):
    return write(node, *way)


@breaks("limits/memory-swap", "drift")
def test_swap_that_the_kubelet_gives_to_none(node):
    return write(node, "memory.swap.max", 8 * MI)


@breaks(
    "limits/cpu-limit",
    "drift",
    lowered=("cpu.max", "10000 100000"),
    lifted=("cpu.max", "max 100000"),
    in_a_longer_period=("cpu.max", "50000 1000000"),
)
def test_cpu_limit(node, way):
    return write(node, *way)


@breaks("limits/cpu-limit", "warning", "above the pod")
def test_cpu_above_the_pod(node):
    return write(node, "../../cpu.max", "40000 100000")


@breaks(
    "limits/cpu-request",
    "drift",
    lowered=("cpu.weight", 1),
    at_the_default=("cpu.weight", 100),
    lowered_for_the_pod=("../cpu.weight", 1),
)
def test_cpu_request(node, way):
    return write(node, *way)


@spares(
    *("limits/memory-limit", "limits/memory-swap", "limits/cpu-limit", "limits/cpu-request"),
    *("limits/resize", "limits/evidence"),
    memory_qos=("memory.high", int(64 * MI * 1.9) // 4096 * 4096),
    a_throttle_above_the_limit=("memory.high", 256 * MI),
    a_cap_above_that_is_higher=("../../memory.max", 128 * MI),
    no_swap_for_the_pod=("../memory.swap.max", 0),
    a_shorter_period=("cpu.max", "25000 50000"),
    a_newer_runtimes_weight=("cpu.weight", 35),
)
def test_what_binds_as_declared(node, way):
    return write(node, *way)


def resize(node, kind, reason, hours):
    node.resize_spec("memory=256Mi")
    condition = {"type": kind, "status": "True", "reason": reason, "lastTransitionTime": hours_ago(hours)}
    node.set_status(conditions=[condition])
    return look(node)


@breaks("limits/resize", "drift", "stuck", deferred=("PodResizePending", "Deferred"), begun=("PodResizeInProgress", ""))
def test_a_resize_that_has_waited_for_days(node, way):
    return resize(node, *way, 72)


@breaks("limits/resize", "pending")
def test_a_resize_that_was_just_deferred(node):
    return resize(node, "PodResizePending", "Deferred", 0)


@breaks("limits/resize", "warning")
def test_an_infeasible_resize(node):
    return resize(node, "PodResizePending", "Infeasible", 0)


@breaks("limits/resize", "unknown", "since when")
def test_a_resize_from_the_future(node):
    return resize(node, "PodResizePending", "Deferred", -1000)


def whole_node(node):
    return node.run("check", "-A", *node.flags, "--all", "--settle=0", "-o", "json")


@pytest.fixture
def lone(node):
    for folder in list(node.tree.rglob("*-pod*.slice")):
        if folder != node.container.parent:
            shutil.rmtree(folder)
    return node


@breaks(
    "limits/orphan",
    "warning",
    burstable=f"kubepods-burstable.slice/kubepods-burstable-pod{OTHER_UID}.slice",
    guaranteed=f"kubepods-pod{OTHER_UID}.slice",
    static=f"kubepods-besteffort.slice/kubepods-besteffort-pod{'a' * 32}.slice",
)
def test_a_cgroup_with_no_pod(lone, way):
    shutil.copytree(lone.container.parent, lone.tree / "kubepods.slice" / way, ignore=shutil.ignore_patterns("*.scope"))
    return whole_node(lone)


@spares("limits/orphan")
def test_a_pod_of_another_kubelet_on_the_host(lone):
    (lone.tree / f"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{OTHER_UID}.slice").mkdir(parents=True)
    return whole_node(lone)


@breaks("limits/evidence", "unknown", "no process")
def test_values_that_bind_no_process(node):
    return write(node, "cgroup.procs", "")


@spares("limits/evidence", "limits/memory-limit")
def test_processes_further_down(node):
    write(node, "init.scope/cgroup.procs", 4242)
    return write(node, "cgroup.procs", "")


def from_metrics(node):
    return node.run("check", "--all", "--settle=0", "-o", "json")


@breaks("limits/evidence", "unknown", "the runtime serves", by_id=r"\2", by_path=r"\1")
def test_metrics_from_the_runtime(node, way):
    lines = [
        line for line in node.recording.metrics.splitlines(True) if re.match("container_spec.*cri-containerd", line)
    ]
    node.recording.metrics = re.sub(r'id="([^"]*cri-containerd-(\w+).scope)"', f'id="{way}"', "".join(lines))
    return from_metrics(node)


@breaks("limits/evidence", "unknown", "can't be read")
def test_a_kubelet_that_fails(node, kubelets):
    kubelets.responders[node.name] = lambda request: request.reply(b"", 503)
    return from_metrics(node)


@spares("limits/evidence", "limits/memory-limit", unavailable=503, failed=500)
def test_a_kubelet_that_fails_once(node, kubelets, way):
    answers = iter([lambda request: request.reply(b"", way)])
    healthy = kubelets.responders[node.name]
    kubelets.responders[node.name] = lambda request: next(answers, healthy)(request)
    return from_metrics(node)


def whole_check(node, gateway):
    return inforce("check", "-n", node.name, "--all", "-o", "json", "--kubeconfig", gateway.kubeconfig())


@breaks(
    "check/area",
    "unknown",
    pods_fail=("/pods", b"", 500),
    a_login_page=("/pods", b"<html>Sign in</html>", 200),
    discovery_fails=("/apis/admissionregistration.k8s.io/v1", b"", 503),
)
def test_an_area_that_cannot_run(node, gateway, way):
    path, *reply = way
    gateway.intercept(lambda request: path in request.path and not request.reply(*reply))
    return whole_check(node, gateway)


@spares("check/area")
def test_a_gateway_that_fails_once(node, gateway):
    gateway.faults = [None, None, lambda request: request.reply(b"", 503)]
    return whole_check(node, gateway)
