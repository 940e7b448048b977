"""limits check against a real kubelet, runtime and kernel. Each node boots once, and tests restore what they change."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

from node_scene import SOURCES, from_metrics, from_tree, only_on, running

from lab import pods

MI = 1 << 20


def test_healthy_pods_are_in_force(node):
    for source in SOURCES:
        source(node).assert_in_force()
        judged = {finding["object"]["name"] for finding in source(node, "--all").findings()}
        assert len(judged) == len(pods.healthy_pods(node)) + 1 >= 15


def test_each_value_changed_by_hand_is_found(node):
    """Both cgroups of a limited pod and of an open one, in each file."""
    is_v1 = node.kind.cgroup_version == 1
    changes = {
        "memory-limit": (100 * MI, 100 * MI),
        "memory-swap": (200 * MI, 200 * MI),
        "cpu-limit": (70000 if is_v1 else "70000 100000", 700),
        "cpu-request": (777, 777),
    }
    before = from_tree(node, "--all").findings()
    files = {(f["object"]["name"], f["object"].get("container"), f["check"][7:]): f["evidence"] for f in before}
    for name, (text, actual) in changes.items():
        # v1 refuses a quota above its parent's, and a memory and swap limit below the memory limit.
        targets = [("burstable", None), ("burstable", "app"), ("best-effort", None), ("best-effort", "app")]
        if is_v1 and name == "memory-swap":
            targets = targets[:2]
        paths = [f"/sys/fs/cgroup/{files[*target, name]}" for target in targets]
        old = node.ssh(f"cat {' '.join(paths)}").splitlines()
        node.ssh(" && ".join(f"echo {text} > {path}" for path in paths))
        try:
            for source in SOURCES:
                outcome = source(node)
                assert (outcome.code, outcome.drift()) == (1, {(*target, name, actual) for target in targets})
        finally:
            node.ssh(
                " && ".join(f"echo {value} > {path}" for path, value in reversed(list(zip(paths, old, strict=True))))
            )
    from_metrics(node).assert_in_force()


def test_a_limit_lifted_by_hand_is_found(node):
    lifted = ["limits/memory-swap", "limits/memory-limit", "limits/cpu-limit"]
    findings = from_tree(node, "odd-cpu", "-n", pods.HEALTHY, "--all").findings()
    files = {f["check"]: f"/sys/fs/cgroup/{f['evidence']}" for f in findings if f["object"].get("container")}
    old = {name: node.ssh(f"cat {files[name]}").strip() for name in lifted}
    node.ssh(" && ".join(f"echo {-1 if node.kind.cgroup_version == 1 else 'max'} > {files[name]}" for name in lifted))
    try:
        expected = {("odd-cpu", "app", name[7:], None) for name in lifted}
        assert from_tree(node).drift() == expected
        # On v2 the metrics can't show it, and with no swap on the node it has no effect.
        hidden = {("odd-cpu", "app", "memory-swap", None)} if node.kind.cgroup_version == 2 else set()
        assert from_metrics(node).drift() == expected - hidden
    finally:
        node.ssh(" && ".join(f"echo {old[name]} > {files[name]}" for name in reversed(lifted)))


def test_a_cap_above_the_pods_is_a_warning(node):
    findings = from_tree(node, "burstable", "-n", pods.HEALTHY, "--all").findings()
    (own,) = (f["evidence"] for f in findings if f["check"] == "limits/memory-limit" and "container" not in f["object"])
    cap = "/sys/fs/cgroup/" + "/".join([*own.split("/")[:-2], own.split("/")[-1]])
    old = node.ssh(f"cat {cap}").strip()
    node.ssh(f"echo {300 * MI} > {cap}")
    try:
        for source in SOURCES:
            outcome = source(node, "-n", pods.HEALTHY)
            assert (outcome.code, {f["verdict"] for f in outcome.findings()}) == (0, {"warning"})
            assert all("above the pod, caps memory at 300Mi" in f["reason"] for f in outcome.findings())
    finally:
        node.ssh(f"echo {old} > {cap}")


def test_no_false_alarm_while_pods_come_and_go(node):
    api, limited = node.plane.api, {"requests": "cpu=10m,memory=16Mi", "limits": "cpu=300m,memory=40Mi"}
    brief = pods.container(command=["sleep", "3"], **limited)

    def churn(number):
        job = pods.create(node, "churn", pods.pod(f"job-{number}", brief, restartPolicy="Never"))
        restarting = pods.create(node, "churn", pods.pod(f"restarting-{number}", brief))
        deleted, forced = (pods.pod(f"{how}-{number}", pods.container(**limited)) for how in ("deleted", "forced"))
        for manifest, query in ((deleted, ""), (forced, "?gracePeriodSeconds=0")):
            path = pods.create(node, "churn", manifest)
            pods.wait_until_running(node, path)
            api.delete(path + query)
        node.plane.workspace.wait_for("the job to end", lambda: api.get(job)["status"]["phase"] == "Succeeded", 180)
        for path in (job, restarting):
            api.delete(path)
            pods.wait_until_gone(node, path)

    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(lambda: [churn(number) for number in range(2)])
        outcomes = []
        for source in itertools.takewhile(lambda _: not churning.done(), itertools.cycle(SOURCES)):
            outcomes.append(source(node))
            time.sleep(1)  # an emulated kubelet that serves metrics without pause gets to little else
        churning.result()
    assert [o for o in outcomes if o.code != 0 or o.findings("drift") or o.findings("unknown")] == []
    assert len({outcome.report["summary"]["inForce"] for outcome in outcomes}) > 1, "no check saw the pods change"


def test_a_cgroup_with_no_pod_is_an_orphan(node):
    uid = "0a0a0a0a-1b1b-2c2c-3d3d-4e4e4e4e4e4e"
    folder = f"memory/kubepods/pod{uid}"
    if node.kind.cgroup_version == 2:
        folder = f"kubepods.slice/kubepods-pod{uid.replace('-', '_')}.slice"
    # The kubelet would clear it away within seconds.
    node.ssh(f"systemctl kill --signal=STOP kubelet && mkdir /sys/fs/cgroup/{folder}")
    try:
        [orphan] = from_tree(node, "--settle=2s").findings()
        assert (orphan["check"], orphan["verdict"]) == ("limits/orphan", "warning")
        assert uid in orphan["reason"]
        assert from_metrics(node, "--request-timeout=3s").code == 3
    finally:
        node.ssh(f"rmdir /sys/fs/cgroup/{folder}; systemctl kill --signal=CONT kubelet")


def test_resizes_that_wait_are_not_drift_and_one_that_is_done_is_in_force(node):
    def resize_to(cpu, verdict):
        container = {"name": "nginx", "resources": pods.resources(f"cpu={cpu}", f"cpu={cpu}")}
        subresource = "/resize" if node.kind.version == "1.34.3" else ""
        node.plane.api.patch(pods.INCIDENT + subresource, {"spec": {"containers": [container]}})

        def reached():
            outcome = from_metrics(node, "web", "-n", "shop")
            assert outcome.code == 0, outcome
            return verdict in outcome.stdout and outcome

        return node.plane.workspace.wait_for(f"the resize to be {verdict}", reached, seconds=300, every=1).report

    with running(node, pods.incident_pod()):
        assert resize_to("600m", '"verdict": "in-force"')["findings"] == []
        assert resize_to("2900m", "has been deferred")["verdict"] == "pending"
        assert resize_to("64", "is infeasible")["verdict"] == "warning"


@only_on("v2")
def test_a_daemon_reload_leaves_all_in_force(node):
    node.ssh("systemctl daemon-reload")
    from_tree(node).assert_in_force()


@only_on("v2")
def test_exclusive_cpus_limited_swap_and_memory_qos_are_in_force(node):
    node.ssh("fallocate -l 256M /swap && chmod 600 /swap && mkswap /swap && swapon /swap")
    settings = {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0", "failSwapOn": False}
    settings |= {"featureGates": {"MemoryQoS": True}, "memoryThrottlingFactor": 0.7}
    node.reconfigure_kubelet(settings | {"memorySwap": {"swapBehavior": "LimitedSwap"}})
    try:
        with (
            running(node, pods.pod("exclusive", pods.container(limits="cpu=1,memory=32Mi"))),
            running(node, pods.pod("web", pods.container("app", "cpu=10m,memory=64Mi", "memory=128Mi"))),
        ):
            outcome = from_tree(node, "-n", "shop", "--all")
            assert {finding["verdict"] for finding in outcome.findings()} == {"in-force"}
            actual = {
                (f["object"]["name"], f["check"]): f["actual"] for f in outcome.findings() if "container" in f["object"]
            }
            assert actual["exclusive", "limits/cpu-limit"] is None
            throttles = [f["actual"] for f in outcome.findings() if f.get("file") == "memory.high"]
            assert throttles == [int(64 * MI * 1.7) // 4096 * 4096]
            assert actual["web", "limits/memory-swap"] > MI
            outcome = from_metrics(node, "-n", "shop")
            outcome.assert_in_force()
            assert "limits/memory-swap" in [gap["check"] for gap in outcome.report["notChecked"]]
    finally:
        node.ssh("swapoff /swap")
        node.reconfigure_kubelet({})
