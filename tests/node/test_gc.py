"""gc remote against a real sshd, systemd and kernel."""

import json
import os
import signal
import threading
import time

import pytest
from blackbox import Background, inforce
from gc_scene import drift_types
from node_scene import only_on

from lab import ci_runs
from lab.support import inforce_binary, wait_for

INSTALL = ("policy", "install", "--confirm")
NEVER = "2099-01-01"
HOME = "/usr/local/lib/inforce-gc"
MI = 1 << 20
on_systemd_node = only_on("v2")


class Operator:
    def __init__(self, node, folder):
        self.node, self.folder = node, folder

    def write(self, text, **access):
        entry = {"ssh": self.node.name, "kubeconfig": "/lab/admin.kubeconfig"} | access
        (self.folder / "inforce-gc.yaml").write_text(f"{text}nodes: {json.dumps({'NC01': entry})}\n")

    def arguments(self, *words):
        return ["gc", "remote", "NC01", *words, "--ssh-config", self.node.ssh_config, "-o", "json"]

    def gc(self, *words):
        return inforce(*self.arguments(*words), cwd=self.folder)

    def drift(self):
        return drift_types(self.gc("policy", "status"))


@pytest.fixture
def operator(node, tmp_path):
    if not node.plane.api.find(ci_runs.TEKTON):
        ci_runs.define_tekton(node.plane)
        node.plane.start_controllers(ci_runs.CONTROLLERS)
    return Operator(node, tmp_path)


@on_systemd_node
def test_a_wrong_architecture_is_refused_before_anything_changes(node, operator):
    operator.write(ci_runs.policy("ci"))
    program = inforce_binary().read_bytes()
    (operator.folder / "arm").write_bytes(program[:18] + (183).to_bytes(2, "little") + program[20:])
    operator.gc(*INSTALL, "--runner", "arm").assert_error("x86_64", "aarch64", "--runner")
    assert node.try_ssh(f"ls .cache/inforce {HOME}").stdout == ""


@on_systemd_node
def test_the_incident_with_the_real_timer(node, operator):
    api, runs = node.plane.api, ci_runs.runs_in("ci")
    ci_runs.store_incident(node.plane, "ci")
    operator.write(ci_runs.policy("ci", 24, NEVER))
    assert operator.gc(*INSTALL).code == 0
    operator.write(ci_runs.policy("ci", 12, NEVER))
    status = operator.gc("policy", "status")
    changed = {"type": "field-changed", "field": "retention[ci].minAgeHours", "desired": 12, "installed": 24}
    assert (status.code, status.report["policySync"]["drift"]) == (1, [changed])

    is_over = threading.Event()

    def keep_arriving():
        while not is_over.wait(0.5):
            api.create(runs, ci_runs.pipeline_run(f"new-{time.monotonic_ns()}", None, labels={"new": "yes"}))

    def first_record():
        records = node.try_ssh("cat /var/lib/inforce-gc/jobs/0000000001-*.json").stdout
        return json.loads(records) if '"finishedAt"' in records else None

    arrivals = threading.Thread(target=keep_arriving, daemon=True)
    arrivals.start()
    operator.write(ci_runs.policy("ci", 12, "*:*:0/30"))
    assert operator.gc(*INSTALL).report["policySync"]["inSync"]
    record = wait_for("the timer's run", first_record, seconds=180, every=2)
    is_over.set()
    arrivals.join()
    (rule,) = record["rules"]
    assert (record["status"], record["trigger"], record["configId"]) == ("succeeded", "timer", "nc01")
    assert [rule[key] for key in ("requested", "deleted", "objectDiff", "failedCount")] == [26, 26, 26, 0]
    for path in (
        f"{ci_runs.TEKTON}/namespaces/ci/taskruns",
        "/api/v1/namespaces/ci/pods",
        "/api/v1/namespaces/ci/secrets",
    ):
        wait_for(path, lambda path=path: not api.get(path)["items"])
    assert api.get(f"{runs}?labelSelector=new")["items"]
    api.delete(f"{runs}?labelSelector=new")
    (rule,) = operator.gc("retention", "plan").report["rules"]
    assert (rule["scanned"], rule["protected"]) == (230, {"active": 3, "held": 0, "young": 220, "latestPerGroup": 7})
    check = ["check", "gc", "--policy", "inforce-gc.yaml", "--ssh-config", node.ssh_config, "-o", "json"]
    inforce(*check, cwd=operator.folder).assert_in_force()


@on_systemd_node
def test_each_fault_on_the_node_has_its_own_drift_type(node, operator):
    operator.write(ci_runs.policy("ci", 12, NEVER))
    drop_in = "/etc/systemd/system/inforce-gc.service.d"
    for command, expected in [
        (f"sed -i 's/: 12/: 24/' {HOME}/current/policy.json", ["config-edited", "field-changed"]),
        (f"echo >> {HOME}/current/inforce", ["runner-edited"]),
        ("sed -i s/Nice=10/Nice=0/ /etc/systemd/system/inforce-gc.service", ["unit-edited", "unit-not-loaded"]),
        ("systemctl stop inforce-gc.timer", ["timer-inactive"]),
    ]:
        assert operator.gc(*INSTALL).report["policySync"]["drift"] == []
        node.ssh(command)
        assert operator.drift() == expected
    operator.gc(*INSTALL)
    node.ssh(f"mkdir {drop_in} && printf '[Service]\\nNice=1\\n' > {drop_in}/own.conf && systemctl daemon-reload")
    assert operator.drift() == ["drop-in"]
    node.ssh(f"rm -r {drop_in} && systemctl daemon-reload")
    node.ssh(
        "mv /lab/admin.kubeconfig /lab/away; systemctl start inforce-gc.service; mv /lab/away /lab/admin.kubeconfig"
    )
    assert operator.drift() == ["last-run-failed"]
    assert operator.gc("policy", "uninstall", "--confirm").code == 0
    assert operator.drift() == ["not-installed"] and "inforce" not in node.ssh("systemctl list-timers --all")


@on_systemd_node
def test_a_run_outlives_its_connection(node, operator):
    node.plane.ensure_namespace("slow")
    runs = ci_runs.runs_in("slow")
    for number in range(11):
        node.plane.api.create(runs, ci_runs.pipeline_run(f"run-{number}", 50))
    operator.write(ci_runs.policy("slow"))
    with Background(
        [inforce_binary(), *operator.arguments("run", "--confirm", "--rate", "1")], cwd=operator.folder
    ) as run:
        run.wait_until_it_says("cluster:")
        pid = run.process.pid
        with open(f"/proc/{pid}/task/{pid}/children") as children:
            os.kill(int(children.read()), signal.SIGKILL)  # its ssh
        lost = run.finish()
    job = lost.stderr.split()[1]
    assert lost.code == 2 and f"status --job-id {job}" in lost.stderr
    wait_for("its end", lambda: operator.gc("status", "--job-id", job).report["status"] == "succeeded", every=2)
    assert len(node.plane.api.get(runs)["items"]) == 1


def test_memory_is_shown_and_reclaimed_once_where_the_kernel_can(node, operator):
    memory = {"targetAvailable": "1Ti", "reclaim": [{"cgroup": "system.slice/kubelet.service", "max": "40Mi"}]}
    operator.write(f"version: 1\nconfigId: memory\nmemory: {json.dumps(memory)}\n")
    shown = operator.gc("memory-distribution", "--full").report
    (kubelet,) = (one for one in shown["cgroups"] if one["cgroup"] == "system.slice/kubelet.service")
    assert kubelet["anonymous"] > 5 * MI and "kubelet" in {process["name"] for process in shown["processes"]}
    assert "healthy/burstable" in {one.get("pod") for one in shown["cgroups"]}
    assert any(one["namespace"] == "healthy" and one["objects"]["pods"] > 3 for one in shown["namespaces"])

    first = operator.gc("run", "--confirm", "--memory-pressure-only")
    if node.kind.cgroup_version == 1:
        assert first.code == 2 and "not supported" in first.stderr and "cgroup v1" in first.stderr
        return
    receipt = first.report["memory"]
    print(receipt)
    assert (first.code, receipt["outcome"], receipt["targetMet"]) == (1, "reclaimed", False)
    assert (
        receipt["accountedDrop"] > 5 * MI
        and receipt["availableChange"] == receipt["availableAfter"] - receipt["availableBefore"]
    )
    assert operator.gc("run", "--confirm", "--memory-pressure-only").report["memory"]["outcome"] == "cooling-down"


@on_systemd_node
def test_an_ordinary_user_installs_through_sudo(node, operator):
    node.ssh("useradd -m -p '*' ops && cp -r .ssh /home/ops && chown -R ops /home/ops")

    operator.write(ci_runs.policy("ci", 12, NEVER), ssh=f"ops@{node.name}", sudo=True)
    refused = operator.gc(*INSTALL)
    assert refused.code == 2 and "password is required" in refused.stderr
    node.ssh("echo 'ops ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/ops")
    assert operator.gc(*INSTALL).report["changed"]
    assert operator.gc("policy", "uninstall", "--confirm").code == 0
