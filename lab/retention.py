"""Manifests of the retention resources."""

from lab.support import Json

GROUP = "/apis/inforce.dev/v1alpha1"
DEFAULTS = f"{GROUP}/clusterretentionpolicies"
RUNS = "pipelineruns.tekton.dev"


def policies_in(namespace: str) -> str:
    return f"{GROUP}/namespaces/{namespace}/retentionpolicies"


def rule(hours: float, **more: object) -> Json:
    return {"name": "ci", "resource": RUNS, "minAgeHours": hours, "keepPerGroup": 0, **more}


def cluster_policy(*rules: Json, name: str = "ci", **more: object) -> Json:
    tenants = {"resources": [RUNS], "minAgeHours": 6, "maxAgeHours": 2160}
    spec: Json = {"retention": rules, "tenants": tenants, "deletesPerSecond": 0, **more}
    kind: Json = {"apiVersion": "inforce.dev/v1alpha1", "kind": "ClusterRetentionPolicy"}
    return kind | {"metadata": {"name": name}, "spec": spec}


def team_policy(namespace: str, *rules: Json, name: str = "ci", **more: object) -> Json:
    kind: Json = {"apiVersion": "inforce.dev/v1alpha1", "kind": "RetentionPolicy"}
    return kind | {"metadata": {"name": name, "namespace": namespace}, "spec": {"retention": rules} | more}
