"""Admission webhooks over HTTPS on loopback, and the manifests that register them."""

import base64
import contextlib
import itertools
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from lab.api import Api, ApiError
from lab.control_plane import ControlPlane
from lab.https import Handler, https_server
from lab.support import Json

GROUP = "admissionregistration.k8s.io"
VALIDATING, MUTATING = "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"
POLICY, BINDING = "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"
MUTATING_POLICY, MUTATING_BINDING = "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"
# For an API server of 1.34, which serves them only if it is told to.
MUTATING_POLICY_FLAGS = {"feature-gates": "MutatingAdmissionPolicy=true", "runtime-config": f"{GROUP}/v1beta1=true"}

# From an AdmissionReview's request to its response.
Judge = Callable[[Json], Json]


def allow(_: Json) -> Json:
    return {"allowed": True}


def deny_unless_allowed_pod(request: Json) -> Json:
    if request["name"] == "allowed-pod":
        return allow(request)
    return {"allowed": False, "status": {"message": "only allowed-pod may run here"}}


def slow(seconds: float) -> Judge:
    """Allows everything, but takes its time over real writes, as one with side effects does."""

    def judge(request: Json) -> Json:
        time.sleep(0 if request["dryRun"] else seconds)
        return allow(request)

    return judge


def patched(fields: dict[str, object]) -> Json:
    """A response that sets each of these paths."""
    patch = json.dumps([{"op": "add", "path": path, "value": value} for path, value in fields.items()])
    return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(patch.encode()).decode()}


def add(path: str, value: object) -> Judge:
    return lambda _: patched({path: value})


def resource_rule(*resources: str, group: str = "", operations: tuple[str, ...] = ("CREATE",)) -> Json:
    return {"apiGroups": [group], "apiVersions": ["v1"], "operations": list(operations), "resources": list(resources)}


def in_namespace(name: str) -> Json:
    return {"matchLabels": {"kubernetes.io/metadata.name": name}}


def _api_version(kind: str) -> str:
    return f"{GROUP}/{'v1beta1' if kind in (MUTATING_POLICY, MUTATING_BINDING) else 'v1'}"


def rule(kind: str, name: str, **body: object) -> Json:
    return {"apiVersion": _api_version(kind), "kind": kind, "metadata": {"name": name}, **body}


def collection_of(kind: str) -> str:
    return f"/apis/{_api_version(kind)}/{kind.lower()}s".replace("policys", "policies")


def path_of(manifest: Json) -> str:
    return f"{collection_of(manifest['kind'])}/{manifest['metadata']['name']}"


def reference_to(manifest: Json) -> str:
    return f"{manifest['kind'].lower()}/{manifest['metadata']['name']}"


def store(api: Api, manifest: Json) -> Json:
    """Creates a rule, or replaces it."""
    while stored := api.find(path_of(manifest)):
        metadata = manifest["metadata"] | {"resourceVersion": stored["metadata"]["resourceVersion"]}
        try:
            return api.replace(path_of(manifest), manifest | {"metadata": metadata})
        except ApiError as error:
            if error.status != 409:
                raise
    return api.create(collection_of(manifest["kind"]), manifest)


def refusal_of(api: Api, namespace: str, pod: Json, dry_run: bool = True) -> str:
    """Why the server refuses to create the pod, or "" if it doesn't."""
    try:
        api.create(f"/api/v1/namespaces/{namespace}/pods{'?dryRun=All' if dry_run else ''}", pod)
    except ApiError as error:
        return error.message
    return ""


@dataclass
class Webhooks:
    ca_bundle: str
    port: int = 0
    _judges: dict[str, Judge] = field(default_factory=dict)
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def hook(self, name: str, namespace: str, judge: Judge, **more: object) -> Json:
        """One entry of a configuration, on pods that are created in `namespace`."""
        path = f"/{next(self._numbers)}"
        self._judges[path] = judge
        return {
            "name": f"{name}.lab.example",
            "clientConfig": {"url": f"https://127.0.0.1:{self.port}{path}", "caBundle": self.ca_bundle},
            "rules": [resource_rule("pods")],
            "namespaceSelector": in_namespace(namespace),
            "sideEffects": "NoneOnDryRun",
            "admissionReviewVersions": ["v1"],
            **more,
        }

    def respond(self, call: Handler) -> None:
        review = json.loads(call.body)
        request = review.pop("request")
        review["response"] = {"uid": request["uid"]} | self._judges[call.path.partition("?")[0]](request)
        call.reply(json.dumps(review).encode(), headers={"Content-Type": "application/json"})


@contextlib.contextmanager
def webhook_server(plane: ControlPlane) -> Iterator[Webhooks]:
    webhooks = Webhooks(base64.b64encode(plane.authority.certificate.read_bytes()).decode())
    with https_server(plane.authority.server("IP:127.0.0.1"), webhooks.respond) as webhooks.port:
        yield webhooks
