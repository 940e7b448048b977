"""Real Helm 3 and 4 with the hook that we ship. A stand-in for the kubelet runs its Jobs, under their own rights."""

import contextlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from rollout_scene import cluster
from sabotage import breaks, spares
from styles_scene import Daemons, Ordered, Styled, style_name

from lab import canary, programs
from lab.jobs import running_jobs
from lab.support import PROJECT, LabError

HELM_3, HELM_4 = programs.HELM_VERSION, programs.HELM_4_VERSION
STEPS = ({"replicas": 1, "pause": {"duration": 1}}, "100%")


@pytest.fixture(scope="module")
def workplace():
    with cluster("1.34.3", "job") as plane:
        yield plane


class Chart:
    def __init__(self, app, version, steps=STEPS, has_the_hook=True):
        self.app, self.version, self.path = app, version, app.folder / "chart"
        (self.path / "templates").mkdir(parents=True)
        (self.path / "Chart.yaml").write_text("{apiVersion: v2, name: web, version: 1.0.0}")
        values = {"image": "v1", "inforce": {"image": "inforce", "daemonSet": app.kind == "DaemonSet"}}
        (self.path / "values.yaml").write_text(json.dumps(values))
        rollout = canary.rollout(*steps, kind=app.kind)
        rollout["metadata"]["annotations"] = {"inforce.dev/on-failure": "abort", "inforce.dev/rollback-window": "1"}
        for name, manifest in {"workload": app.manifest(3, image="IMAGE"), "rollout": rollout}.items():
            text = json.dumps(manifest, indent=1).replace("IMAGE", "{{ .Values.image }}")
            (self.path / f"templates/{name}.yaml").write_text(text)
        if has_the_hook:
            shutil.copy(PROJECT / "deploy/integrations/helm-hook.yaml", self.path / "templates")
        self.helm("install", "web", self.path, "--wait")
        app.wait_for_phase("Healthy")

    def helm(self, *arguments):
        return self.app.plane.helm(*arguments, "-n", self.app.name, "--timeout=60s", version=self.version)

    def upgrade(self, image, *flags):
        atomic = "--atomic" if self.version == HELM_3 else "--rollback-on-failure"
        return self.helm("upgrade", "web", self.path, f"--set=image={image}", atomic, *flags)

    def states(self):
        history = self.app.plane.helm("history", "web", "-n", self.app.name, "-o", "json", version=self.version)
        return [entry["status"] for entry in json.loads(history)]


@contextlib.contextmanager
def kubelet_for(app):
    with canary.failing_pulls(app.plane, app.name), running_jobs(app.plane, app.name) as outputs:
        try:
            yield outputs
        finally:
            print(*outputs, app.status(), sep="\n")


@pytest.mark.parametrize("version", [HELM_3, HELM_4])
@pytest.mark.parametrize("style", [Styled, Ordered, Daemons], ids=style_name)
def test_an_upgrade_and_a_rollback_follow_the_release(styled, style, version):
    app = styled(style)
    with kubelet_for(app):
        chart = Chart(app, version)
        with pytest.raises(LabError, match="has been rolled back"):
            chart.upgrade("broken")
        assert app.split() == {"v1": 3} and canary.image_of(app.api.get(app.deployment)) == "v1"
        assert chart.states() == ["superseded", "failed", "deployed"] and app.most_pods["broken"] == 1

        chart.upgrade("v2")
        assert app.split() == {"v2": 3}

        pauses = len(app.events("StepPaused"))
        chart.helm("rollback", "web", "3", "--wait")
        assert app.split() == {"v1": 3} and len(app.events("StepPaused")) == pauses
        assert "Ready" in app.conditions()


@pytest.mark.parametrize("version", [HELM_3, HELM_4])
def test_an_upgrade_back_to_a_daemon_sets_stable_version_succeeds(styled, version):
    app = styled(Daemons)
    with kubelet_for(app):
        chart = Chart(app, version)
        with pytest.raises(LabError):
            chart.helm("upgrade", "web", chart.path, "--set=image=broken")
        chart.upgrade("v1")
    assert app.split() == {"v1": 3}


def test_without_the_hook_helm_3_takes_a_broken_release_for_done(styled):
    app = styled(Styled)
    Chart(app, HELM_3, has_the_hook=False).upgrade("broken")
    assert "v1" in app.split()


def test_helm_4_reads_the_conditions_by_itself(styled):
    app = styled(Styled)
    chart = Chart(app, HELM_4, steps=(1, "100%"), has_the_hook=False)
    app.set_image("v2")
    app.wait_for_step(1)
    upgrade = ["upgrade", "web", chart.path, "--set=image=v2", "--force-conflicts", "--wait", "-n", app.name]
    with pytest.raises(LabError, match=r"Rollout.*InProgress"):
        app.plane.helm(*upgrade, "--timeout=3s", version=HELM_4)
    app.order("abort")
    app.wait_for_reason("Aborted")
    with pytest.raises(LabError, match=r"Rollout.*Failed"):
        app.plane.helm(*upgrade, "--timeout=20s", version=HELM_4)


@pytest.mark.parametrize(("version", "flags"), [(HELM_3, ["--atomic"]), (HELM_4, [])])
def test_the_hook_can_end_at_an_approval(styled, version, flags):
    app = styled(Styled)
    with kubelet_for(app):
        chart = Chart(app, version, steps=(1, "100%"))
        chart.helm("upgrade", "web", chart.path, "--set=image=v2,inforce.untilApproval=true", *flags)
    assert app.split() == {"v1": 2, "v2": 1}


def test_an_undo_before_the_hook_starts_fails_the_upgrade(styled):
    app = styled(Ordered)
    with running_jobs(app.plane, app.name), ThreadPoolExecutor(1) as pool:
        upgrade = pool.submit(Chart(app, HELM_3).upgrade, "broken")
        app.wait_for_phase("Progressing", "is not ready")
        app.order("undo")
        with pytest.raises(LabError, match="has been rolled back"):
            upgrade.result()


@breaks(
    "rollout/helm-hook",
    "warning",
    "lacks inforce's hook",
    none=None,
    another_rollouts={"labels": {"inforce.dev/helm-hook": "db"}},
    another_releases={"annotations": {"meta.helm.sh/release-name": "db"}},
)
def test_a_helm_release_without_the_hook(styled, way):
    app = styled(Styled)
    Chart(app, HELM_3, has_the_hook=bool(way))
    if way:
        app.api.merge(f"/api/v1/namespaces/{app.name}/serviceaccounts/web-inforce", {"metadata": way})
    return app.run("check", "--all", "-o", "json")


@spares("rollout/helm-hook")
def test_a_helm_release_with_the_hook(styled):
    app = styled(Styled)
    Chart(app, HELM_3)
    return app.run("check", "--all", "-o", "json")
