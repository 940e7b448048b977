"""The files that we ship for Argo CD and kustomize, each run by the real program."""

import json
import shutil

import pytest
import yaml
from blackbox import execute
from rollout_scene import cluster

from lab import canary, programs
from lab.support import PROJECT

INTEGRATIONS = PROJECT / "deploy/integrations"


@pytest.fixture(scope="module")
def workplace():
    with cluster("1.34.3") as plane:
        yield plane


def test_argo_cd_shows_each_stage_of_a_release(app, tmp_path):
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}}
    (tmp_path / "cm.json").write_text(
        json.dumps(settings | yaml.safe_load((INTEGRATIONS / "argocd-cm.yaml").read_text()))
    )

    def health(rollout=None):
        (tmp_path / "rollout.json").write_text(json.dumps(rollout or app.api.get(app.rollout)))
        command = ["admin", "settings", "resource-overrides", "health", "rollout.json", "--argocd-cm-path", "cm.json"]
        done = execute([programs.argocd(), *command], cwd=tmp_path)
        assert done.code == 0, done
        return done.stdout.split()[1]

    app.create(replicas=2)
    assert health() == "Healthy"
    assert health(app.api.merge(app.rollout, {"spec": {"disabled": False}})) == "Progressing"
    app.set_image("v2")
    app.wait_for_step(1)
    assert health() == "Suspended"
    app.set_image("broken")
    app.wait_for_phase("Progressing", "is not ready")
    assert health() == "Progressing"
    app.order("abort")
    app.wait_for_reason("Aborted")
    assert health() == "Degraded"
    app.set_image("v1")
    app.wait_for_phase("Healthy")
    assert health() == "Healthy"


def test_kustomize_renames_the_workload_in_its_rollout(workplace, tmp_path):
    workloads = [canary.deployment(name="a"), canary.stateful_set(name="b"), canary.daemon_set("all", name="c")]
    rollouts = [canary.rollout(name=one["metadata"]["name"], kind=one["kind"]) for one in workloads]
    rollouts[0]["spec"]["objectRef"] = {"workloadRef": rollouts[0]["spec"].pop("workloadRef")}
    (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(json.loads(json.dumps(workloads + rollouts))))
    shutil.copy(INTEGRATIONS / "kustomize-configuration.yaml", tmp_path)
    settings = {"resources": ["all.yaml"], "namePrefix": "eu-", "configurations": ["kustomize-configuration.yaml"]}
    (tmp_path / "kustomization.yaml").write_text(json.dumps(settings))
    specs = [
        one["spec"]
        for one in yaml.safe_load_all(workplace.kubectl("kustomize", str(tmp_path)))
        if one["kind"] == "Rollout"
    ]
    assert [spec.get("objectRef", spec)["workloadRef"]["name"] for spec in specs] == ["eu-a", "eu-b", "eu-c"]
