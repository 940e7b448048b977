"""Webhooks that a cloud or an operator edits after they are written."""

import contextlib
import threading

import pytest
from admission_scene import assert_guarantee

from lab import webhooks
from lab.api import ApiError

AKS = [
    {"key": "control-plane", "operator": "NotIn", "values": ["true"]},
    {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]},
]
OPERATOR = [{"key": "operator.example/exclude", "operator": "DoesNotExist"}]
EXEMPTION = {"key": "exempt", "operator": "DoesNotExist"}


def expressions_of(rule):
    return rule["webhooks"][0]["namespaceSelector"].get("matchExpressions", [])


@contextlib.contextmanager
def editor(scene, additions):
    """Stands in for AKS's admissions enforcer, or for an operator. Yields its edits of the user's rules."""
    edits, is_over = [], threading.Event()

    def edit(rule):
        before = str(rule)
        for webhook in rule.get("webhooks", []):
            expressions = webhook["namespaceSelector"].setdefault("matchExpressions", [])
            expressions += [addition for addition in additions if addition not in expressions]
        if str(rule) != before:
            scene.api.replace(f"{webhooks.path_of(rule)}?fieldManager=admissionsenforcer", rule)
            edits.extend([] if "sentinel" in rule["metadata"]["name"] else [rule])

    def run():
        while not is_over.wait(0.02):
            for kind in (webhooks.VALIDATING, webhooks.MUTATING):
                for rule in scene.api.get(webhooks.collection_of(kind))["items"]:
                    with contextlib.suppress(ApiError):
                        edit(rule | {"kind": kind})

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield edits
    finally:
        is_over.set()
        thread.join()


@pytest.mark.parametrize("additions", [AKS, OPERATOR], ids=["aks", "operator"])
def test_wait_and_apply_end_and_show_the_additions_and_do_not_fight(modern, additions):
    rule = modern.configuration()
    rule["webhooks"][0]["namespaceSelector"]["matchExpressions"] = [EXEMPTION]
    with editor(modern, additions) as edits:
        assert_guarantee(modern.apply(rule), "drained")
        modern.plane.workspace.wait_for("an edit", lambda: edits)
        again = modern.apply(rule)
        assert f"{webhooks.reference_to(rule)} unchanged" in again.stderr
        for outcome in (again, modern.wait("-f", "rule.yaml")):
            assert_guarantee(outcome, "drained")
            shown = outcome.report["rules"][0]["additions"]
            assert [addition["key"] in text for addition, text in zip(additions, shown, strict=True)] == [True] * len(
                shown
            )

        # The editor now manages the whole selector, with the exemption that the next file drops.
        del rule["webhooks"][0]["namespaceSelector"]["matchExpressions"]
        modern.assert_waits_in_vain(
            "-f", modern.write("rule.yaml", rule), saying=["waiting for it to be stored"], seconds=1
        )
        for _ in range(2):
            assert_guarantee(modern.apply(rule), "drained")
            assert expressions_of(modern.api.get(webhooks.path_of(rule))) == additions
    assert len(edits) == 1


def test_on_aks_an_older_version_that_another_tool_stored_is_not_taken_for_the_new(modern):
    rule = modern.configuration()
    rule["webhooks"][0]["namespaceSelector"]["matchExpressions"] = [EXEMPTION]
    with editor(modern, AKS) as edits:
        name = modern.store(rule)
        modern.plane.workspace.wait_for("an edit", lambda: edits)
        table = modern.run("admission", "wait", name, "-n", modern.name).stdout
        assert "narrowed by an addition" in table and "managedby NotIn [aks]" in " ".join(table.split())
        assert_guarantee(modern.wait("-f", modern.write("rule.yaml", rule)), "drained")
        del rule["webhooks"][0]["namespaceSelector"]["matchExpressions"]
        modern.assert_waits_in_vain(
            "-f", modern.write("rule.yaml", rule), saying=["waiting for it to be stored"], seconds=1
        )


def test_what_an_operator_fills_in_is_kept_and_what_a_person_patches_in_is_not(modern):
    rule = modern.configuration(failurePolicy="Ignore")
    rules = rule["webhooks"][0].pop("rules")
    name = modern.store(rule)
    stored = modern.api.get(webhooks.path_of(rule))
    stored["webhooks"][0] |= {"rules": rules, "failurePolicy": "Fail"}
    modern.api.replace(f"{webhooks.path_of(rule)}?fieldManager=operator", stored)
    patch = '[{"op": "add", "path": "/webhooks/0/objectSelector", "value": {"matchLabels": {"a": "b"}}}]'
    modern.plane.kubectl("patch", name, "--type=json", "-p", patch)
    outcome = modern.apply(rule)
    assert_guarantee(outcome, "drained")
    (webhook,) = modern.api.get(webhooks.path_of(rule))["webhooks"]
    assert (webhook["failurePolicy"], len(webhook["rules"]), webhook["objectSelector"]) == ("Fail", 1, {})
    assert len(outcome.report["rules"][0]["additions"]) == 2


def test_a_condition_that_a_person_adds_beside_ours_is_no_addition(modern):
    rule = modern.configuration(matchConditions=[{"name": "own", "expression": "true"}])
    assert_guarantee(modern.apply(rule), "drained")
    patch = '[{"op": "add", "path": "/webhooks/0/matchConditions/-", "value": {"name": "skip", "expression": "true"}}]'
    modern.plane.kubectl("patch", webhooks.reference_to(rule), "--type=json", "-p", patch)
    assert_guarantee(modern.apply(rule), "drained")
    assert len(modern.api.get(webhooks.path_of(rule))["webhooks"][0]["matchConditions"]) == 1
