"""Retention deletes only what it has fully seen."""

import contextlib
import itertools
import json
import random
import socket

import pytest

from lab import ci_runs, pods, tenant
from lab.ci_runs import hours_ago

KEEP = {"inforce.dev/keep": "true"}
CLAIMED = ["results.tekton.dev/pipelinerun"]


@pytest.fixture(autouse=True)
def one_rule(store):
    store.set_rules({})


@pytest.mark.parametrize(
    "kinds", ["Pod", "TaskRun Pod", "PipelineRun TaskRun Pod", "CustomRun PipelineRun TaskRun ConfigMap Secret"]
)
def test_a_keep_mark_counts_at_any_depth(store, kinds):
    store.add("goes", 50)
    last = store.add("kept", 50)
    for number, kind in enumerate(kinds.split()):
        last = store.add_below(last, kind, f"below-{number}")
    store.api.merge(f"{store.path_of(kind)}/below-{number}", {"metadata": {"annotations": KEEP}})
    before = store.names()
    assert (store.run().code, before - store.names()) == (0, {"goes"})
    assert f"its {kind} below-{number} is marked" in store.text("retention", "plan", "--why", "kept").stdout


@pytest.mark.parametrize("status", [503, 403, 404])
@pytest.mark.parametrize("path", ["/api/v1", "/pods"])
def test_owners_stay_if_a_kind_of_dependant_cannot_be_seen(store, gateway, path, status):
    store.add_below(store.add("kept", 50), "Pod", "marked", annotations=KEEP)

    def fail(request):
        request.headers.replace_header("Accept", "application/json")  # as a server without aggregated discovery
        if request.path.partition("?")[0].endswith(path):
            request.reply(b"", status)
            return True

    store.intercept(gateway, fail)
    assert store.gc("retention", "plan").code == 3
    run = store.run()
    assert (run.code, run.report["status"], store.names()) == (1, "failed", {"kept"})
    assert path.rpartition("/")[2] in run.report["rules"][0]["unseen"][0]


def test_a_right_that_was_never_given_is_named_in_the_plan(store):
    store.add("goes", 50)
    store.plane.grant(store.name, ["list", "delete"], ["pipelineruns"], store.name, "tekton.dev")
    store.kubeconfig = store.plane.kubeconfig_for(store.name)
    assert f"list pods in {store.name}" in store.gc("plan").report["rules"][0]["missingRights"]
    assert "no right to list" in store.text("plan").stdout
    assert (store.run().code, store.names()) == (0, set())


def test_a_mark_in_mid_run_spares_its_owner(store, gateway):
    for number in range(3):
        store.add_below(
            store.add_below(store.add(f"run-{number}", 50 - number), "TaskRun", f"t{number}"), "Pod", f"p{number}"
        )

    def mark(request):
        if request.command == "DELETE" and request.path.endswith("run-1"):
            store.api.merge(f"{store.path_of('Pod')}/p2", {"metadata": {"annotations": KEEP}})

    store.intercept(gateway, mark)
    (rule,) = store.gc("run", "--confirm", "--rate", "20").report["rules"]
    assert (rule["spared"], rule["deleted"], store.names()) == (1, 2, {"run-2"})


def test_nothing_goes_while_its_owner_is_active(store):
    store.set_rules({"resource": "taskruns", "includeControlled": True})
    for name, hours in (("live", None), ("over", 50)):
        store.add_below(store.add_below(store.add(name, hours), "PipelineRun", f"{name}-child"), "TaskRun", name)
    assert store.fates() == {"live": "held", "over": "selected"}
    assert "the PipelineRun live, is active" in store.text("retention", "plan", "--why", "live").stdout


@pytest.mark.parametrize(("takes_controlled", "left"), [(False, {"active"}), (True, {"active", "young"})])
def test_what_one_rule_keeps_does_not_go_with_its_owner(store, takes_controlled, left):
    store.set_rules({}, {"resource": "taskruns", "minAgeHours": 500, "includeControlled": takes_controlled})
    for name, hours in (("active", None), ("young", 50), ("old", 600)):
        store.add_below(store.add(name, 50), "TaskRun", name, hours)
    assert (store.run().report["rules"][0]["protected"]["otherRule"], store.names()) == (len(left), left)


def test_an_active_owner_counts_behind_a_kind_that_is_not_known(store):
    store.set_rules({"resource": "taskruns", "includeControlled": True})
    accounts = f"/api/v1/namespaces/{store.name}/serviceaccounts"
    store.add_below(store.api.create(accounts, {"metadata": ci_runs.owned_by(store.add("live", None))}), "TaskRun", "a")
    assert store.fates() == {"a": "held"}


def test_nothing_goes_before_tekton_results_has_stored_it(store):
    store.add("claimed", 50, finalizers=CLAIMED)
    store.add("stored", 50, finalizers=CLAIMED, annotations={"results.tekton.dev/stored": "true"})
    store.add_below(store.add("parent", 50), "TaskRun", "claimed", finalizers=["results.tekton.dev/taskrun"])
    assert store.fates() == {"claimed": "held", "parent": "held", "stored": "selected"}


def test_a_run_from_the_future_is_held_and_takes_no_place_in_its_group(store):
    store.set_rules({"keepPerGroup": 1})
    for name, hours in (("older", 60), ("latest", 50), ("next-year", -9000)):
        store.add(name, hours)
    assert store.fates() == {"older": "selected", "latest": "latestPerGroup", "next-year": "held"}
    assert "is in the future" in store.gc("plan").report["rules"][0]["warnings"][0]


def test_an_unreadable_run_is_kept_and_the_others_go(store):
    store.add("goes", 50)
    store.add("deep", 50)
    store.api.merge(f"{store.runs}/deep", {"spec": {"a": tenant.deep_fields(210)}})
    run = store.run()
    assert (run.code, store.names()) == (0, {"deep"})
    assert f"{store.name}/deep: it can't be read" in run.report["rules"][0]["warnings"][0]


def test_evicted_and_refused_pods_go_by_the_latest_time_that_they_show(store):
    store.set_rules({"resource": "pods"})
    lost = [{"name": "app", "state": {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}}}]
    for name, hours, containers in (("refused", None, []), ("evicted", 50, lost), ("just-evicted", 1, lost)):
        store.api.create(store.path_of("Pod"), pods.pod(name, pods.container(), restartPolicy="Never"))
        conditions = [{"type": "Ready", "status": "False", "lastTransitionTime": hours_ago(hours)}] if hours else []
        status = {"phase": "Failed", "reason": "Evicted", "startTime": hours_ago(60), "conditions": conditions}
        store.api.merge(f"{store.path_of('Pod')}/{name}/status", {"status": status | {"containerStatuses": containers}})
    assert store.fates() == {"refused": "selected", "evicted": "selected", "just-evicted": "young"}


def test_a_run_that_cannot_store_its_record_prints_it_and_the_stored_one_does_not_understate(store, gateway):
    for number in range(40):
        store.add(f"run-{number}", 99 - number)
    jobs, moved = store.root / "var/lib/inforce-gc/jobs", store.root / "moved"

    def take_the_folder_away(request):
        if request.command == "DELETE" and request.path.endswith("run-12"):
            jobs.rename(moved)
            jobs.touch()

    store.intercept(gateway, take_the_folder_away)
    run = store.gc("run", "--confirm", "--rate", "10")
    gone = 40 - len(store.names())
    assert (run.code, run.report["rules"][0]["deleted"], gone) == (1, gone, 20) and run.report["recordError"]
    (stored,) = (json.loads(path.read_text())["rules"][0] for path in moved.iterdir())
    assert (stored["accepted"], stored["deleted"]) == (20, None)


def test_two_values_for_one_flag(store):
    store.add("old", 50)
    for words in (["run", "--confirm"], ["plan"]):
        store.gc(*words, "--policy", store.policy, "--policy", "other.yaml").assert_error("--policy takes one value")
    store.gc("run", "--confirm", "--limit", "0", "--limit", "9").assert_error("--limit takes one value")
    plan = store.gc("plan", "--limit", "0", "--limit", "9")
    assert (plan.report["rules"][0]["selected"], store.names()) == (1, {"old"})
    assert "warning: --limit takes one value" in plan.stderr


def grow_families(store, chance):
    """Returns the names that must stay, of the kinds that the policy covers."""
    lines, held, active = {}, set(), set()  # each name with its owners'
    made = []
    for number in range(22):
        name, owner = f"n{number}", chance.choice(made) if number > 5 else None
        kind = chance.choice(["PipelineRun", "TaskRun", "CustomRun", "Pod", "Secret"] if owner else ["PipelineRun"])
        marks = [{"annotations": KEEP}, {"labels": KEEP}, {"finalizers": CLAIMED}]
        mark = chance.choice(marks) if number > 11 and chance.random() < 0.3 else {}
        is_active = kind.endswith("Run") and chance.random() < 0.15
        made.append(store.add_below(owner, kind, name, None if is_active else 50, **mark))
        lines[name] = {name} | (lines[owner["metadata"]["name"]] if owner else set())
        held |= lines[name] if mark else set()
        active |= {name} if is_active else set()
    return held | {name for name, line in lines.items() if line & active}


def break_off(request, gateway):
    body, status, headers = gateway.forward(request)
    request.reply(body[: len(body) // 2], status, headers | {"Content-Length": str(len(body))})
    request.connection.shutdown(socket.SHUT_RDWR)


FAULTS = [
    *(lambda request, _, status=status: request.reply(b"{}", status) for status in (500, 403, 404, 410, 504)),
    lambda request, _: request.reply(b"<html>Sign in</html>"),
    lambda request, _: request.reply(b"{}"),
    break_off,
]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))])
def test_nothing_protected_is_deleted_whichever_request_fails(store, gateway, seed):
    protected = grow_families(store, random.Random(seed))
    store.set_rules(*({"resource": kind, "includeControlled": True} for kind in ("pipelineruns", "taskruns")))

    def run_with(failing, fault):
        """Deletions are noted and not carried out, so that every run meets the same objects."""
        asked, numbers, broken = set(), itertools.count(), set()

        def decide(request):
            if seed == 1:
                request.headers.replace_header("Accept", "application/json")
            if next(numbers) == failing:
                broken.add(request.path)  # its retries too
            if request.command == "DELETE":
                asked.add(request.path.rpartition("/")[2])
                request.reply(b"{}", 500 if request.path in broken else 404)
            elif request.path in broken:
                with contextlib.suppress(OSError):
                    fault(request, gateway)
            return request.command == "DELETE" or request.path in broken

        store.intercept(gateway, decide)
        assert store.run().code in (0, 1, 2)
        return asked, next(numbers)

    asked, requests = run_with(-1, None)
    assert asked and protected and not asked & protected
    for failing in range(requests):
        fault = FAULTS[(failing + seed) % len(FAULTS)]
        assert not run_with(failing, fault)[0] & protected, failing
