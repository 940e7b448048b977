"""Everyday faults, and their cures."""

import json
import time

from lab import workloads
from lab.control_plane import ControlPlane
from lab.demo.stage import inforce, kubectl, tell
from lab.support import Json
from lab.workloads import config_map, container, service, template, variable, workload

HERE = ["-n", "everyday"]


def find_everyday_faults(plane: ControlPlane) -> None:
    def apply(*manifests: Json) -> None:
        plane.kubectl("apply", *HERE, "-f", "-", stdin="".join(map(json.dumps, manifests)).encode())

    tell("WORKLOADS. Most faults are plainer. These pods' status comes from a STAND-IN for the kubelet.")
    plane.ensure_namespace("everyday")
    app = container(env=[variable("mode")], ports=[{"name": "http", "containerPort": 80}])
    with workloads.kubelets(plane, "everyday"):
        apply(config_map(mode="test"), workload(pods=template("web", app, nodeName="stand-in")))
        inforce(plane, ["workload", "check", *HERE, "--wait", "2m"], 0)
        time.sleep(1)
        tell("A ConfigMap is changed, a Service names the wrong port, and a second budget comes.")
        apply(config_map(mode="live"), service(target="web"), workloads.budget(), workloads.budget("web-too"))
        inforce(plane, ["workload", "check", *HERE], 1)
        kubectl(plane, *HERE, "rollout", "restart", "deployment/web")
        kubectl(plane, *HERE, "delete", "poddisruptionbudget/web-too")
        apply(service(target="http"))
        inforce(plane, ["workload", "check", *HERE, "--wait", "2m"], 0)
