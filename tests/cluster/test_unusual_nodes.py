"""Nodes and kubelets unlike the lab's, made from its recordings."""

import json
import re

import pytest
from blackbox import check, inforce
from limits_scene import CopiedNode, writes

from lab import pods
from lab.ci_runs import hours_ago

MI, GI = 1 << 20, 1 << 30
TREE = ("-f", "pods.json", "--cgroup-root", "cgroup")
METRICS = ("-f", "pods.json", "--kubelet-metrics", "metrics.txt")
CONFIG = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}


class Dump:
    """The v2 node's files. `pod` is the one that is judged, and may be changed."""

    def __init__(self, recording, folder):
        self.recording, self.folder = recording, folder
        self.pod = recording.pod("web") | {"kind": "Pod"}

    def cgroup(self, pod):
        container = self.recording.pod(pod)["status"]["containerStatuses"][0]["containerID"][-64:]
        return next((self.folder / "cgroup").rglob(f"*{container}*"))

    def write(self, file, text):
        (self.folder / file).parent.mkdir(exist_ok=True)
        (self.folder / file).write_text(text if isinstance(text, str) else json.dumps(text))

    def edit_metrics(self, pattern, new):
        self.write("metrics.txt", re.sub(pattern, new, (self.folder / "metrics.txt").read_text(), flags=re.MULTILINE))

    def run(self, command, *flags):
        self.write("pods.json", self.pod)
        return inforce("limits", command, *flags, "-o", "json", cwd=self.folder)


@pytest.fixture
def dump(files, tmp_path):
    return Dump(files("v2"), tmp_path)


def verdicts(outcome):
    return {finding["verdict"] for finding in outcome.findings()}


@pytest.mark.parametrize(("gates", "cure"), [({}, "max"), ({"MemoryQoS": True}, str(96 * MI))])
def test_a_repair_ends_a_throttle_and_writes_nothing_above_the_pod(kubelets, name, tmp_path, gates, cure):
    node = CopiedNode(kubelets, name, tmp_path, "v2")
    settings = json.loads(node.recording.configz)
    settings["kubeletconfig"] |= {"featureGates": gates, "memoryThrottlingFactor": 0.5}
    node.recording.configz = json.dumps(settings)
    high = node.files["nginx", "memory-limit"].with_name("memory.high")
    high.write_text(f"{70 * MI}\n")
    (high.parents[1] / "memory.high").write_text("max\n")
    (high.parents[2] / "memory.max").write_text(f"{100 * MI}\n")
    before = node.contents()

    assert writes(node.repair("--confirm")) == [("nginx", "memory-limit", cure)]
    assert node.contents() == before | {high: f"{cure}\n"}
    assert verdicts(node.check()) == {"warning"}


def test_a_capture_keeps_throttles_caps_above_and_empty_cgroups(dump):
    (dump.cgroup("web") / "memory.high").write_text(f"{70 * MI}\n")
    (dump.cgroup("web").parent / "memory.high").write_text("max\n")
    (dump.cgroup("web").parents[1] / "cpu.max").write_text("1000 100000\n")
    for processes, expected in (("1\n", {"drift", "warning"}), ("", {"unknown", "warning"})):
        (dump.cgroup("web") / "cgroup.procs").write_text(processes)
        live = dump.run("check", *TREE)
        capture = inforce("limits", "capture", "-", *TREE, cwd=dump.folder).stdout
        assert (verdicts(live), check("--capture", "-", stdin=capture).findings()) == (expected, live.findings())


def test_a_limit_behind_an_unexplained_throttle_is_not_in_force(dump):
    (dump.cgroup("web") / "memory.high").write_text(f"{96 * MI}\n")
    (dump.cgroup("web").parent / "memory.high").write_text("max\n")
    outcome = dump.run("check", *TREE, "--all")
    judged = [one["object"].get("container") for one in outcome.findings() if one["check"] == "limits/memory-limit"]
    assert judged == [None] and "MemoryQoS" in outcome.report["notChecked"][0]["reason"]


def test_an_ignore_entry_can_accept_a_gap_and_still_show_drift(dump):
    entry = {"check": "limits/memory-limit", "onlyNotChecked": True, "reason": "no tree is at hand"}
    dump.write("ignore.json", {"version": 1, "ignore": [entry]})
    flags = [*METRICS, "--strict", "--ignore", "ignore.json"]
    assert dump.run("check", *flags).code == 0
    dump.edit_metrics(r'(spec_memory_limit_bytes{container="nginx".*}) \S+', rf"\1 {GI}")
    assert dump.run("check", *flags).code == 1


def test_the_metrics_show_a_cap_above_the_pod(dump):
    dump.edit_metrics(r'(spec_memory_limit_bytes{.*/kubepods-burstable.slice",.*}) 0', rf"\1 {100 * MI}")
    outcome = dump.run("check", *METRICS)
    assert (outcome.code, verdicts(outcome)) == (0, {"warning"}) and "above the pod" in outcome.stdout


def test_a_sandbox_whose_cgroup_has_the_right_values_and_no_process(dump):
    dump.pod["spec"]["runtimeClassName"] = "gvisor"
    dump.edit_metrics(r'(container_processes{container="nginx".*}) 1', r"\1 0")
    dump.run("check", *METRICS).assert_in_force()
    dump.edit_metrics(r'(container_threads{container="nginx".*}) \d+', r"\1 0")
    outcome = dump.run("check", *METRICS, "--all")
    assert (outcome.code, [one for one in outcome.findings() if "container" in one["object"]]) == (3, [])


def test_an_old_cadvisor_gives_the_machines_memory_for_no_limit(dump):
    dump.pod = dump.recording.pod("requests-only") | {"kind": "Pod"}
    machine = re.search(r"^machine_memory_bytes\S* (\S+)", dump.recording.metrics, re.MULTILINE)[1]
    dump.edit_metrics(r"(container_spec_memory_limit_bytes{.*}) 0$", rf"\1 {machine}")
    dump.run("check", *METRICS).assert_in_force()


def test_swap_that_the_metrics_cannot_show_is_one_line_for_the_node(dump):
    dump.edit_metrics(r"^(machine_swap_bytes\S*) 0", rf"\1 {GI}")
    outcome = check(*METRICS, cwd=dump.folder)
    outcome.assert_in_force()
    (gap,) = (gap for gap in outcome.report["notChecked"] if gap["check"] == "limits/memory-swap")
    assert gap["node"] == dump.recording.node
    assert check(*METRICS, "--strict", cwd=dump.folder).code == 3


@pytest.mark.parametrize("limit", ["max\n", ""])
@pytest.mark.parametrize("scope", [[], ["requests-only"]])
def test_one_containers_fault_is_no_swap_drift_for_the_others(dump, limit, scope):
    for swap in (dump.folder / "cgroup").rglob("*.scope/**/memory.swap.max"):
        if swap.with_name("memory.max").read_text() == "max\n":
            swap.write_text("max\n")
    check(*TREE, cwd=dump.folder).assert_in_force()
    (dump.cgroup("one-limited") / "memory.max").write_text(limit)
    outcome = check(*TREE, *scope, cwd=dump.folder)
    assert {finding["object"]["name"] for finding in outcome.findings()} == (set() if scope else {"one-limited"})


def test_a_kubelets_file_proves_only_the_keys_that_it_holds(dump):
    dump.pod["spec"]["containers"][0]["resources"] = pods.resources("cpu=2,memory=128Mi", "cpu=2,memory=128Mi")
    dump.pod["status"]["qosClass"] = "Guaranteed"
    del dump.pod["status"]["containerStatuses"][0]["resources"]
    for cgroup in (dump.cgroup("web"), dump.cgroup("web").parent):
        (cgroup / "cpu.max").write_text("max 100000\n")
        (cgroup / "cpu.weight").write_text("79\n")
        (cgroup / "memory.current").write_text("4096\n")
    dump.write("kubelet.json", CONFIG)
    file, drop_ins = [*TREE, "--kubelet-config", "kubelet.json"], ["--kubelet-config-dir", "kubelet.d"]

    def judged(*flags):
        return verdicts(dump.run("check", *flags)), len(dump.run("repair", *flags).report["writes"])

    assert judged(*file) == ({"unknown"}, 0)
    dump.run("check", *file, *drop_ins).assert_error("kubelet.d: no such file")
    dump.write("kubelet.d/notes.txt", "[")
    assert judged(*file, *drop_ins) == ({"drift"}, 0)
    dump.write("kubelet.d/10-cpus.conf", CONFIG | {"cpuManagerPolicy": "none", "cpuCFSQuota": True})
    assert judged(*file, *drop_ins) == ({"drift"}, 2)
    dump.write("kubelet.d/40-nodeadm.conf", CONFIG | {"cpuManagerPolicy": "static"})
    assert judged(*file, *drop_ins) == (set(), 0)
    dump.write("kubelet.d/50-back.conf", CONFIG | {"cpuManagerPolicy": None})
    assert judged(*file, *drop_ins) == ({"drift"}, 0)


@pytest.mark.parametrize(("hours", "held", "verdict"), [(0, 128, "pending"), (1, 128, "drift"), (0, 100, "drift")])
def test_a_pod_level_resize_that_is_not_granted_is_never_repaired(dump, hours, held, verdict):
    dump.pod["status"]["resources"] = dump.pod["spec"]["containers"][0]["resources"]
    dump.pod["spec"]["resources"] = pods.resources("cpu=250m,memory=64Mi", "cpu=500m,memory=4Gi")
    dump.pod["metadata"]["managedFields"] = [{"time": hours_ago(hours), "fieldsV1": {"f:spec": {}}}]
    (dump.cgroup("web").parent / "memory.max").write_text(f"{held * MI}\n")
    assert verdicts(dump.run("check", *TREE)) == {verdict}
    assert dump.run("repair", *TREE).report["writes"] == []


def test_a_stored_qos_class_that_belies_the_spec_is_one_finding(dump):
    dump.pod["spec"]["resources"], dump.pod["status"]["qosClass"] = {}, "BestEffort"
    for file, value in {"memory.max": "max", "cpu.max": "max 100000", "cpu.weight": "1"}.items():
        (dump.cgroup("web").parent / file).write_text(f"{value}\n")
    (finding,) = dump.run("check", *TREE).findings()
    assert finding["verdict"] == "drift" and "BestEffort" in finding["reason"] and "delete pod web" in finding["fix"]
    assert dump.run("repair", *TREE).report["writes"] == []
