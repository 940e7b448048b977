"""The rollout incident, and its cure."""

from lab import canary, kruise
from lab.canary import INCIDENT_SIZES, Controller, image_of
from lab.control_plane import ControlPlane
from lab.demo.stage import inforce, kubectl, tell
from lab.support import PROJECT, Json
from lab.watch import watching

SETS = "/apis/apps/v1/namespaces/store/replicasets"
OLD, NEW = "nginx:1.27", "nginx:1.28"


def plant(plane: ControlPlane) -> None:
    tell("ROLLOUT. A Kruise Rollout's step says 1%, and the autoscaler has gone up and down. Kruise doesn't run here:")
    print("# its ReplicaSets are STAGED as the incident left them.")
    kruise.define_rollouts(plane, "rollouts.kruise.io", [kruise.version("v1beta1")])
    kruise.hold_release(plane, "store", 28, {"v1": 23, "v2": 5})
    kubectl(plane, "-n", "store", "get", "replicasets")


def scale(plane: ControlPlane, size: int) -> dict[str, int]:
    def settled() -> dict[str, int] | None:
        sets = plane.api.get(SETS)["items"]
        split = {image_of(one): one["status"].get("availableReplicas", 0) for one in sets}
        return split if sum(split.values()) == sum(one["spec"]["replicas"] for one in sets) == size else None

    plane.api.merge("/apis/apps/v1/namespaces/store/deployments/web/scale", {"spec": {"replicas": size}})
    return plane.workspace.wait_for(f"{size} pods", settled)


def show_a_release(plane: ControlPlane) -> None:
    canaries = []

    def note(_: str, replica_set: Json) -> None:
        if image_of(replica_set) == NEW:
            canaries.append(replica_set["spec"]["replicas"])

    for name in ("deployment", "rollout"):  # `scale` plays the autoscaler
        plane.kubectl("-n", "store", "apply", "-f", str(PROJECT / f"examples/canary/{name}.yaml"))
    scale(plane, 8)
    plane.kubectl("-n", "store", "wait", "rollout/web", "--for=condition=Protected")
    tell("Its controller runs now, beside the real kube-controller-manager. A stand-in makes the pods Ready.")
    with watching(plane.api, SETS, note):
        kubectl(plane, "-n", "store", "set", "image", "deployment/web", f"app={NEW}")
        inforce(plane, ["rollout", "status", "web", "-n", "store", "--until-approval"], 0)
        tell("The same changes of scale as in the incident:")
        for size in INCIDENT_SIZES:
            split = scale(plane, size)
            print(f"{size:3} replicas: {split[NEW]} canary, {split[OLD]} stable", flush=True)
    print(f"The most canaries at any moment: {max(canaries)}")


def cure(plane: ControlPlane) -> None:
    tell("Curing ROLLOUT. The staged release is cleared away, and inforce takes over the same kind of manifests.")
    plane.api.delete(f"{canary.ROLLOUTS}/namespaces/store/rollouts/web")
    for resource in ("deployments", "replicasets"):
        plane.api.delete(f"/apis/apps/v1/namespaces/store/{resource}")
    inforce(plane, ["rollout", "takeover", "--confirm"], 0)
    plane.start_controllers(["deployment", "replicaset"])
    Controller(plane).start().wait_until_it_leads()
    show_a_release(plane)
