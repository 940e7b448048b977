"""The limits incident and its cure, on a node that is replayed or real. Each yields its cluster, and the cure."""

import contextlib
import json
from collections.abc import Callable, Iterator

from lab import pods
from lab.control_plane import ControlPlane, control_plane
from lab.demo.stage import expect_exit, inforce, kubectl, tell
from lab.node import KINDS, real_node
from lab.recording import Recording
from lab.replay import replayed_kubelets, serve_recording
from lab.support import inforce_binary, say

Planted = Iterator[tuple[ControlPlane, Callable[[], None]]]


def remove_limits(plane: ControlPlane) -> None:
    tell("LIMITS. The pod shop/web has limits of 500m and 128Mi, and the kernel enforces just those.")
    inforce(plane, ["limits", "check", "-n", "shop"], 0)
    tell("Its limits are removed in place.")
    kubectl(plane, "-n", "shop", "patch", "pod", "web", "-p", json.dumps(pods.REMOVE_LIMITS, separators=(",", ":")))


def show_status(plane: ControlPlane) -> None:
    tell("Kubernetes says that it is done: the status shows no limits.")
    kubectl(plane, "-n", "shop", "get", "pod", "web", "-o", "jsonpath={.status.containerStatuses[0].resources}")


@contextlib.contextmanager
def replayed() -> Planted:
    before, after = Recording.load("v1"), Recording.load("v1-incident")
    for recording in (before, after):
        recording.keep_only("web")
    say("Starting a throwaway Kubernetes 1.29.4 control plane")
    with control_plane("1.29.4") as plane, replayed_kubelets(plane) as kubelets:
        tell("The API server is real. The node is a REPLAY of a capture from a real kubelet and kernel;")
        print("# `./run demo --full` does this live on that node.")
        kubelets.replay(before, ["web"])
        remove_limits(plane)
        stored = plane.api.get(pods.INCIDENT)
        after.rename(after.pod("web")["metadata"]["uid"], stored["metadata"]["uid"])
        kubelets.responders[after.node] = lambda request: serve_recording(after, request)
        plane.api.replace(f"{pods.INCIDENT}/status", stored | {"status": after.pod("web")["status"]})
        show_status(plane)

        def cure() -> None:
            tell("Curing LIMITS. The repair writes to a copy of the node's tree here, which the replay then follows.")
            tree = after.write_tree(plane.workspace.path / "cgroup")
            inforce(plane, ["limits", "repair", "--node", after.node, "--cgroup-root", tree.name, "--confirm"], 0)
            after.follow_lifted_limits(tree)

        yield plane, cure


@contextlib.contextmanager
def live() -> Planted:
    with real_node(KINDS["v1"]) as node:
        tell("The API server, the kubelet and the kernel are all real.")
        pod = pods.wait_until_running(node, pods.create(node, "shop", pods.incident_pod()))
        remove_limits(node.plane)
        pods.wait_until_limits_look_removed(node)
        show_status(node.plane)

        def cure() -> None:
            tell(f"Curing LIMITS, on the node. A process in it can fill 200 MiB: {pods.can_allocate(node, pod, 200)}.")
            node.install(inforce_binary())
            command = f"inforce limits repair --node {node.name} --cgroup-root /sys/fs/cgroup --confirm"
            done = node.try_ssh(f"KUBECONFIG=/lab/admin.kubeconfig {command} 2>&1")
            print(f"{node.name}$ {command}\n{done.stdout}", end="")
            expect_exit(done.returncode, 0)
            restarts = node.plane.api.get(pods.INCIDENT)["status"]["containerStatuses"][0]["restartCount"]
            tell(f"A process in it can fill 200 MiB: {pods.can_allocate(node, pod, 200)}. Restarts: {restarts}.")

        yield node.plane, cure
