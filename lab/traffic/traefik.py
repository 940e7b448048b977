"""A real Traefik, which serves HTTPRoutes and imitates ingress-nginx, and the objects that it needs."""

import contextlib
import http.client
import itertools
from pathlib import Path

from lab import programs
from lab.control_plane import ControlPlane
from lab.kruise import DEFINITIONS
from lab.support import Json

GATEWAY_API = "/apis/gateway.networking.k8s.io/v1"
NETWORKING = "/apis/networking.k8s.io/v1"
PORT = 8000
_numbers = itertools.count(1)


def _open(default: object = None, **fields: Json) -> Json:
    schema: Json = {"type": "object", "x-kubernetes-preserve-unknown-fields": True, "properties": fields}
    return schema if default is None else schema | {"default": default}


def _list(items: Json, **more: object) -> Json:
    return {"type": "array", "items": items, **more}


def _text(default: str) -> Json:
    return {"type": "string", "default": default}


def _route_schema() -> Json:
    """With the defaults and the bound of Gateway API's own, which a route as people write it relies on."""
    root = {"type": "PathPrefix", "value": "/"}
    pair = _list(_open(type=_text("Exact")))
    match = _open(path=_open(root, type=_text("PathPrefix"), value=_text("/")), headers=pair, queryParams=pair)
    backend = _open(group=_text(""), kind=_text("Service"), weight={"type": "integer", "default": 1, "maximum": 10**6})
    rule = _open(matches=_list(match, default=[{"path": root}]), backendRefs=_list(backend))
    parent = _open(group=_text("gateway.networking.k8s.io"), kind=_text("Gateway"))
    return _open(spec=_open(parentRefs=_list(parent), rules=_list(rule, maxItems=16)))


def define_gateway_api(plane: ControlPlane) -> None:
    """Our own short CRDs. Traefik serves nothing until it has all seven kinds."""
    plurals = {"GatewayClass": "gatewayclasses", "BackendTLSPolicy": "backendtlspolicies"}
    for kind in (*plurals, "Gateway", "HTTPRoute", "GRPCRoute", "TLSRoute", "ReferenceGrant"):
        plural = plurals.get(kind, f"{kind.lower()}s")
        name = "v1beta1" if kind == "ReferenceGrant" else "v1"
        schema = {"openAPIV3Schema": _route_schema() if kind == "HTTPRoute" else _open()}
        spec = {
            "group": "gateway.networking.k8s.io",
            "scope": "Cluster" if kind == "GatewayClass" else "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [
                {"name": name, "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
            ],
        }
        annotations = {"api-approved.kubernetes.io": "unapproved, for a lab"}
        plane.api.create(
            DEFINITIONS, {"metadata": {"name": f"{plural}.{spec['group']}", "annotations": annotations}, "spec": spec}
        )
    plane.kubectl("wait", "--for=condition=Established", "crd", "--all")


def add_classes(plane: ControlPlane) -> None:
    """The GatewayClass traefik with its Gateway default/public, and the IngressClass nginx."""
    define_gateway_api(plane)
    version = {"apiVersion": GATEWAY_API.removeprefix("/apis/")}
    spec: Json = {"controllerName": "traefik.io/gateway-controller"}
    plane.api.create(
        f"{GATEWAY_API}/gatewayclasses",
        version | {"kind": "GatewayClass", "metadata": {"name": "traefik"}, "spec": spec},
    )
    listener = {"name": "web", "port": PORT, "protocol": "HTTP", "allowedRoutes": {"namespaces": {"from": "All"}}}
    spec = {"gatewayClassName": "traefik", "listeners": [listener]}
    plane.api.create(
        f"{GATEWAY_API}/namespaces/default/gateways",
        version | {"kind": "Gateway", "metadata": {"name": "public"}, "spec": spec},
    )
    plane.api.create(
        f"{NETWORKING}/ingressclasses", {"metadata": {"name": "nginx"}, "spec": {"controller": "k8s.io/ingress-nginx"}}
    )


class Traefik:
    """One replica. Each has an address of its own, as the Gateway names one port."""

    def __init__(
        self, plane: ControlPlane, address: str = "", kubeconfig: Path | None = None, throttle: str = "2s"
    ) -> None:
        """It loads at most one change in each `throttle`; 2 s is its default."""
        number = next(_numbers)
        self.plane, self.name = plane, f"traefik-{number}"
        self.address = address or f"127.0.1.{number}"
        self.url = f"http://{self.address}:{PORT}"
        flags = {
            "global.checknewversion": "false",
            "global.sendanonymoususage": "false",
            "entrypoints.web.address": f"{self.address}:{PORT}",
            "providers.kubernetesgateway": "true",
            "providers.kubernetesingressnginx": "true",
            "providers.providersthrottleduration": throttle,
        }
        command: list[str | Path] = ["env", f"KUBECONFIG={kubeconfig or plane.kubeconfig}", programs.traefik()]
        plane.workspace.start(self.name, [*command, *(f"--{name}={value}" for name, value in flags.items())])
        plane.workspace.wait_for("Traefik", lambda: self.get("none")[0])

    def get(self, host: str, path: str = "/", headers: dict[str, str] | None = None) -> tuple[int, str]:
        """The status is 0 if there is no answer. Of a redirect, the text is its target."""
        with (
            contextlib.suppress(OSError, http.client.HTTPException),
            contextlib.closing(http.client.HTTPConnection(self.address, PORT, timeout=10)) as connection,
        ):
            connection.request("GET", path, headers={"Host": host} | (headers or {}))
            reply = connection.getresponse()
            return reply.status, reply.getheader("Location") or reply.read().decode()
        return 0, ""

    def close(self) -> None:
        self.plane.workspace.kill(self.name)
