"""The pods that the tests, the demo and the recordings run on the real nodes."""

import json

from lab.control_plane import ControlPlane
from lab.guest_image import IMAGE
from lab.node import Node
from lab.support import Json, LabError

HEALTHY = "healthy"
INCIDENT = "/api/v1/namespaces/shop/pods/web"
REMOVE_LIMITS: Json = {"spec": {"containers": [{"name": "nginx", "resources": {"limits": None}}]}}


def resources(requests: str = "", limits: str = "") -> Json:
    """Each side is written as in `cpu=250m,memory=64Mi`."""
    sides = {"requests": requests, "limits": limits}
    return {side: dict(pair.split("=") for pair in text.split(",")) for side, text in sides.items() if text}


def container(name: str = "app", requests: str = "", limits: str = "", **more: object) -> Json:
    return {"name": name, "image": IMAGE, "imagePullPolicy": "Never", "resources": resources(requests, limits), **more}


def pod(name: str, *containers: Json, **spec: object) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"app": name}},
        "spec": {"containers": list(containers), "terminationGracePeriodSeconds": 2, **spec},
    }


def incident_pod() -> Json:
    return pod("web", container("nginx", "cpu=250m,memory=64Mi", "cpu=500m,memory=128Mi"))


def healthy_pods(node: Node) -> list[Json]:
    """One pod for each rule that leads from a spec to the kernel."""
    small, capped = "cpu=10m,memory=16Mi", "cpu=100m,memory=48Mi"
    limited = container("app", small, capped)
    sidecar = container("sidecar", small, "cpu=200m,memory=64Mi", restartPolicy="Always")
    big_init = container("init", small, "cpu=1,memory=256Mi", command=["true"])
    open_init = container("init", command=["true"])
    secret = [{"name": "PASSWORD", "value": "never-in-a-capture"}]
    pods = [
        pod("best-effort", container()),
        pod("requests-only", container("app", "cpu=50m,memory=32Mi")),
        pod("burstable", container("app", "cpu=250m,memory=64Mi", "cpu=500m,memory=128Mi", env=secret)),
        pod("guaranteed", container("app", limits="cpu=100m,memory=64Mi")),
        pod("odd-cpu", container("app", small, "cpu=417m,memory=64Mi")),
        pod("tiny-cpu", container("app", "cpu=1m", "cpu=5m")),
        pod("decimal-memory", container("app", small, "memory=100M")),
        pod("zero-request", container("app", "cpu=0", "cpu=1500m")),
        pod("both-limited", limited, container("other", small, "cpu=250m,memory=40Mi")),
        pod("one-limited", limited, container("other", small)),
        pod("big-init", limited, initContainers=[big_init]),
        pod("open-init", limited, initContainers=[open_init]),
        pod("sidecar", limited, initContainers=[sidecar]),
        pod("sidecar-then-init", limited, initContainers=[sidecar, big_init]),
        pod("sidecar-then-open-init", limited, initContainers=[sidecar, open_init]),
        pod("overhead", container("app", small, "cpu=300m,memory=64Mi"), runtimeClassName="overhead"),
        pod("overhead-best-effort", container(), runtimeClassName="overhead"),
    ]
    if node.kind.cgroup_version == 2:
        pods += [
            pod(
                "pod-level",
                container(),
                limited | {"name": "other"},
                resources=resources(capped, "cpu=700m,memory=96Mi"),
            ),
            pod("crun", container("app", "cpu=100m,memory=16Mi", "cpu=417m,memory=64Mi"), runtimeClassName="crun"),
            pod("pod-level-requests", container(), resources=resources("cpu=120m,memory=32Mi")),
        ]
    return pods


def create(node: Node, namespace: str, manifest: Json) -> str:
    """Returns the pod's path. There is no scheduler, so it is bound here."""
    node.plane.ensure_namespace(namespace)
    pods = f"/api/v1/namespaces/{namespace}/pods"
    node.plane.api.create(pods, manifest | {"spec": manifest["spec"] | {"nodeName": node.name}})
    return f"{pods}/{manifest['metadata']['name']}"


def wait_until_running(node: Node, path: str) -> Json:
    def running() -> Json | None:
        found = node.plane.api.find(path) or {}
        if found.get("status", {}).get("phase") == "Failed":
            raise LabError(f"{path} failed: {found['status'].get('message')}")
        statuses = found.get("status", {}).get("containerStatuses", [])
        return found if statuses and all("running" in status["state"] for status in statuses) else None

    return node.plane.workspace.wait_for(f"{path} to run", running, seconds=400, every=0.5)


def wait_until_gone(node: Node, path: str) -> None:
    node.plane.workspace.wait_for(f"{path} to go", lambda: not node.plane.api.find(path), seconds=180, every=0.5)


def start_healthy_pods(node: Node) -> None:
    classes = "/apis/node.k8s.io/v1/runtimeclasses"
    overhead = {"podFixed": {"cpu": "25m", "memory": "12Mi"}}
    node.plane.api.create(classes, {"metadata": {"name": "overhead"}, "handler": "runc", "overhead": overhead})
    node.plane.api.create(classes, {"metadata": {"name": "crun"}, "handler": "crun"})
    paths = [create(node, HEALTHY, manifest) for manifest in healthy_pods(node)]
    static = pod("static", container("app", "cpu=20m,memory=16Mi", "cpu=150m,memory=56Mi"))
    static["metadata"]["namespace"] = HEALTHY
    node.ssh("cat > /etc/kubernetes/manifests/static.json", json.dumps(static).encode())
    for path in [*paths, f"/api/v1/namespaces/{HEALTHY}/pods/static-{node.name}"]:
        wait_until_running(node, path)


def wait_until_limits_look_removed(node: Node) -> None:
    def done() -> bool:
        status = node.plane.api.get(INCIDENT)["status"]
        return "resize" not in status and "limits" not in status["containerStatuses"][0]["resources"]

    node.plane.workspace.wait_for("the status to show no limits", done, seconds=300, every=1)


def remove_incident_limits(node: Node) -> None:
    node.plane.api.patch(INCIDENT, REMOVE_LIMITS)
    wait_until_limits_look_removed(node)


def can_allocate(node: Node, pod: Json, mebibytes: int) -> bool:
    """Whether a process in the pod's first container lives to fill that much memory."""
    container_id = pod["status"]["containerStatuses"][0]["containerID"].rpartition("/")[2]
    fill = f"busybox dd if=/dev/zero of=/dev/null bs={mebibytes}M count=1"
    done = node.try_ssh(f"ctr -n k8s.io task exec --exec-id fill-$RANDOM {container_id} {fill}")
    if done.returncode not in (0, 137):
        raise LabError(f"dd exited with {done.returncode}: {done.stderr}")
    return done.returncode == 0


def events_of(plane: ControlPlane, namespace: str, reason: str) -> list[str]:
    events = plane.api.get(f"/api/v1/namespaces/{namespace}/events?fieldSelector=reason={reason}")["items"]
    return [event["message"] for event in events]
