"""What Kruise Rollout's chart leaves in a cluster, and a release as Kruise would hold it. Kruise itself doesn't run."""

from lab import canary, webhooks
from lab.control_plane import ControlPlane
from lab.support import Json

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
CRD = f"{DEFINITIONS}/rollouts.rollouts.kruise.io"
HOME = "kruise-rollout"
WORKLOAD_LABEL = "rollouts.kruise.io/workload-type"


def version(name: str, is_stored: bool = True) -> Json:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {"name": name, "served": True, "storage": is_stored, "schema": schema, "subresources": {"status": {}}}


def define_rollouts(plane: ControlPlane, group: str, versions: list[Json], **more: Json) -> None:
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "Rollout", "plural": "rollouts"},
        "versions": versions,
    }
    helm = {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": {"meta.helm.sh/release-name": HOME}}
    plane.api.create(DEFINITIONS, {"metadata": {"name": f"rollouts.{group}"} | helm, "spec": spec | more})
    (stored,) = (one["name"] for one in versions if one["storage"])
    plane.workspace.wait_for(
        "the CRD",
        lambda: plane.api.find(f"/apis/{group}/{stored}") and plane.api.find(f"/apis/{group}/{stored}/rollouts"),
    )


def dead_service(path: str) -> Json:
    return {"service": {"namespace": HOME, "name": "kruise-rollout-webhook-service", "path": path}}


def conversion(client: Json) -> Json:
    return {"strategy": "Webhook", "webhook": {"clientConfig": client, "conversionReviewVersions": ["v1", "v1beta1"]}}


def install_crd(plane: ControlPlane) -> None:
    versions = [version("v1alpha1", is_stored=False), version("v1beta1")]
    define_rollouts(plane, "rollouts.kruise.io", versions, conversion=conversion(dead_service("/convert")))


def webhook_configuration() -> Json:
    """With the one webhook that Deployments come to."""
    hook = {
        "name": "mdeployment.kb.io",
        "clientConfig": dead_service("/mutate-apps-v1-deployment"),
        "rules": [webhooks.resource_rule("deployments", group="apps", operations=("UPDATE",))],
        "objectSelector": {"matchExpressions": [{"key": WORKLOAD_LABEL, "operator": "Exists"}]},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    return webhooks.rule(webhooks.MUTATING, "kruise-rollout-mutating-webhook-configuration", webhooks=[hook])


def store_sets(plane: ControlPlane, owner: Json, counts: dict[str, int], hash_label: str = "pod-template-hash") -> None:
    """A ReplicaSet for each image, with every pod available. The image is its hash too."""
    sets = f"/apis/apps/v1/namespaces/{owner['metadata']['namespace']}/replicasets"
    reference = {key: (owner | owner["metadata"])[key] for key in ("apiVersion", "kind", "name", "uid")} | {
        "controller": True
    }
    for image, count in counts.items():
        template = canary.deployment(image, owner["metadata"]["name"])["spec"]["template"]
        labels = template["metadata"]["labels"] = template["metadata"]["labels"] | {hash_label: image}
        metadata = {"name": f"{reference['name']}-{image}", "labels": labels, "ownerReferences": [reference]}
        plane.api.create(
            sets,
            {
                "metadata": metadata,
                "spec": {"replicas": count, "selector": {"matchLabels": labels}, "template": template},
            },
        )
        status = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), count) | {"observedGeneration": 1}
        plane.api.merge(f"{sets}/{metadata['name']}/status", {"status": status})


def hold_release(
    plane: ControlPlane,
    namespace: str,
    replicas: int,
    counts: dict[str, int],
    state: str = "StepPaused",
    **more: object,
) -> None:
    """From v1 to v2, at a first step of 1%."""
    plane.ensure_namespace(namespace)
    held = canary.deployment("v2", replicas=replicas, paused=True, strategy={"type": "Recreate"})
    store_sets(plane, plane.api.create(f"/apis/apps/v1/namespaces/{namespace}/deployments", held), counts)
    rollouts = f"{canary.ROLLOUTS}/namespaces/{namespace}/rollouts"
    manifest = canary.rollout()
    manifest["spec"]["strategy"]["canary"] |= more
    plane.api.create(rollouts, manifest)
    where = {"currentStepIndex": 1, "currentStepState": state, "stableRevision": "v1", "podTemplateHash": "v2"}
    plane.api.merge(
        f"{rollouts}/web/status", {"status": {"phase": "Progressing", "observedGeneration": 1, "canaryStatus": where}}
    )
