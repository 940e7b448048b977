"""Everyday workloads' manifests, and stand-ins for the kubelets that would run them and for a metrics server."""

import contextlib
import hashlib
import json
import queue
import threading
import urllib.parse
from collections.abc import Iterator
from datetime import UTC, datetime

from lab.api import ApiError
from lab.control_plane import ControlPlane
from lab.https import Handler, https_server
from lab.support import Json
from lab.watch import watching

CONTROLLERS = ("deployment", "replicaset", "statefulset", "daemonset", "job", "cronjob", "garbagecollector")
MORE_CONTROLLERS = ("horizontalpodautoscaling", "resourcequota", "disruption")
ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
METRICS = "metrics.k8s.io/v1beta1"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def manifest(api_version: str, kind: str, name: str, **parts: object) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **parts}


def container(name: str = "app", image: str = "shop:1", **more: object) -> Json:
    return {"name": name, "image": image, "resources": {"requests": {"cpu": "10m"}}, **more}


def template(name: str, *containers: Json, **spec: object) -> Json:
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": list(containers or [container()]), **spec}}


def workload(kind: str = "Deployment", name: str = "web", pods: Json | None = None, **spec: object) -> Json:
    usual: Json = {"selector": {"matchLabels": {"app": name}}, "template": pods or template(name)}
    usual |= {} if kind == "DaemonSet" else {"replicas": 2}
    usual |= {"serviceName": name} if kind == "StatefulSet" else {}
    return manifest("apps/v1", kind, name, spec=usual | spec)


def cron_job(schedule: str, *containers: Json, name: str = "report", **spec: object) -> Json:
    job: Json = {"spec": {"template": template(name, *containers, restartPolicy="Never")}}
    return manifest("batch/v1", "CronJob", name, spec={"schedule": schedule, "jobTemplate": job} | spec)


def config_map(name: str = "settings", **data: str) -> Json:
    return manifest("v1", "ConfigMap", name, data=data)


def variable(key: str, source: str = "settings", kind: str = "configMap", **more: object) -> Json:
    return {"name": key.upper(), "valueFrom": {f"{kind}KeyRef": {"name": source, "key": key, **more}}}


def service(name: str = "web", app: str = "web", target: int | str = 80, **spec: object) -> Json:
    usual: Json = {"selector": {"app": app}, "ports": [{"port": 80, "targetPort": target}]}
    return manifest("v1", "Service", name, spec=usual | spec)


def budget(name: str = "web", app: str = "web") -> Json:
    return manifest(
        "policy/v1", "PodDisruptionBudget", name, spec={"maxUnavailable": 1, "selector": {"matchLabels": {"app": app}}}
    )


def autoscaler(name: str = "web", target: str = "web", **spec: object) -> Json:
    metric = {
        "type": "Resource",
        "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}},
    }
    usual: Json = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": target},
        "minReplicas": 2,
        "maxReplicas": 4,
        "metrics": [metric],
    }
    return manifest("autoscaling/v2", "HorizontalPodAutoscaler", name, spec=usual | spec)


def add_node(plane: ControlPlane, name: str, labels: dict[str, str], runtime: str = "containerd://2.1") -> None:
    room = {"cpu": "64", "memory": "256Gi", "pods": "1000"}
    status = {"allocatable": room, "capacity": room, "nodeInfo": {"containerRuntimeVersion": runtime}}
    usual = {HOST: name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    plane.api.create("/api/v1/nodes", {"metadata": {"name": name, "labels": usual | labels}, "status": status})
    plane.api.merge(f"/api/v1/nodes/{name}", {"spec": {"taints": None}})


def image_id(image: str, build: str = "") -> str:
    repository, _, digest = image.partition("@")
    return (
        f"{repository.partition(':')[0]}@{digest or 'sha256:' + hashlib.sha256((image + build).encode()).hexdigest()}"
    )


def container_status(spec: Json, build: str) -> Json:
    status = {"name": spec["name"], "image": spec["image"], "imageID": "", "ready": False, "restartCount": 0}
    if spec["image"].startswith("missing"):
        return status | {"state": {"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}}}
    status["imageID"] = image_id(spec["image"], build)
    if spec["image"].startswith("crashing"):
        end = {"terminated": {"reason": "Error", "exitCode": 1, "finishedAt": now()}}
        return status | {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": end, "restartCount": 2}
    return status | {"state": {"running": {"startedAt": now()}}, "ready": True}


@contextlib.contextmanager
def kubelets(plane: ControlPlane, namespace: str = "") -> Iterator[dict[tuple[str, str], str]]:
    """Reports on each pod that has a node, and ends those that are deleted.

    An image's name may start with "missing", "crashing" or "done". Yields which build of an image a node holds."""
    builds: dict[tuple[str, str], str] = {}
    pods: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
    started: set[str] = set()

    def tend(pod: Json) -> None:
        path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"
        uid = pod["metadata"]["uid"]
        if "deletionTimestamp" in pod["metadata"]:
            plane.api.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": uid}})
        elif uid not in started:
            started.add(uid)
            statuses = [
                container_status(one, builds.get((pod["spec"]["nodeName"], one["image"]), ""))
                for one in pod["spec"]["containers"]
            ]
            ready = {"type": "Ready", "status": str(all(one["ready"] for one in statuses)), "lastTransitionTime": now()}
            phase = (
                "Succeeded"
                if statuses[0]["image"].startswith("done")
                else "Running"
                if statuses[0]["imageID"]
                else "Pending"
            )
            plane.api.patch(
                f"{path}/status",
                {"status": {"phase": phase, "startTime": now(), "conditions": [ready], "containerStatuses": statuses}},
            )

    def work() -> None:
        for pod in iter(pods.get, None):
            with contextlib.suppress(ApiError, OSError):  # it has gone
                tend(pod)

    def on_event(kind: str, pod: Json) -> None:
        if kind != "DELETED" and "nodeName" in pod["spec"]:
            pods.put(pod)

    threading.Thread(target=work, daemon=True).start()
    with watching(plane.api, f"/api/v1/namespaces/{namespace}/pods" if namespace else "/api/v1/pods", on_event):
        try:
            yield builds
        finally:
            pods.put(None)


@contextlib.contextmanager
def metrics_server(plane: ControlPlane) -> Iterator[None]:
    """Says that every container uses 1m of CPU."""

    def respond(request: Handler) -> None:
        url = urllib.parse.urlparse(request.path)
        if url.path == f"/apis/{METRICS}":
            served = {"name": "pods", "namespaced": True, "kind": "PodMetrics", "verbs": ["get", "list"]}
            body: Json = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": METRICS, "resources": [served]}
        elif url.path.endswith("/pods"):
            pods = plane.api.get(f"/api/v1{url.path.removeprefix(f'/apis/{METRICS}')}?{url.query}")["items"]
            items = [
                {
                    "metadata": {"name": pod["metadata"]["name"]},
                    "timestamp": "2100-01-01T00:00:00Z",
                    "window": "15s",
                    "containers": [{"name": one["name"], "usage": {"cpu": "1m"}} for one in pod["spec"]["containers"]],
                }
                for pod in pods
            ]
            body = {"kind": "PodMetricsList", "apiVersion": METRICS, "items": items}
        else:
            request.reply(b"", 404)
            return
        request.reply(json.dumps(body).encode(), headers={"Content-Type": "application/json"})

    with https_server(plane.authority.server("DNS:metrics.lab"), respond) as port:
        plane.proxy.routes["metrics.lab:443"] = port
        external = {"type": "ExternalName", "externalName": "metrics.lab"}
        plane.api.create("/api/v1/namespaces/kube-system/services", manifest("v1", "Service", "metrics", spec=external))
        spec = {
            "group": "metrics.k8s.io",
            "version": "v1beta1",
            "groupPriorityMinimum": 100,
            "versionPriority": 100,
            "insecureSkipTLSVerify": True,
            "service": {"namespace": "kube-system", "name": "metrics"},
        }
        plane.api.create(
            "/apis/apiregistration.k8s.io/v1/apiservices",
            {"metadata": {"name": "v1beta1.metrics.k8s.io"}, "spec": spec},
        )
        yield
