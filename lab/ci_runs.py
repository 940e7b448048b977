"""Tekton's kinds and the retention incident's runs. Tekton itself doesn't run."""

import datetime
import json

from lab import pods
from lab.control_plane import ControlPlane
from lab.support import Json

TEKTON = "/apis/tekton.dev/v1"
CONTROLLERS = ("garbagecollector",)


def define(plane: ControlPlane, group: str, kind: str, version: str = "v1") -> None:
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions}
    definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    plane.api.create(definitions, {"metadata": {"name": f"{plural}.{group}"}, "spec": spec})
    plane.workspace.wait_for(plural, lambda: plural in json.dumps(plane.api.find(f"/apis/{group}/{version}")))


def define_tekton(plane: ControlPlane) -> None:
    for kind in ("PipelineRun", "TaskRun", "CustomRun"):
        define(plane, "tekton.dev", kind)


def hours_ago(hours: float) -> str:
    return (datetime.datetime.now(datetime.UTC) - datetime.timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M:%SZ")


def runs_in(namespace: str) -> str:
    return f"{TEKTON}/namespaces/{namespace}/pipelineruns"


def pipeline_run(
    name: str, hours: float | None, pipeline: str = "build", status: str = "True", **metadata: object
) -> Json:
    """It finished that long ago, or is still running."""
    state: Json = {"conditions": [{"type": "Succeeded", "status": "Unknown" if hours is None else status}]}
    if hours is not None:
        state["completionTime"] = hours_ago(hours)
    about: Json = {"name": name, "labels": {"tekton.dev/pipeline": pipeline}, **metadata}
    return {"apiVersion": "tekton.dev/v1", "kind": "PipelineRun", "metadata": about, "status": state}


def owned_by(owner: Json) -> Json:
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": True}
    return {"name": name, "ownerReferences": [reference]}


def store_incident(plane: ControlPlane, namespace: str) -> None:
    """256 runs. Under 12 hours, 26 of them go, each with a TaskRun, a Pod and a Secret; under 24, none."""
    plane.ensure_namespace(namespace)
    core = f"/api/v1/namespaces/{namespace}"
    stays = [pipeline_run(f"active-{number}", None) for number in range(3)]
    stays += [pipeline_run(f"young-{number}", 1 + number / 22) for number in range(220)]
    stays += [pipeline_run(f"latest-{number}", 13 + number, f"nightly-{number}") for number in range(7)]
    for run in stays:
        plane.api.create(runs_in(namespace), run)
    for number in range(26):
        run = plane.api.create(runs_in(namespace), pipeline_run(f"old-{number}", 23 - number / 3))
        task = {"apiVersion": "tekton.dev/v1", "kind": "TaskRun", "metadata": owned_by(run)}
        task = plane.api.create(f"{TEKTON}/namespaces/{namespace}/taskruns", task)
        plane.api.create(
            f"{core}/pods", pods.pod("task", pods.container(), schedulerName="none") | {"metadata": owned_by(task)}
        )
        plane.api.create(f"{core}/secrets", {"metadata": owned_by(run)})


def policy(namespace: str, hours: int = 12, schedule: str = "hourly") -> str:
    return f"""\
version: 1
configId: nc01
schedule: "{schedule}"
retention:
  - name: ci
    owner: platform-team
    namespace: {namespace}
    resource: pipelineruns.tekton.dev
    minAgeHours: {hours}
    groupBy: [tekton.dev/pipeline]
    keepPerGroup: 1
    batchLimit: 100
"""
