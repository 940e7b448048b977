"""limits repair, limits resize and the agent against a real kubelet, runtime, systemd and kernel."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor

from blackbox import INCIDENT_DRIFT, check, inforce
from limits_scene import writes
from node_scene import SOURCES, assert_never_restarted, files_of, from_metrics, from_tree, on_node, only_on, running

from lab import pods

MI = 1 << 20
PAIR = pods.pod("pair", *(pods.container(name, "cpu=50m,memory=16Mi", "cpu=217m,memory=64Mi") for name in "ab"))


def repair(node, name, before="", after=""):
    return on_node(node, f"{before} inforce limits repair {name} -n shop {node.tree_flags} --confirm -o json {after}")


def in_shop(node):
    return from_tree(node, "-n", "shop")


@contextlib.contextmanager
def repairing_agent(node):
    node.ssh(f"systemd-run --collect --unit agent inforce agent {node.tree_flags} --repair --grace 2s --interval 10s")
    try:
        yield
    finally:
        print(node.ssh("journalctl -o cat -u agent; systemctl stop agent"))


def spoil(node, files):
    """By hand, in the files alone: a is too low, b is too high, and the pod's memory is too low."""
    is_v1 = node.kind.cgroup_version == 1
    changes = [("a", "memory-limit", 32 * MI), ("a", "cpu-limit", 10000), ("b", "cpu-limit", 30000)]
    changes += [("a", "memory-swap", 32 * MI), ("b", "memory-swap", 96 * MI)] if is_v1 else []
    changes += [("b", "memory-limit", 96 * MI), (None, "memory-limit", 100 * MI), (None, "cpu-limit", 90000)]
    node.ssh(" && ".join(f"echo {value} > {files[container, check]}" for container, check, value in changes))
    return len(changes)


@only_on("v2")
def test_a_throttle_is_found_and_its_repair_outlasts_a_reload(node):
    with running(node, PAIR) as pod:
        high = files_of(node, "pair")["a", "memory-limit"].replace("memory.max", "memory.high")
        node.ssh(f"systemctl set-property --runtime {high.split('/')[-2]} MemoryHigh=20M")
        assert ("pair", "a", "memory-limit", 20 * MI) in in_shop(node).drift()
        assert ("a", "memory-limit", "max") in writes(repair(node, "pair"))
        assert node.ssh(f"systemctl daemon-reload && cat {high}") == "max\n"
        in_shop(node).assert_in_force()
        assert_never_restarted(node, pod)


@only_on("v1")
def test_the_incident_is_found_and_cured_by_its_fix_and_by_the_agent(node):
    second = pods.incident_pod() | {"metadata": {"name": "web-2"}}
    with running(node, pods.incident_pod()) as pod, running(node, second) as other:
        node.plane.api.patch(f"{pods.INCIDENT}-2", pods.REMOVE_LIMITS)
        pods.remove_incident_limits(node)
        for source in SOURCES:
            outcome = source(node, "web", "-n", "shop")
            assert (outcome.code, outcome.drift(), len(outcome.findings())) == (1, INCIDENT_DRIFT, len(INCIDENT_DRIFT))
        capture = node.ssh(f"inforce limits capture - {node.tree_flags}")
        assert check("web", "--capture", "-", stdin=capture).drift() == INCIDENT_DRIFT
        assert "never-in-a-capture" not in capture
        assert not pods.can_allocate(node, pod, 200)

        place, _, fix = outcome.findings()[0]["fix"].partition(": ")
        assert place == f"on {node.name}"
        node.ssh(f"KUBECONFIG=/lab/admin.kubeconfig {fix}")
        for source in SOURCES:
            source(node, "web", "-n", "shop").assert_in_force()
        assert pods.can_allocate(node, pod, 200) and not pods.can_allocate(node, other, 200)

        with repairing_agent(node):
            node.plane.workspace.wait_for("the agent", lambda: pods.events_of(node.plane, "shop", "LimitsInForce"), 300)
        from_metrics(node).assert_in_force()
        assert pods.can_allocate(node, other, 200)
        for one in (pod, other):
            assert_never_restarted(node, one)


def test_a_repair_that_is_killed_before_each_write_harms_nothing_and_a_later_run_completes_it(node):
    with running(node, PAIR) as pod:
        files = files_of(node, "pair")
        keys = [key for key in files if key[1] in ("memory-limit", "cpu-limit")]

        def allowances():
            """What each container can have: its own limit, or its pod's if that is less."""
            texts = node.ssh(f"cat {' '.join(files[key] for key in keys)}").splitlines()
            values = {key: int(text.split()[0]) for key, text in zip(keys, texts, strict=True)}
            return {(name, check): min(value, values[None, check]) for (name, check), value in values.items() if name}

        right = allowances()
        count = spoil(node, files)
        wrong = allowances()
        for runs in itertools.count(1):
            # Each write is logged first. The second line of the log passes this size, and SIGXFSZ then kills.
            outcome = repair(node, "pair", "prlimit --core=0 --fsize=345", "2> /tmp/log")
            assert all(value >= min(right[key], wrong[key]) for key, value in allowances().items())
            if outcome.code == 0:
                break
            assert outcome.stdout == "" and runs < count, outcome
        assert runs == count
        in_shop(node).assert_in_force()
        assert_never_restarted(node, pod)

        # Here the log is a pipe with room for one line, so that the pod ends between its look and its second write.
        spoil(node, files)
        node.ssh("rm -f /tmp/pipe; mkfifo /tmp/pipe")
        folder = files[None, "cpu-limit"].rpartition("/")[0]
        script = f"""exec 3<> /tmp/pipe; head -c $((65536 - 345)) /dev/zero >&3
            inforce limits repair pair -n shop {node.tree_flags} --confirm -o json 2>&3 &
            until grep -q pipe_write /proc/$!/wchan; do sleep 0.2; done; touch /tmp/stuck
            while [ -e {folder} ] || [ -e {files[None, "memory-limit"]} ]; do sleep 0.2; done
            head -c 60000 <&3 > /dev/null; wait $!"""
        with ThreadPoolExecutor(1) as pool:
            stalled = pool.submit(on_node, node, f"rm -f /tmp/stuck; {script}")
            node.ssh("sleep 1; timeout 90 sh -c 'until [ -e /tmp/stuck ]; do sleep 0.2; done'")
            node.plane.api.delete("/api/v1/namespaces/shop/pods/pair")
            outcome = stalled.result()
        assert (outcome.code, [write["state"] for write in outcome.report["writes"]]) == (0, ["done", "gone"])


@only_on("v2")
def test_a_repair_outlasts_a_reload_and_restarts_and_changes_nothing_else(node):
    with running(node, PAIR) as pod:
        files = files_of(node, "pair")
        # Through systemd, so that a write to the files alone would be undone.
        for container in (None, "a"):
            unit = files[container, "memory-limit"].split("/")[-2]
            node.ssh(f"systemctl set-property --runtime {unit} MemoryMax=32M CPUQuota=7% CPUWeight=777")
        high = files["a", "memory-limit"].replace("memory.max", "memory.high")
        by_memory_qos = int((16 + 0.9 * 48) * MI) // 4096 * 4096  # any other throttle is drift, and is lifted
        node.ssh(f"echo {by_memory_qos} > {high}")
        outcome = repair(node, "pair")
        assert (outcome.code, len(writes(outcome))) == (0, 6)
        assert node.ssh(f"cat {high}") == f"{by_memory_qos}\n"
        for command in ("daemon-reload", "restart kubelet", "restart containerd"):
            node.ssh(f"systemctl {command}")
            node.wait_until_ready()
            in_shop(node).assert_in_force()
        assert_never_restarted(node, pod)


@only_on("v2")
def test_crun_and_its_child_cgroup_are_repaired_but_not_below_usage(node):
    filling = ["sh", "-c", "trap exit TERM; busybox head -c 20000000 /dev/zero > /dev/shm/f; sleep 100000 & wait"]
    app = pods.container("app", "cpu=100m,memory=16Mi", "cpu=417m,memory=64Mi", command=filling)
    with running(node, pods.pod("crun", app, runtimeClassName="crun")) as pod:
        scope = files_of(node, "crun")["app", "cpu-request"].rpartition("/")[0]
        node.ssh(f"echo {40 * MI} > {scope}/container/memory.max; echo 10000 > {scope}/container/cpu.max")
        assert len(writes(repair(node, "crun"))) == 2
        in_shop(node).assert_in_force()

        node.ssh(f"echo max | tee {scope}/../memory.max {scope}/memory.max {scope}/container/memory.max")
        node.ssh(f"echo $$ > {scope}/container/cgroup.procs && head -c 50000000 /dev/zero > /dev/shm/more")
        refused = repair(node, "crun")
        assert (refused.code, writes(refused), len(refused.report["leftAlone"])) == (1, [], 2)
        node.ssh("rm /dev/shm/more")
        assert repair(node, "crun").code == 0
        assert_never_restarted(node, pod)


def test_resizes_up_and_down_reach_the_kernel_and_kill_nothing(node):
    def resize(container, requests, limits, *flags):
        values = ["-c", container, "--requests", requests, "--limits", limits, "--timeout=5m", *flags]
        outcome = inforce(
            "limits", "resize", "pair", "-n", "shop", *values, "-o", "json", "--kubeconfig", node.plane.kubeconfig
        )
        print(outcome.stderr)
        return outcome.report["outcome"]

    with running(node, PAIR) as pod:
        files = files_of(node, "pair")
        for container, requests, limits, memory, total in [
            ("a", "cpu=100m,memory=32Mi", "cpu=600m,memory=200Mi", 200, 264),
            ("b", "cpu=20m,memory=8Mi", "cpu=100m,memory=24Mi", 24, 224),
        ]:
            assert resize(container, requests, limits) == "in-force"
            held = node.ssh(f"cat {files[container, 'memory-limit']} {files[None, 'memory-limit']}").split()
            assert held == [str(memory * MI), str(total * MI)]
        assert pods.can_allocate(node, pod, 150)
        assert resize("a", "memory=1Mi", "memory=2Mi") == "near-usage"
        assert resize("a", "cpu=64", "cpu=64") == "infeasible"
        assert_never_restarted(node, pod)
        counts = "memory.oom_control" if node.kind.cgroup_version == 1 else "memory.events"
        folders = [files[container, "memory-limit"].rpartition("/")[0] for container in "ab"]
        assert node.ssh(f"cat {' '.join(f'{folder}/{counts}' for folder in folders)}").count("oom_kill 0\n") == 2
