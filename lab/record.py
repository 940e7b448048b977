"""./run record: runs the healthy pods and the incident on both real nodes, and saves what they show."""

import sys

from lab import pods
from lab.node import KINDS, Node, real_node
from lab.recording import FOLDER, Recording
from lab.support import inforce_binary, run, say
from lab.workspace import run_to_the_end

_FILES = (
    *("memory.max", "memory.swap.max", "cpu.max", "cpu.weight"),
    *("memory.limit_in_bytes", "memory.memsw.limit_in_bytes", "cpu.shares", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
)


def record(node: Node) -> Recording:
    includes = " ".join(f"--include={name}" for name in _FILES)
    lines = node.ssh(f"cd /sys/fs/cgroup && grep -r {includes} . .").splitlines()
    tree = {path.removeprefix("./"): f"{value}\n" for path, _, value in (line.rpartition(":") for line in lines)}
    listed = node.plane.api.get("/api/v1/pods")["items"]
    metrics, configz = (node.kubelet_get(path).decode() for path in ("metrics/cadvisor", "configz"))
    return Recording(node.name, listed, metrics, configz, tree)


def save_captures(node: Node, name: str) -> None:
    """These are inforce's own format, and stay as they are to prove that later releases still open it."""
    from_metrics, from_tree = (FOLDER / f"{name}-{source}.capture.json" for source in ("metrics", "tree"))
    if from_tree.exists():
        return
    run([inforce_binary(), "limits", "capture", from_metrics, "-A", "--kubeconfig", node.plane.kubeconfig])
    node.install(inforce_binary())
    from_tree.write_text(node.ssh(f"inforce limits capture - {node.tree_flags}"))


def main() -> None:
    for name in sys.argv[1:] or KINDS:
        kind = KINDS[name]
        with real_node(kind) as node:
            say("Starting the pods")
            pods.start_healthy_pods(node)
            pods.wait_until_running(node, pods.create(node, "shop", pods.incident_pod()))
            # A check that passes has waited for the kubelet's metrics to show every container.
            run([inforce_binary(), "limits", "check", "-A", "--kubeconfig", node.plane.kubeconfig])
            record(node).save(name)
            if kind.cgroup_version == 1:
                pods.remove_incident_limits(node)
                record(node).save(f"{name}-incident")
            save_captures(node, name)


run_to_the_end(main)
