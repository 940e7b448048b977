"""A file against the chart's CronJob, and against the retention resources. The CronJob's command runs outside a pod."""

import json
import time

import pytest
from blackbox import inforce
from gc_scene import drift_types
from package_scene import CHART

from lab import ci_runs
from lab.retention import rule, team_policy


class Release:
    def __init__(self, store):
        self.store, self.plane, self.home = store, store.plane, f"{store.name}-home"
        self.path = f"/apis/batch/v1/namespaces/{self.home}/cronjobs/{store.name}-retention"
        self.account = f"system:serviceaccount:{self.home}:{store.name}-retention"

    def install(self, hours):
        self.installed = self.store.folder / "installed.yaml"
        self.installed.write_text(ci_runs.policy(self.store.name, hours))
        values = ["--set=agent.enabled=false,retention.enabled=true", f"--set-file=retention.policy={self.installed}"]
        self.plane.helm("upgrade", "-i", self.store.name, CHART, "-n", self.home, "--create-namespace", *values)
        for namespace in ("", self.home):
            self.plane.grant("marker", ["get"], ["pods"], namespace)

    def run(self, policy=None):
        """With the CronJob's arguments and rights, and a fresh folder for its state."""
        (container,) = self.plane.api.get(self.path)["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
        words = [word for word in container["args"] if not word.startswith(("--root", "--policy"))]
        state = self.store.folder / f"state-{len(list(self.store.folder.iterdir()))}"
        kubeconfig = self.plane.kubeconfig_for(self.account, self.home)
        return inforce(*words, "--root", state, "--policy", policy or self.installed, "--kubeconfig", kubeconfig)

    def ask(self, *words, user=None):
        kubeconfig = self.plane.kubeconfig_for(user) if user else self.plane.kubeconfig
        return inforce(*words, "--kubeconfig", kubeconfig, "-o", "json", cwd=self.store.folder)

    def status(self):
        return self.ask("gc", "policy", "status")


@pytest.fixture
def release(store):
    own = Release(store)
    yield own
    store.plane.helm("uninstall", store.name, "-n", own.home)


def test_the_incident_with_a_cron_job_in_place_of_the_timer(store, release):
    store.add("h13", 13)
    store.add("h1", 1)
    release.install(24)
    assert release.run().code == 0 and len(store.names()) == 2
    status = release.status()
    field = {"type": "field-changed", "field": "retention[ci].minAgeHours", "desired": 12, "installed": 24}
    assert (status.code, status.report["policySync"]["drift"]) == (1, [field])
    (finding,) = release.ask("check", "gc", "--policy", store.policy).findings("drift")
    assert finding["object"]["kind"] == "CronJob" and "should be 12, and is installed as 24" in finding["reason"]

    time.sleep(1)  # a record's times are whole seconds
    release.install(12)
    assert len(release.ask("check", "gc", "--policy", store.policy).findings("pending")) == 1
    for _ in range(11):
        assert release.run().code == 0
    assert store.names() == {"h1"}
    flags = ["--policy", store.policy, "--cronjob", f"{release.home}/{store.name}-retention"]
    role = inforce("rbac", "gc", "policy", "status", *flags, "--user", store.name)
    store.plane.kubectl("create", "-f", "-", stdin=role.stdout.encode())
    store.plane.grant("marker", ["get"], ["pods"], release.home)
    release.ask("check", "gc", *flags, user=store.name).assert_in_force()
    assert len(release.ask("gc", "status", "--in-cluster", "--full").report["earlier"]) == 9
    assert release.ask("check", "gc", *flags, user="nobody").code == 2


def test_each_way_in_which_a_cron_job_fails_has_its_type(store, release):
    api = store.api
    release.install(12)
    records = f"/api/v1/namespaces/{release.home}/configmaps/{store.name}-retention-records"
    release.run()
    assert release.status().report["policySync"]["hasRun"]
    ((key, text),) = api.get(records)["data"].items()

    def with_record(**changes):
        api.merge(records, {"data": {key: json.dumps(json.loads(text) | changes)}})
        return drift_types(release.status())

    assert with_record(status="running") == with_record(status="failed") == ["last-run-failed"]
    assert with_record(startedAt=ci_runs.hours_ago(1.2)) == ["last-run-overdue"]
    assert with_record(startedAt=ci_runs.hours_ago(-0.01), config={"sha256": "0"}) == ["last-run-outdated"]
    assert with_record(startedAt=ci_runs.hours_ago(0.1), finishedAt=ci_runs.hours_ago(0.1)) == []

    jobs = f"/apis/batch/v1/namespaces/{release.home}/jobs"
    store.plane.kubectl("create", "job", "now", f"--from=cronjob/{store.name}-retention", "-n", release.home)
    assert with_record(status="running") == []
    assert with_record(status="running", startedAt=ci_runs.hours_ago(0.1)) == ["last-run-failed"]
    with_record(startedAt=ci_runs.hours_ago(0.1), finishedAt=ci_runs.hours_ago(0.1))
    conditions = [
        {"type": kind, "status": "True", "reason": "DeadlineExceeded"} for kind in ("FailureTarget", "Failed")
    ]
    api.merge(f"{jobs}/now/status", {"status": {"conditions": conditions, "startTime": ci_runs.hours_ago(0)}})
    assert "the Job now failed: DeadlineExceeded" in release.status().stdout
    api.delete(f"{jobs}/now")

    pod = {"containers": [{"name": "retention", "args": ["gc", "run", "--policy=/etc/inforce/policy.yaml"]}]}
    api.patch(release.path, {"spec": {"suspend": True, "jobTemplate": {"spec": {"template": {"spec": pod}}}}})
    api.merge(records.removesuffix("-records"), {"data": {"policy.yaml": "version: 2"}})
    assert drift_types(release.status()) == ["policy-broken", "command-changed", "suspended"]
    api.delete(release.path)
    assert drift_types(release.status()) == ["not-installed"]


def test_a_file_is_compared_with_the_resources(teams):
    namespace = teams.namespace("a")
    wanted = [teams.default(), team_policy(namespace, rule(12))]
    file = teams.save(*wanted)

    def status():
        return teams.run("gc", "policy", "status", "--policy", file)

    assert drift_types(status()) == ["not-installed"] * 2
    default, own = teams.apply(wanted[0]), teams.apply(team_policy(namespace, rule(24), suspend=True))
    changed, suspended = status().report["policySync"]["drift"]
    assert (changed["field"], changed["desired"], changed["installed"]) == ("retention[ci].minAgeHours", 12, 24)
    assert (suspended["type"], suspended["object"]) == ("suspended", f"RetentionPolicy {namespace}/ci")
    teams.apply(wanted[1])
    assert len(teams.run("check", "gc", "--policy", file).findings("pending")) == 2
    controller = teams.start()
    teams.observed(default, "Succeeded")
    teams.run("check", "gc", "--policy", file).assert_in_force(2)

    (teams.folder / "teams").mkdir()
    (teams.folder / "teams/b.yaml").write_text(json.dumps(team_policy(namespace, rule(12), name="b")), "utf-16")
    assert drift_types(teams.run("gc", "policy", "status", "--policy", teams.folder)) == ["not-installed"]

    classic = teams.folder / "inforce-gc.yaml"
    rules = [wanted[0]["spec"]["retention"][0] | {"minAgeHours": 12}]
    classic.write_text(json.dumps({"version": 1, "configId": "ci", "deletesPerSecond": 0, "retention": rules}))
    assert drift_types(teams.run("gc", "policy", "status")) == ["field-changed"]

    teams.apply(teams.default(tenants={"resources": ["pipelineruns"], "minAgeHours": 24}))
    teams.observed(own, "Invalid")
    assert "policy-refused" in drift_types(status())
    teams.apply(wanted[0])
    teams.observed(default, "Succeeded")
    teams.kill(controller)
    teams.api.merge(f"{default}/status", {"status": {"nextRun": ci_runs.hours_ago(0.1)}})
    teams.api.merge(f"{own}/status", {"status": {"lastRun": {"status": "failed"}}})
    assert drift_types(status()) == ["last-run-overdue", "last-run-failed"]
    teams.api.merge(f"{default}/status", {"status": {"runningAt": ci_runs.hours_ago(0)}})
    teams.api.merge(f"{own}/status", {"status": {"lastRun": {"status": "succeeded", "config": {"sha256": "0"}}}})
    assert drift_types(status()) == ["last-run-outdated"]
