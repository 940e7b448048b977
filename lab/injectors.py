"""Stand-ins for two mutating webhooks, which change pods as Istio's and EKS's do."""

import json
import secrets
import time

from lab.support import Json
from lab.webhooks import Judge, allow, patched

_STATUS = "sidecar.istio.io/status"


def _without(items: list[Json], *names: str) -> list[Json]:
    return [item for item in items if item["name"] not in names]


def mesh(version: str = "1.24") -> Judge:
    """Takes out what it has injected before, and injects it anew. Some values differ at each call."""

    def inject(request: Json) -> Json:
        metadata, spec = request["object"]["metadata"], request["object"]["spec"]
        if metadata.get("labels", {}).get("sidecar.istio.io/inject") == "false":
            return allow(request)
        workload = metadata.get("generateName") or metadata["name"]
        env = [{"name": "WORKLOAD_NAME", "value": workload}, {"name": f"SINCE_{version[-2:]}", "value": "true"}]
        proxy = {"name": "istio-proxy", "image": f"proxyv2:{version}", "env": env}
        stamps = {
            "injected-at": time.strftime("%FT%T"),
            "nonce": secrets.token_hex(4),
            "by": request["userInfo"]["username"],
        }
        return patched(
            {
                "/spec/containers": [*_without(spec["containers"], "istio-proxy"), proxy],
                "/spec/initContainers": [
                    *_without(spec.get("initContainers", []), "istio-init"),
                    proxy | {"name": "istio-init"},
                ],
                "/spec/volumes": [
                    {"name": "istio-envoy", "emptyDir": {}},
                    *_without(spec.get("volumes", []), "istio-envoy"),
                ],
                "/metadata/labels": metadata.get("labels", {}) | {"security.istio.io/tlsMode": "istio"},
                "/metadata/annotations": metadata.get("annotations", {})
                | stamps
                | {_STATUS: json.dumps({"revision": version})},
            }
        )

    return inject


def pod_identity(roles: dict[str, str]) -> Judge:
    """Gives the pods of a service account that has a role the credentials that they lack."""

    def inject(request: Json) -> Json:
        spec = request["object"]["spec"]
        role = roles.get(spec.get("serviceAccountName", ""))
        if not role:
            return allow(request)
        fields: dict[str, object] = {}
        for index, container in enumerate(spec["containers"]):
            env, mounts = container.get("env", []), container.get("volumeMounts", [])
            if env == _without(env, "AWS_ROLE_ARN"):
                fields[f"/spec/containers/{index}/env"] = [*env, {"name": "AWS_ROLE_ARN", "value": role}]
                mount = {"name": "aws-iam-token", "mountPath": "/var/run/secrets/eks.amazonaws.com/serviceaccount"}
                fields[f"/spec/containers/{index}/volumeMounts"] = [*mounts, mount]
        if not fields:
            return allow(request)
        token = {"serviceAccountToken": {"audience": "sts.amazonaws.com", "path": "token"}}
        volumes = [{"name": "aws-iam-token", "projected": {"sources": [token]}}, *spec.get("volumes", [])]
        return patched(fields | {"/spec/volumes": volumes})

    return inject
