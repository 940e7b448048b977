"""The rollout incident's manifests, inforce's controller, and a stand-in for the kubelet that makes pods Ready."""

import contextlib
import http.client
import queue
import threading
from collections.abc import Iterator
from pathlib import Path

from lab.api import ApiError
from lab.control_plane import ControlPlane
from lab.daemon import Daemon
from lab.support import Json
from lab.watch import watching
from lab.workspace import free_port

CONTROLLERS = ("deployment", "replicaset", "garbagecollector", "horizontalpodautoscaling")
INCIDENT_SIZES = (8, 28, 24, 20, 16, 12, 8, 28)
ROLLOUTS = "/apis/rollouts.kruise.io/v1beta1"


def deployment(
    image: str = "v1", name: str = "web", surge: int | str = 6, unavailable: int | str = 0, **spec: object
) -> Json:
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": image}]}}
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
    body = {"selector": {"matchLabels": labels}, "strategy": strategy, "template": template, **spec}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": body}


def rollout(*steps: int | str | Json, name: str = "web", **canary: object) -> Json:
    entries = [step if isinstance(step, dict) else {"replicas": step} for step in steps or ("1%", "50%", "100%")]
    spec = {
        "workloadRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
        "strategy": {"canary": {"enableExtraWorkloadForCanary": False, "steps": entries, **canary}},
    }
    return {"apiVersion": "rollouts.kruise.io/v1beta1", "kind": "Rollout", "metadata": {"name": name}, "spec": spec}


def with_image(image: str) -> Json:
    return {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": image}]}}}}


def image_of(holder: Json) -> str:
    """Of a pod, or of what has a template."""
    return str(holder["spec"].get("template", holder)["spec"]["containers"][0]["image"])


@contextlib.contextmanager
def ready_pods(plane: ControlPlane, namespace: str = "") -> Iterator[None]:
    """Makes each new pod Ready, unless it has a node or its image's name starts with "broken"."""
    new_pods: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}

    def make_ready() -> None:
        for pod in iter(new_pods.get, None):
            path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}/status"
            for _ in range(300):
                try:
                    plane.api.patch(path, {"status": status})
                    break
                except (OSError, http.client.HTTPException, ApiError) as error:
                    if getattr(error, "status", 0) == 404 or is_over.wait(0.1):  # else the server is restarting
                        break

    def on_event(kind: str, pod: Json) -> None:
        if kind == "ADDED" and "nodeName" not in pod["spec"] and not image_of(pod).startswith("broken"):
            new_pods.put(pod)

    is_over = threading.Event()
    threading.Thread(target=make_ready, daemon=True).start()
    with watching(plane.api, f"/api/v1/namespaces/{namespace}/pods" if namespace else "/api/v1/pods", on_event):
        try:
            yield
        finally:
            is_over.set()
            new_pods.put(None)


def set_ready(plane: ControlPlane, pod: Json, is_ready: bool) -> None:
    path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}/status"
    plane.api.patch(path, {"status": {"conditions": [{"type": "Ready", "status": str(is_ready)}]}})


class Controller(Daemon):
    """One replica of `inforce controller`."""

    def __init__(self, plane: ControlPlane, *flags: str, kubeconfig: Path | None = None, front_port: int = 0) -> None:
        """`front_port` is that of a load balancer before the replicas' webhooks."""
        self.port = free_port()
        own = ["controller", "--install-crds", "--webhook-url", f"https://127.0.0.1:{front_port or self.port}"]
        own += ["--listen", f"127.0.0.1:{self.port}"] if front_port else []
        super().__init__(plane, *own, *flags, kubeconfig=kubeconfig)

    def wait_until_it_leads(self) -> "Controller":
        self.plane.workspace.wait_for("the controller to lead", lambda: self.metric("inforce_controller_caches_synced"))
        return self
