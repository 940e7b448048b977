"""One command after `helm install`: three webhooks, three policies and a Pod Security level."""

import base64
import contextlib
import hashlib
import itertools
import json
import shutil
import tarfile
import threading

import pytest
import yaml
from admission_scene import assert_guarantee, host_pod, pod, witnessed
from blackbox import execute, inforce

from lab import programs, webhooks
from lab.pki import Authority
from lab.support import PROJECT, inforce_binary, wait_for
from lab.webhooks import MUTATING, VALIDATING

HOOKS = {"first": VALIDATING, "second": VALIDATING, "third": MUTATING}
POLICIES = ("fourth", "fifth", "sixth")


def denies(word):
    return lambda request: {"allowed": request["object"]["metadata"].get("labels", {}).get("breaks") != word}


class Chart:
    def __init__(self, scene, **first_hook):
        self.scene, self.path = scene, scene.folder / "chart"
        rules = [scene.configuration(word, denies(word), kind) for word, kind in HOOKS.items()]
        rules[0]["webhooks"][0] |= first_hook
        for word in POLICIES:
            rules += [
                scene.policy(f"object.metadata.?labels.?breaks.orValue('') != '{word}'", word),
                scene.binding(word),
            ]
        labels = {"pod-security.kubernetes.io/enforce": "baseline"}
        rules.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": scene.name, "labels": labels}})
        (self.path / "templates").mkdir(parents=True, exist_ok=True)
        scene.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "rules", "version": "1.0.0"})
        scene.write("chart/templates/rules.yaml", *rules)

    def install(self):
        """Helm takes over the namespace, in which writes are under way."""
        release = {"meta.helm.sh/release-name": self.scene.name, "meta.helm.sh/release-namespace": "default"}
        owned = {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": release}
        self.scene.api.merge(f"/api/v1/namespaces/{self.scene.name}", {"metadata": owned})
        self.scene.plane.helm("install", self.scene.name, self.path)

    def wait(self, *flags):
        manifests = self.scene.plane.helm("template", self.scene.name, self.path)
        return inforce(
            "admission",
            "wait",
            "-f",
            "-",
            "-o",
            "json",
            *flags,
            env={"KUBECONFIG": self.scene.kubeconfig},
            stdin=manifests,
        )


@contextlib.contextmanager
def slow_writes(scene):
    """Each pod breaks one rule, and spends a second in a webhook that is not the chart's."""
    is_over, numbers = threading.Event(), itertools.count()
    scene.store(scene.configuration("slow", webhooks.slow(1)))

    def write(word):
        while not is_over.wait(0.05):
            name = f"pod-{next(numbers)}"
            scene.refusal(host_pod(name) if word == "level" else pod(name, breaks=word), dry_run=False)

    writers = [threading.Thread(target=write, args=(word,)) for word in (*HOOKS, *POLICIES, "level")]
    for writer in writers:
        writer.start()
    try:
        wait_for("pods", lambda: len(scene.stored_pods()) >= len(writers))
        yield
    finally:
        is_over.set()
        for writer in writers:
            writer.join()


def pods_stored_after(scene, wait):
    chart = Chart(scene)
    with slow_writes(scene):
        chart.install()
        wait(chart)
        before = len(scene.stored_pods())
    return len(scene.stored_pods()) - before


def test_writes_get_past_the_chart_after_helm_has_returned(modern):
    assert pods_stored_after(modern, lambda _: None) > 0


@pytest.mark.parametrize("rounds", [2, pytest.param(50, marks=pytest.mark.slow)])
def test_none_does_after_one_command_with_no_witness(modern, rounds):
    def wait(chart):
        outcome = chart.wait()
        assert_guarantee(outcome, "drained")
        assert witnessed(outcome) == [False] * 7
        assert [rule["answered"] for rule in outcome.report["rules"] if "answered" in rule] == [True] * 4

    for modern.name in [f"{modern.name}-{number}" for number in range(rounds)]:
        modern.plane.ensure_namespace(modern.name)
        assert pods_stored_after(modern, wait) == 0
        modern.close()


@pytest.mark.parametrize("policy", ["Fail", "Ignore"])
@pytest.mark.parametrize("fault", ["connection refused", "unknown authority"])
def test_the_one_backend_that_does_not_answer_is_named(modern, fault, policy):
    config = modern.dead_backend()
    if fault == "unknown authority":
        stranger = base64.b64encode(Authority(modern.folder, "stranger").certificate.read_bytes()).decode()
        config = modern.server.hook("first", modern.name, webhooks.allow)["clientConfig"] | {"caBundle": stranger}
    chart = Chart(modern, clientConfig=config, failurePolicy=policy)
    chart.install()
    outcome = chart.wait("--timeout", "8s")
    assert (outcome.code, outcome.report["verdict"]) == (1, "drift")
    assert 'webhook "first.lab.example" does not answer' in outcome.stderr and fault in outcome.stderr
    assert [rule["name"] for rule in outcome.report["rules"] if "waitingFor" in rule] == [f"{modern.name}-first"]
    assert "second.lab" not in json.dumps(outcome.report) and modern.sentinels() == []


def test_the_example_workflow_runs_and_stops_a_workload_that_breaks_its_rules(modern):
    """Its steps run in bash, as a runner would run them. The tarball is made of the binary under test."""
    folder = shutil.copytree(PROJECT / "examples/ci", modern.folder / "repository")
    with tarfile.open(folder / "inforce.tar.gz", "w:gz", compresslevel=1) as tarball:
        tarball.add(inforce_binary(), "bin/inforce")
    environment = {
        "INFORCE_URL": (folder / "inforce.tar.gz").as_uri(),
        "INFORCE_SHA256": hashlib.sha256((folder / "inforce.tar.gz").read_bytes()).hexdigest(),
        "CONFIG": modern.kubeconfig.read_text(),
        "PATH": f"{modern.plane.programs}:{programs.helm(programs.HELM_VERSION).parent}:/usr/bin:/bin",
        **dict.fromkeys(("HOME", "RUNNER_TEMP"), modern.folder),
        **{name: modern.folder / name for name in ("GITHUB_PATH", "GITHUB_ENV")},
    }
    handed_on = 'touch "$GITHUB_PATH" "$GITHUB_ENV"; PATH=$(cat "$GITHUB_PATH"):$PATH; set -a; . "$GITHUB_ENV"\n'

    def run(step):
        return execute(["bash", "-eo", "pipefail", "-c", handed_on + step["run"]], environment, cwd=folder)

    steps = yaml.safe_load((folder / "admission.yaml").read_text())["jobs"]["deploy"]["steps"][1:]
    for step in steps:
        assert (outcome := run(step)).code == 0, outcome
    (folder / "workloads.yaml").write_text((folder / "workloads.yaml").read_text().replace(", team: checkout", ""))
    assert [run(step).code for step in steps[-2:]] == [0, 1]
    modern.name = "payments"
