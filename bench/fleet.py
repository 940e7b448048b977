"""Many pods of realistic size, with evidence copied from one that ran on the real cgroup v2 node."""

import hashlib
import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lab import workloads
from lab.control_plane import ControlPlane
from lab.recording import Recording
from lab.support import Json

_RECORDING = Recording.load("v2")
_TEMPLATE = _RECORDING.pod("both-limited")
_UID = _TEMPLATE["metadata"]["uid"].replace("-", "_")
_TREE = {path: text for path, text in _RECORDING.tree.items() if _UID in path}
_CONTAINER_IDS = sorted({path.partition(".scope")[0][-64:] for path in _TREE if ".scope" in path})
# A real cgroup's folder has about this many other files, which a walk has to read past.
_OTHER_FILES = 70
TEMPLATE_HASH = "7c9f8d6b54"


@dataclass
class Place:
    namespace: str
    name: str
    node: str
    uid: str = ""
    workload: str = ""  # a ReplicaSet
    app: str = ""  # or a Deployment, with a ConfigMap of that name

    def container_id(self, recorded: str) -> str:
        return hashlib.sha256(f"{self.name}{recorded}".encode()).hexdigest()

    def marks(self) -> list[str]:
        """All that tells its pod from another."""
        return [self.namespace, self.name, self.app, self.node, self.uid, *map(self.container_id, _CONTAINER_IDS)]

    def own(self, recorded: str) -> str:
        """The template's evidence, made this pod's."""
        text = recorded.replace(_UID, self.uid.replace("-", "_")).replace('"both-limited"', f'"{self.name}"')
        for container_id in _CONTAINER_IDS:
            text = text.replace(container_id, self.container_id(container_id))
        return text


def labels_of(app: str) -> dict[str, str]:
    return {"app.kubernetes.io/name": app, "app.kubernetes.io/instance": app}


def manifest(place: Place) -> Json:
    def noise(label: str) -> str:
        return hashlib.sha256(f"{place.name}{label}".encode()).hexdigest()[:24]

    probe = {"httpGet": {"path": "/healthz", "port": 8080}}
    extras = {
        "env": [{"name": f"SETTING_{number}", "value": noise(str(number))} for number in range(12)],
        "ports": [{"name": "http", "containerPort": 8080}],
        "livenessProbe": probe,
        "readinessProbe": probe,
        "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}],
    }
    first, second = _TEMPLATE["spec"]["containers"]
    spec = {
        "nodeName": place.node,
        "containers": [first | extras, second | {"env": extras["env"]}],
        "volumes": [{"name": "config", "configMap": {"name": place.app or "app"}}],
    }
    labels = {f"app.kubernetes.io/{key}": noise(key) for key in ("name", "instance", "version", "part-of")}
    annotations = {f"example.com/{key}": noise(key) * 3 for key in ("checksum", "commit", "owner")}
    metadata: Json = {"name": place.name, "labels": labels, "annotations": annotations}
    replica_set = f"{place.app}-{TEMPLATE_HASH}" if place.app else place.workload
    if place.app:
        metadata["generateName"] = f"{replica_set}-"
        labels |= labels_of(place.app) | {"pod-template-hash": TEMPLATE_HASH}
        own = {"image": f"lab.invalid/{place.app}:1", "envFrom": [{"configMapRef": {"name": place.app}}]}
        spec["containers"] = [one | own for one in (first | extras, second | {"env": extras["env"]})]
    if replica_set:
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": replica_set, "uid": "1", "controller": True}
        metadata["ownerReferences"] = [owner]
    return {"metadata": metadata, "spec": _TEMPLATE["spec"] | spec}


def store(plane: ControlPlane, places: list[Place]) -> None:
    """Stores the pods with their statuses, and fills in their UIDs."""

    def store_one(place: Place) -> None:
        path = f"/api/v1/namespaces/{place.namespace}/pods"
        stored = plane.api.create(path, manifest(place))
        place.uid = stored["metadata"]["uid"]
        statuses = [
            status | {"containerID": f"containerd://{place.container_id(status['containerID'][-64:])}"}
            for status in _TEMPLATE["status"]["containerStatuses"]
        ]
        if place.app:
            started = {
                "state": {"running": {"startedAt": workloads.now()}},
                "imageID": workloads.image_id(f"lab.invalid/{place.app}:1"),
            }
            statuses = [status | started for status in statuses]
        status = _TEMPLATE["status"] | {"containerStatuses": statuses}
        plane.api.replace(f"{path}/{place.name}/status", stored | {"status": status})

    for namespace in {place.namespace for place in places}:
        plane.ensure_namespace(namespace)
        if not plane.api.find(f"/api/v1/namespaces/{namespace}/configmaps/app"):
            plane.api.create(f"/api/v1/namespaces/{namespace}/configmaps", workloads.config_map("app"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store_one, places))


def metrics_of(places: list[Place]) -> bytes:
    """Every line that the real kubelet gave for the template, once for each pod, in the kubelet's order."""
    lines = [line for line in _RECORDING.metrics.splitlines(True) if _UID in line or "-pod" not in line]
    runs = [(is_pods, "".join(run)) for is_pods, run in itertools.groupby(lines, lambda line: _UID in line)]
    # One pass over all of a pod's lines is much faster than one for each family.
    template = "\0".join(text for is_pods, text in runs if is_pods)
    families = zip(*(place.own(template).split("\0") for place in places), strict=True)
    return "".join("".join(next(families)) if is_pods else text for is_pods, text in runs).encode()


def write_tree(places: list[Place], root: Path) -> Path:
    shared = {path: text for path, text in _RECORDING.tree.items() if "-pod" not in path}
    tree = shared | {place.own(path): text for place in places for path, text in _TREE.items()}
    folders = {path.rpartition("/")[0] for path in tree}
    tree |= {f"{folder}/other.{number}": "" for folder in folders for number in range(_OTHER_FILES)}
    return Recording("", [], "", "", tree).write_tree(root)
