"""Plans and runs against a real API server and garbage collector."""

import json
import random
import signal
import time

import pytest
from gc_scene import Store

from lab import ci_runs, pods
from lab.ci_runs import hours_ago
from lab.control_plane import control_plane

KEEP = {"inforce.dev/keep": "true"}


def counts(rule, *keys):
    return tuple(rule[key] for key in keys)


@pytest.mark.parametrize("version", ["1.22.4", "1.34.3"])
def test_the_incident(version, tmp_path):
    with control_plane(version) as plane:
        ci_runs.define_tekton(plane)
        plane.start_controllers(ci_runs.CONTROLLERS)
        ci_runs.store_incident(plane, "ci")
        store = Store(plane, "ci", tmp_path)
        plan = store.gc("retention", "plan").report
        (rule,) = plan["rules"]
        assert plan["cluster"] == {
            "server": plane.url,
            "uid": plane.api.get("/api/v1/namespaces/kube-system")["metadata"]["uid"],
        }
        assert counts(rule, "scanned", "eligible", "selected") == (256, 26, 26)
        assert [one["name"] for one in rule["preview"]] == [f"old-{number}" for number in range(5)]
        assert counts(store.gc("plan", "--limit", "3").report["rules"][0], "scanned", "eligible", "selected") == (
            256,
            26,
            3,
        )
        assert (store.gc("run").code, len(store.names())) == (1, 256)

        run = store.run()
        (rule,) = run.report["rules"]
        assert (run.code, *counts(rule, "requested", "deleted", "objectDiff", "failedCount")) == (0, 26, 26, 26, 0)
        for resource in ("taskruns.tekton.dev", "pods", "secrets"):
            assert rule["dependants"][resource] == {"before": 26, "after": 0}
        (rule,) = store.gc("plan").report["rules"]
        assert counts(rule, "scanned", "eligible", "protected") == (
            230,
            0,
            {"active": 3, "held": 0, "young": 220, "latestPerGroup": 7},
        )
        assert store.gc("status", "--job-id", run.report["jobId"]).report == run.report


def test_each_reason_to_keep(store):
    signed = {"chains.tekton.dev/signed": "true"}
    store.set_rules(
        {
            "failedMinAgeHours": 48,
            "keepPerGroup": 1,
            "maxPerGroup": 3,
            "groupBy": ["tekton.dev/pipeline"],
            "requireAnnotations": signed,
        }
    )
    owner = store.add("active", None, annotations=signed)
    for name, hours, more in [
        ("goes", 30, {}),
        ("controlled", 29, {"ownerReferences": ci_runs.owned_by(owner)["ownerReferences"]}),
        ("latest", 13, {}),
    ]:
        store.add(name, hours, annotations=signed, **more)
    store.add("kept", 99, "other", annotations=signed | KEEP)
    store.add("unsigned", 99, "other")
    store.add("labelled", 99, annotations=signed, labels=KEEP)
    store.add("failed", 30, "other", "False", annotations=signed)
    store.add("timeless", 99, annotations=signed)
    store.api.merge(f"{store.runs}/timeless", {"status": {"completionTime": None}})
    for hours in (1, 2, 3, 4):
        store.add(f"busy-{hours}", hours, "busy", annotations=signed)
    assert store.fates() == {
        **dict.fromkeys(["goes", "busy-4"], "selected"),
        **dict.fromkeys(["kept", "labelled", "unsigned", "timeless"], "held"),
        **dict.fromkeys(["failed", "busy-1", "busy-2", "busy-3"], "young"),
        **{"active": "active", "controlled": "controlled", "latest": "latestPerGroup"},
    }
    assert (
        "lacks the annotation chains.tekton.dev/signed=true"
        in store.text("retention", "plan", "--why", "unsigned").stdout
    )
    store.text("retention", "plan", "--why", "absent").assert_error("no rule covers")
    before = store.names()
    assert (store.run().code, before - store.names()) == (0, {"goes", "busy-4"})


def test_where_rules_overlap_keeping_wins(store):
    store.api.patch(f"/api/v1/namespaces/{store.name}", {"metadata": {"labels": {"team": store.name}}})
    by_label = {"namespace": None, "namespaceSelector": f"team={store.name}"}
    store.set_rules({}, by_label | {"selector": "tekton.dev/pipeline=release", "minAgeHours": 100})
    for name, hours, pipeline in [("build", 50, "build"), ("release", 50, "release"), ("ancient", 200, "release")]:
        store.add(name, hours, pipeline)
    first, second = store.run().report["rules"]
    assert (first["protected"]["otherRule"], first["deleted"], second["requested"], store.names()) == (
        1,
        2,
        0,
        {"release"},
    )


def test_no_kept_object_goes_with_its_owner(store):
    tasks = f"{ci_runs.TEKTON}/namespaces/{store.name}/taskruns"
    for name, annotations in [("goes", {"signed": "true"}), ("unsigned", {}), ("kept-secret", {"signed": "true"})]:
        about = ci_runs.owned_by(store.add(name, 50)) | {"annotations": annotations}
        task = store.api.create(
            tasks,
            ci_runs.pipeline_run(name, 50, **{k: v for k, v in about.items() if k != "name"}) | {"kind": "TaskRun"},
        )
    secret = {"metadata": ci_runs.owned_by(task) | {"annotations": KEEP}}
    store.api.create(f"/api/v1/namespaces/{store.name}/secrets", secret)
    store.set_rules({}, {"resource": "taskruns", "requireAnnotations": {"signed": "*"}})
    rule = store.run().report["rules"][0]
    assert (rule["protected"]["otherRule"], rule["protected"]["held"], store.names()) == (
        1,
        1,
        {"unsigned", "kept-secret"},
    )


def test_jobs_pods_workflows_and_any_other_kind(store):
    old, spec = hours_ago(50), {"containers": [pods.container()], "restartPolicy": "Never"}
    jobs, core = f"/apis/batch/v1/namespaces/{store.name}/jobs", f"/api/v1/namespaces/{store.name}/pods"
    failed = [{"type": kind, "status": "True", "lastTransitionTime": old} for kind in ("FailureTarget", "Failed")]
    for name, status in [("goes", {"conditions": failed, "startTime": old}), ("stays", {})]:
        store.api.create(jobs, {"metadata": {"name": name}, "spec": {"template": {"spec": spec}}})
        store.api.merge(f"{jobs}/{name}/status", {"status": status})
    for name, ends in [("goes", [old, old]), ("stays", [old, hours_ago(1)])]:
        store.api.create(core, pods.pod(name, pods.container("c0"), pods.container("c1"), restartPolicy="Never"))
        states = [
            {"name": f"c{index}", "state": {"terminated": {"exitCode": 0, "finishedAt": end}}}
            for index, end in enumerate(ends)
        ]
        store.api.merge(f"{core}/{name}/status", {"status": {"phase": "Succeeded", "containerStatuses": states}})
    ci_runs.define(store.plane, "argoproj.io", "Workflow", "v1alpha1")
    ci_runs.define(store.plane, "lab.example", "Backup")
    for name, archiving, phase in [("goes", "Archived", "Done"), ("stays", "Pending", "Copying")]:
        labels = {
            "workflows.argoproj.io/completed": "true",
            "workflows.argoproj.io/workflow-archiving-status": archiving,
        }
        for version, kind in [("argoproj.io/v1alpha1", "Workflow"), ("lab.example/v1", "Backup")]:
            body = {
                "apiVersion": version,
                "kind": kind,
                "metadata": {"name": name, "labels": labels},
                "status": {"phase": phase, "finishedAt": old},
            }
            store.api.create(f"/apis/{version}/namespaces/{store.name}/{kind.lower()}s", body)
    custom = {
        "resource": "backups",
        "finished": {"field": "status.phase", "succeeded": ["Done"], "at": "status.finishedAt"},
    }
    store.set_rules({"resource": "jobs"}, {"resource": "pods"}, {"resource": "workflows.argoproj.io"}, custom)
    for rule in store.run().report["rules"]:
        assert (rule["scanned"], rule["deleted"], rule["preview"][0]["name"]) == (2, 1, "goes"), rule


def test_what_changes_between_the_list_and_the_delete_survives(store, gateway):
    store.set_rules({})
    for number, name in enumerate(["recreated", "annotated", "vanishes", "goes"]):
        store.add(name, 50 - number)
    store.add("stuck", 40, finalizers=["lab.example/hold"])
    done = []

    def meddle(request):
        if request.command == "DELETE" and not done:
            done.append(True)
            for name in ("recreated", "vanishes"):
                store.api.delete(f"{store.runs}/{name}")
            store.add("recreated", 50)
            store.api.merge(f"{store.runs}/annotated", {"metadata": {"annotations": KEEP}})

    store.intercept(gateway, meddle)
    (rule,) = store.run().report["rules"]
    assert counts(rule, "requested", "changed", "alreadyGone", "stuck", "deleted", "failedCount") == (5, 2, 1, 1, 1, 0)
    assert store.names() == {"recreated", "annotated", "stuck"}


def test_nothing_is_decided_from_a_partial_list(store, gateway):
    for number in range(3):
        store.add(f"run-{number}", 50)

    def fail_the_second_page(request):
        if "continue=" in request.path:
            request.reply(b'{"message": "etcd is away"}', 500)
            return True
        request.path = request.path.replace("limit=500", "limit=2")

    store.intercept(gateway, fail_the_second_page)
    store.run().assert_error("etcd is away")
    status = store.gc("status")
    assert (status.code, status.report["status"], status.report["configId"], len(store.names())) == (
        1,
        "failed",
        "nc01",
        3,
    )
    assert len(status.report["config"]["sha256"]) == len(status.report["runner"]["sha256"]) == 64


def test_a_429_is_waited_out_and_a_403_is_counted(store, gateway):
    for number in range(15):
        store.add(f"run-{number}", 50 - number)
    store.plane.grant(store.name, ["list"], ["pipelineruns"], store.name, "tekton.dev")
    store.kubeconfig = store.plane.kubeconfig_for(store.name)
    refused = store.run()
    assert (refused.code, *counts(refused.report["rules"][0], "failedCount", "deleted")) == (1, 10, 0)
    assert "forbidden" in refused.report["rules"][0]["failures"][0] and len(store.names()) == 15
    seen = set()

    def throttle(request):
        if request.command == "DELETE" and request.path not in seen:
            seen.add(request.path)
            request.reply(b"", 429, {"Retry-After": "0"})
            return True

    store.intercept(gateway, throttle)
    assert (store.run().code, store.names()) == (0, {"run-14"})


def test_runs_never_overlap_and_a_killed_one_says_interrupted(store):
    for number in range(60):
        store.add(f"run-{number}", 99 - number)
    store.add("kept", 200, annotations=KEEP)
    chance = random.Random(2)
    for number, ending in enumerate([signal.SIGKILL] * 4 + [signal.SIGTERM]):
        with store.start("run", "--confirm", "--job-id", f"job-{number}") as run:
            run.wait_until_it_says("cluster:")
            run.process.send_signal(signal.SIGSTOP)  # so that it does not finish, however long these take
            store.run().assert_error("another run is under way")
            assert store.gc("status").report["status"] == "running"
            run.process.send_signal(signal.SIGCONT)
            time.sleep(chance.uniform(0, 0.5))
            run.process.send_signal(ending)
            run.finish()
        assert store.gc("status", "--job-id", f"job-{number}").report["status"] == "interrupted"
    left = sorted(int(name[4:]) for name in store.names() - {"kept"})
    assert left[0] > 0 and left == list(range(left[0], 60))  # oldest first
    assert (store.run().code, store.names()) == (0, {"kept", "run-59"})
    assert [job["status"] for job in store.gc("status").report["earlier"]] == ["interrupted"] * 5


def test_records_are_bounded(store):
    assert store.gc("status").code == 3
    jobs = store.root / "var/lib/inforce-gc/jobs"
    jobs.mkdir(parents=True)
    for number in range(120):
        (jobs / f"{number:010}-old-{number}.json").write_text("{}")
    assert store.run().report["rules"][0]["requested"] == 0
    assert len(list(jobs.iterdir())) == 100 and store.gc("status").report["configId"] == "nc01"


def test_a_pinned_policy_refuses_another_cluster(store):
    store.add("old", 50)
    store.set_rules({}, cluster={"uid": "another"})
    for words in (["plan"], ["run", "--confirm"], ["policy", "install", "--confirm"]):
        store.gc(*words).assert_error("pinned to the cluster another")
    assert store.names() == {"old"}


def test_a_large_plan_fits_a_screen_and_warns_of_a_useless_group_key(store):
    for number in range(12):
        store.add(f"run-{number}", 50, f"unique-{number}")
    store.set_rules({"groupBy": ["tekton.dev/pipeline"], "keepPerGroup": 1}, {"groupBy": ["typo"]}, *[{}] * 30)
    shown = store.text("plan").stdout
    assert shown.count("\n") <= 40 and "a group of its own" in shown and "--full" in shown
    assert "no object has a label that groupBy names" in shown
    assert store.text("plan", "--full").stdout.count("\n") > 400


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("minAgeHours", "minAgeHour", "inforce-gc.yaml:9: minAgeHour: unknown field"),
        (": 12", ": -1", "inforce-gc.yaml:9: minAgeHours: must be from 0"),
        (": 12", ": 12h", 'inforce-gc.yaml:9: minAgeHours: expected a number of hours, found "12h"'),
        (": 12", ": 024", "inforce-gc.yaml:9: minAgeHours: is ambiguous"),
        ("batchLimit: 100", "selector: !keep", "inforce-gc.yaml:12: a value that starts with ! is a YAML tag"),
        ("    minAgeHours: 12\n", "", "minAgeHours: must be given"),
        ("keepPerGroup: 1", "keepPerGroup:", "inforce-gc.yaml:11: keepPerGroup: has no value"),
        ("batchLimit: 100", "keepPerGroup: 0", 'inforce-gc.yaml:12: the key "keepPerGroup" is already on line 11'),
        ("pipelineruns.", "pipelinerunz.", "inforce-gc.yaml:8: resource: the cluster serves no resource"),
        ("pipelineruns.tekton.dev", "secrets", "inforce-gc.yaml:8: resource: when secrets have finished is not known"),
        ('"hourly"', '"hourly\\nExecStart=x"', "inforce-gc.yaml:3: schedule"),
        (
            "retention:",
            "memory: {targetAvailable: 1Gi, reclaim: [{cgroup: a/../.., max: 1Gi}]}\nretention:",
            "below the cgroup root",
        ),
    ],
)
def test_a_bad_policy_stops_everything(store, old, new, message):
    for name in ("older", "old"):
        store.add(name, 50)
    store.policy.write_text(store.policy.read_text().replace(old, new))
    store.run().assert_error(message)
    assert len(store.names()) == 2


def test_the_plan_is_the_same_however_the_policy_was_saved(store):
    for name, hours in [("older", 60), ("old", 50)]:
        store.add(name, hours)
    clean = store.gc("plan").report
    text = "# ours\n---\n" + store.policy.read_text().replace(": 12", ': "12.0"  # hours').replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        store.policy.write_bytes(text.encode(encoding))
        assert json.dumps(store.gc("plan").report) == json.dumps(clean)
