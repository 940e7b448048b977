"""The kinds of wgpolicyk8s.io, with a schema of our own for the fields that the monitor writes."""

import json

from lab.control_plane import ControlPlane
from lab.support import Json

GROUP = "/apis/wgpolicyk8s.io/v1alpha2"


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


def define(plane: ControlPlane) -> None:
    text, number = {"type": "string"}, {"type": "integer"}
    results = ["pass", "fail", "warn", "error", "skip"]
    result = _object(
        **dict.fromkeys(["source", "category", "policy", "message"], text),
        result=text | {"enum": results},
        severity=text | {"enum": ["critical", "high", "low", "medium", "info"]},
        scored={"type": "boolean"},
        resources={"type": "array", "items": _object(kind=text, namespace=text, name=text)},
        properties={"type": "object", "additionalProperties": text},
        timestamp=_object(seconds=number, nanos=number),
    )
    schema = _object(results={"type": "array", "items": result}, summary=_object(**dict.fromkeys(results, number)))
    versions = [{"name": "v1alpha2", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}]
    for kind, scope in (("PolicyReport", "Namespaced"), ("ClusterPolicyReport", "Cluster")):
        names = {"kind": kind, "plural": f"{kind.lower()}s"}
        spec = {"group": "wgpolicyk8s.io", "scope": scope, "names": names, "versions": versions}
        manifest = {"metadata": {"name": f"{names['plural']}.wgpolicyk8s.io"}, "spec": spec}
        plane.api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", manifest)
    plane.workspace.wait_for("both kinds", lambda: json.dumps(plane.api.find(GROUP)).count('policyreports"') == 2)


def results_in(plane: ControlPlane, namespace: str = "") -> list[Json]:
    """Of the monitor's report there, or of the cluster's."""
    path = f"{GROUP}/namespaces/{namespace}/policyreports" if namespace else f"{GROUP}/clusterpolicyreports"
    return list((plane.api.find(f"{path}/inforce") or {}).get("results", []))
