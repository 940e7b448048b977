"""A Service with its routes, and Rollouts that split them."""

from lab import canary
from lab.support import Json
from lab.traffic.pods import PORT

ROUTERS: dict[str, Json] = {"gateway": {"httpRouteName": "web"}, "ingress": {"name": "web"}}


def service(name: str = "web", **selector: str) -> Json:
    spec = {"selector": {"app": "web"} | selector, "ports": [{"name": "http", "port": 80, "targetPort": PORT}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def rule(path: str = "/", **weights: int) -> Json:
    backends = [
        {"name": name.replace("_", "-"), "port": 80, "weight": weight}
        for name, weight in (weights or {"web": 1}).items()
    ]
    return {"matches": [{"path": {"type": "PathPrefix", "value": path}}], "backendRefs": backends}


def http_route(host: str, *rules: Json, name: str = "web") -> Json:
    spec = {
        "parentRefs": [{"name": "public", "namespace": "default"}],
        "hostnames": [host],
        "rules": list(rules or [rule()]),
    }
    return {"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": name}, "spec": spec}


def ingress(host: str, paths: dict[str, str] | None = None, name: str = "web") -> Json:
    """`paths` has the Service of each."""
    entries = [
        {"path": path, "pathType": "Prefix", "backend": {"service": {"name": backend, "port": {"number": 80}}}}
        for path, backend in (paths or {"/": "web"}).items()
    ]
    spec = {"ingressClassName": "nginx", "rules": [{"host": host, "http": {"paths": entries}}]}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name}, "spec": spec}


def step(replicas: int | str, traffic: int | None = None, **more: object) -> Json:
    entry: Json = {"replicas": replicas, **more}
    return entry if traffic is None else entry | {"traffic": f"{traffic}%"}


def routed_rollout(
    router: str, *steps: Json, grace: int = 1, is_blue_green: bool = False, name: str = "web", kind: str = "Deployment"
) -> Json:
    routings = [{"service": name, "gracePeriodSeconds": grace, router: ROUTERS[router]}]
    rollout = canary.rollout(*steps, name=name, kind=kind, trafficRoutings=routings)
    if is_blue_green:
        rollout["spec"]["strategy"] = {"blueGreen": {"steps": list(steps), "trafficRoutings": routings}}
    return rollout


def with_image(image: str, lingers: int) -> Json:
    """A patch for a workload whose pods serve on for that many seconds once they are deleted."""
    patch = canary.with_image(image)
    patch["spec"]["template"]["spec"]["containers"][0]["lifecycle"] = (
        {"preStop": {"sleep": {"seconds": lingers}}} if lingers else None
    )
    return patch
