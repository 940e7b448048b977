"""The rollout incident, and its cure."""

from lab import canary, kruise
from lab.canary import INCIDENT_SIZES, Controller, image_of
from lab.control_plane import ControlPlane, control_plane
from lab.demo.stage import inforce, kubectl, tell
from lab.support import PROJECT, Json, say
from lab.watch import watching

SETS = "/apis/apps/v1/namespaces/shop/replicasets"
OLD, NEW = "nginx:1.27", "nginx:1.28"


def show_what_kruise_leaves(plane: ControlPlane) -> None:
    tell("A Kruise Rollout's step says 1%, and the autoscaler has gone up and down. Kruise doesn't run here:")
    print("# these ReplicaSets are STAGED as the incident left them.")
    kruise.define_rollouts(plane, "rollouts.kruise.io", [kruise.version("v1beta1")])
    kruise.hold_release(plane, "incident", 28, {"v1": 23, "v2": 5})
    inforce(plane, ["rollout", "check", "-n", "incident"], 1)
    plane.api.delete(f"{canary.ROLLOUTS}/namespaces/incident/rollouts/web")
    plane.api.delete("/apis/apps/v1/namespaces/incident/replicasets")
    tell("inforce takes the same manifests.")
    inforce(plane, ["rollout", "takeover", "--confirm"], 0)


def scale(plane: ControlPlane, size: int) -> dict[str, int]:
    def settled() -> dict[str, int] | None:
        sets = plane.api.get(SETS)["items"]
        split = {image_of(one): one["status"].get("availableReplicas", 0) for one in sets}
        return split if sum(split.values()) == sum(one["spec"]["replicas"] for one in sets) == size else None

    plane.api.merge("/apis/apps/v1/namespaces/shop/deployments/web/scale", {"spec": {"replicas": size}})
    return plane.workspace.wait_for(f"{size} pods", settled)


def show_a_release(plane: ControlPlane) -> None:
    canaries = []

    def note(_: str, replica_set: Json) -> None:
        if image_of(replica_set) == NEW:
            canaries.append(replica_set["spec"]["replicas"])

    plane.ensure_namespace("shop")
    plane.kubectl("-n", "shop", "apply", "-f", str(PROJECT / "examples/canary"))
    scale(plane, 8)
    plane.kubectl("-n", "shop", "wait", "rollout/web", "--for=condition=Protected")
    tell("Its controller runs now, beside the real kube-controller-manager. A stand-in makes the pods Ready.")
    with watching(plane.api, SETS, note):
        kubectl(plane, "-n", "shop", "set", "image", "deployment/web", f"app={NEW}")
        inforce(plane, ["rollout", "status", "web", "-n", "shop", "--until-approval"], 0)
        tell("The same changes of scale as in the incident:")
        for size in INCIDENT_SIZES:
            split = scale(plane, size)
            print(f"{size:3} replicas: {split[NEW]} canary, {split[OLD]} stable", flush=True)
    print(f"The most canaries at any moment: {max(canaries)}")
    inforce(plane, ["rollout", "check", "-n", "shop"], 0)


def show() -> None:
    say("Starting a throwaway Kubernetes 1.34.3 control plane")
    with control_plane("1.34.3") as plane, canary.ready_pods(plane):
        show_what_kruise_leaves(plane)
        plane.start_controllers(["deployment", "replicaset"])
        Controller(plane).start().wait_until_it_leads()
        show_a_release(plane)
