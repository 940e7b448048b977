"""helm install on a real node, with an image that the Dockerfile makes from the package."""

import json
import shutil

import pytest
from node_scene import files_of
from package_scene import make_packages, only
from rollout_scene import App

from lab import canary, ci_runs, pods
from lab.node import KINDS, real_node
from lab.support import PROJECT, inforce_binary, run

CONTROLLERS = ["deployment", "replicaset", "daemonset", "job", "cronjob", "garbagecollector", "disruption"]
CONTROLLERS += ["serviceaccount", "root-ca-cert-publisher"]
HOME = ("-n", "ops")


def build_image(folder):
    packages = make_packages(folder / "build/package")
    for name in ("Dockerfile", ".dockerignore"):
        shutil.copy(PROJECT / name, folder)
    buildah = ["buildah", "--storage-driver=vfs", f"--root={folder}/store", f"--runroot={folder}/run"]
    run([*buildah, "build", "--isolation=chroot", "--tag=lab.invalid/inforce:0.1.0", folder])
    run([*buildah, "push", "lab.invalid/inforce:0.1.0", f"docker-archive:{folder}/image.tar:lab.invalid/inforce:0.1.0"])
    return folder / "image.tar", only(packages, "*.tgz")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Yields the node, and the arguments that name the release and its chart."""
    image, chart = build_image(tmp_path_factory.mktemp("image"))
    with real_node(KINDS["v2"], {"disable-admission-plugins": ""}) as node:
        plane = node.plane
        ci_runs.define_tekton(plane)
        plane.start_controllers(CONTROLLERS)
        plane.start_scheduler()
        plane.api.merge(f"/api/v1/nodes/{node.name}", {"spec": {"taints": None}})
        node.let_pods_reach_the_api_server()
        node.install(inforce_binary())
        node.ssh("ctr -n k8s.io images import -", image.read_bytes())
        for namespace in ("ci", "shop"):
            plane.ensure_namespace(namespace)
            account = f"/api/v1/namespaces/{namespace}/serviceaccounts/default"
            plane.workspace.wait_for("its service account", lambda account=account: plane.api.find(account))
        values = {
            "image": {"repository": "lab.invalid/inforce", "pullPolicy": "Never"},
            "agent": {"grace": "2s", "interval": "5s"},
            "controller": {"enabled": True},
            "retention": {"enabled": True, "schedule": "0 0 29 2 *", "policy": ci_runs.policy("ci")},
        }
        release = ["inforce", chart, *HOME, "-f", plane.workspace.write("values.json", json.dumps(values)), "--wait"]
        try:
            plane.helm("install", *release, "--create-namespace")
            yield node, release
        finally:
            print(plane.kubectl("get", "pods,events", *HOME), node.try_ssh("tail -n 20 /var/log/pods/ops_*/*/*").stdout)


def wait(node, what, probe):
    return node.plane.workspace.wait_for(what, probe, seconds=240, every=1)


def test_the_agent_reports_a_drift_and_repairs_it_once_it_may(installed):
    node, release = installed
    pods.wait_until_running(node, pods.create(node, "shop", pods.incident_pod()))
    limit = files_of(node, "web")["nginx", "memory-limit"]
    node.ssh(f"systemctl set-property --runtime {limit.split('/')[-2]} MemoryMax=32M")
    (message,) = wait(node, "the Event", lambda: pods.events_of(node.plane, "shop", "LimitsDrift"))
    assert "the kernel enforces 32Mi" in message
    assert node.ssh("ps -o uid= -C inforce").split() == ["65532"] * 3

    node.plane.helm("upgrade", *release, "--set", "agent.repair=true")
    wait(node, "the repair", lambda: pods.events_of(node.plane, "shop", "LimitsInForce"))
    assert node.ssh(f"systemctl daemon-reload; cat {limit}") == f"{128 << 20}\n"


def test_the_cron_job_deletes_by_the_policy(installed):
    plane = installed[0].plane
    ci_runs.store_incident(plane, "ci")
    plane.kubectl("create", "job", "now", "--from=cronjob/inforce-retention", *HOME)
    plane.kubectl("wait", "job/now", "--for=condition=Complete", "--timeout=4m", *HOME)
    assert len(plane.api.get(ci_runs.runs_in("ci"))["items"]) == 230


def test_the_controller_runs_a_canary_and_both_ways_of_removing_it_free_the_deployment(installed, tmp_path):
    node, release = installed
    plane, app = node.plane, App(node.plane, None, "store", tmp_path)
    app.wait = lambda what, probe: wait(node, what, probe)

    def start_a_release(image):
        address = plane.api.get("/api/v1/namespaces/ops/services/inforce-controller")["spec"]["clusterIP"]
        replicas = plane.api.get("/api/v1/namespaces/ops/pods?labelSelector=app.kubernetes.io/component=controller")
        live = [pod for pod in replicas["items"] if "deletionTimestamp" not in pod["metadata"]]
        node.route(f"{address}:443", f"{live[0]['status']['podIP']}:9443")
        wait(
            node,
            "the webhook",
            lambda: plane.api.find("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/inforce"),
        )
        app.protect()
        app.set_image(image)
        app.wait_for_step(1)
        assert app.split()[image] == 1 and app.spec()["paused"]

    # No node takes these pods, and a stand-in makes them Ready.
    manifest = canary.deployment(replicas=8)
    manifest["spec"]["template"]["spec"]["schedulerName"] = "none"
    with canary.ready_pods(plane, "store"):
        plane.api.create(app.deployment.removesuffix("/web"), manifest)
        app.wait_for_split(v1=8)
        budget = plane.api.get("/apis/policy/v1/namespaces/ops/poddisruptionbudgets/inforce-controller")["status"]
        assert (budget["currentHealthy"], budget["disruptionsAllowed"]) == (2, 1)

        start_a_release("v2")
        plane.helm("upgrade", *release, "--set", "controller.enabled=false,agent.enabled=false")
        app.wait_for_hand_back(v2=8)
        plane.api.delete(app.rollout)

        plane.helm("upgrade", *release, "--set", "agent.enabled=false")
        start_a_release("v3")
        plane.helm("uninstall", "inforce", *HOME, "--wait")
        app.wait_for_hand_back(v3=8)
        app.set_image("v4")
        app.wait_for_split(v4=8)
    left = plane.kubectl("get", "clusterroles,mutatingwebhookconfigurations,secrets,leases", "-A", "-o", "name")
    assert "inforce" not in left
