"""The largest, deepest and widest objects that one namespace can get past the API server."""

from lab import canary
from lab.support import Json


def deep_fields(levels: int, api_version: str = "apps/v1") -> list[Json]:
    """For metadata.managedFields. The server drops them if `api_version` is not the object's."""
    fields: Json = {}
    for _ in range(levels):
        fields = {"f:a": fields}
    return [
        {"manager": "a", "operation": "Update", "apiVersion": api_version, "fieldsType": "FieldsV1", "fieldsV1": fields}
    ]


def wide_rollout(name: str) -> Json:
    rollout = canary.rollout(name=name)
    rollout["spec"]["k" * 40_000] = [0] * 50_000
    return rollout


def many_conditions() -> Json:
    """A status of 1.2 MB."""
    return {"status": {"conditions": [{"type": "a"}] * 90_000}}


def many_finalizers() -> Json:
    return {"metadata": {"finalizers": [f"lab.example/{number:06}" for number in range(29_000)]}}


def wide_deployment(name: str, variables: int) -> Json:
    deployment = canary.deployment(name=name, replicas=0)
    deployment["spec"]["template"]["spec"]["containers"][0]["args"] = ["a"] * variables
    return deployment


def large_deployment(name: str) -> Json:
    deployment = canary.deployment(name=name, replicas=0)
    deployment["spec"]["template"]["spec"]["containers"][0]["args"] = ["a" * 1_400_000]
    return deployment
