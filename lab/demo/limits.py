"""The limits incident."""

import json

from lab import pods
from lab.control_plane import ControlPlane, control_plane
from lab.demo.stage import expect_exit, inforce, kubectl, tell
from lab.node import KINDS, real_node
from lab.recording import Recording
from lab.replay import replayed_kubelets, serve_recording
from lab.support import inforce_binary, say


def check(plane: ControlPlane, expected_exit: int) -> None:
    inforce(plane, ["limits", "check", "-n", "shop"], expected_exit)


def show_healthy_pod_and_remove_its_limits(plane: ControlPlane) -> None:
    tell("The pod shop/web has limits of 500m and 128Mi, and the kernel enforces just those.")
    check(plane, 0)
    tell("Its limits are removed in place.")
    kubectl(plane, "-n", "shop", "patch", "pod", "web", "-p", json.dumps(pods.REMOVE_LIMITS, separators=(",", ":")))


def show_drift(plane: ControlPlane) -> None:
    tell("Kubernetes says that it is done: the status shows no limits.")
    kubectl(plane, "-n", "shop", "get", "pod", "web", "-o", "jsonpath={.status.containerStatuses[0].resources}")
    tell("The kernel says otherwise.")
    check(plane, 1)


def replayed() -> None:
    before, after = Recording.load("v1"), Recording.load("v1-incident")
    say("Starting a throwaway Kubernetes 1.29.4 control plane")
    with control_plane("1.29.4") as plane, replayed_kubelets(plane) as kubelets:
        tell("The API server is real. The node is a REPLAY of a capture from a real kubelet and kernel;")
        print("# `./run demo --full` does this live on that node.")
        kubelets.replay(before, ["web"])
        show_healthy_pod_and_remove_its_limits(plane)
        stored = plane.api.get(pods.INCIDENT)
        after.rename(after.pod("web")["metadata"]["uid"], stored["metadata"]["uid"])
        kubelets.responders[after.node] = lambda request: serve_recording(after, request)
        plane.api.replace(f"{pods.INCIDENT}/status", stored | {"status": after.pod("web")["status"]})
        show_drift(plane)


def live() -> None:
    with real_node(KINDS["v1"]) as node:
        tell("The API server, the kubelet and the kernel are all real.")
        pod = pods.wait_until_running(node, pods.create(node, "shop", pods.incident_pod()))
        show_healthy_pod_and_remove_its_limits(node.plane)
        pods.wait_until_limits_look_removed(node)
        show_drift(node.plane)
        tell(f"A process in it can fill 200 MiB: {pods.can_allocate(node, pod, 200)}. The repair runs on the node.")
        node.install(inforce_binary())
        command = f"inforce limits repair --node {node.name} --cgroup-root /sys/fs/cgroup --confirm"
        done = node.try_ssh(f"KUBECONFIG=/lab/admin.kubeconfig {command} 2>&1")
        print(f"{node.name}$ {command}\n{done.stdout}", end="")
        expect_exit(done.returncode, 0)
        check(node.plane, 0)
        restarts = node.plane.api.get(pods.INCIDENT)["status"]["containerStatuses"][0]["restartCount"]
        tell(f"A process in it can fill 200 MiB: {pods.can_allocate(node, pod, 200)}. Restarts: {restarts}.")
