"""The retention resources, carried out by the controller beside the real garbage collector."""

import json
import os
import signal
import time

import pytest
from blackbox import inforce
from gc_scene import drift_types
from teams_scene import AGES, ready

from lab import ci_runs, pods
from lab.api import ApiError
from lab.retention import GROUP, cluster_policy, policies_in, rule, team_policy
from lab.support import PROJECT

pytestmark = pytest.mark.threaded


def test_three_teams_get_their_own_ages_and_a_fourth_the_default(teams):
    places = {hours: teams.namespace(f"own-{hours}") for hours in (6, 12, 72)} | {48: teams.namespace("none")}
    run = teams.api.get(f"{ci_runs.runs_in(places[6])}/h7")
    secrets = f"/api/v1/namespaces/{places[6]}/secrets"
    teams.api.create(secrets, {"metadata": ci_runs.owned_by(run)})
    own = {hours: teams.apply(team_policy(places[hours], rule(hours))) for hours in (6, 12, 72)}
    default = teams.apply(teams.default())
    plan = teams.run("gc", "retention", "plan").report
    selected = {f"{places[6]}/ci/ci": 5, f"{places[12]}/ci/ci": 4, f"{places[72]}/ci/ci": 1, "ci/ci": 2}
    assert {one["name"]: one["selected"] for one in plan["rules"]} == selected
    (answer,) = teams.run("gc", "retention", "plan", "--why", f"{places[72]}/h50").report["rules"][0]["explained"]
    assert answer["fate"] == "young"

    controller = teams.start()
    status = teams.observed(default, "Succeeded")["status"]
    for hours, namespace in places.items():
        assert teams.left(namespace) == [age for age in AGES if age < hours]
    assert (status["lastRun"]["rules"][0]["deleted"], status["lastRun"]["config"]) == (2, plan["config"])
    record = teams.observed(own[12], "Succeeded")["status"]["lastRun"]
    assert (record["status"], record["rules"][0]["deleted"]) == ("succeeded", 4)
    (told,) = pods.events_of(teams.plane, places[12], "Deleted")
    assert f"(config {record['config']['sha256'][:12]}) deleted 4 pipelineruns" in told
    assert "h100, h50" in pods.events_of(teams.plane, places[12], "Deleting")[0]
    assert controller.metric("inforce_retention_deleted_total") == 12
    teams.wait("the garbage collector", lambda: not teams.api.get(secrets)["items"])

    teams.apply(team_policy(places[12], rule(6)))
    teams.api.delete(own[72])
    teams.wait("both changes", lambda: (teams.left(places[12]), teams.left(places[72])) == ([1], [1, 7, 13, 30]))


OVERSTEPS = {
    "spec.retention[0].namespace: can't be set": rule(6, namespace="other"),
    "spec.retention[0].namespaces: can't be set": rule(6, namespaces=["other"]),
    "spec.retention[0].namespaceSelector: can't be set": rule(6, namespaceSelector="ci"),
    "spec.retention[0].finished: can be set only": rule(6, finished={"condition": "Started"}),
    "spec.retention[0].includeControlled: can be set only": rule(6, includeControlled=True),
    "spec.retention[0].resource: no ClusterRetentionPolicy has secrets": rule(6, resource="secrets"),
    "spec.retention[0].minAgeHours: is 5.5, and ClusterRetentionPolicy ci allows no less than 6": rule(5.5),
    "allows no more than 2160 in tenants.maxAgeHours": rule(2161),
    "spec.retention[0].failedMinAgeHours: is 0": rule(6, failedMinAgeHours=0),
    "spec.retention[0].groupBy: may have 8": rule(6, groupBy=["a"] * 1900),
    "may have 256 bytes at most": rule(6, requireAnnotations={"a": "b" * 60_000}),
    "spec.retention[0].selectr: unknown field": rule(6, selectr="a=b"),
    "spec.retention[0].selector: has no value": rule(6, selector=None),
}


def test_each_overstep_is_refused_by_name_and_holds_up_no_other_team(teams):
    broken = {words: teams.namespace(str(number), [7, 100]) for number, words in enumerate(OVERSTEPS)}
    paths = {words: teams.apply(team_policy(broken[words], own)) for words, own in OVERSTEPS.items()}
    first, sound, crowded = next(iter(broken.values())), teams.namespace("sound"), teams.namespace("crowded", [100])
    beside = teams.apply(team_policy(first, rule(6), name="beside"))
    for number in range(30):
        teams.apply(team_policy(crowded, rule(6), name=f"p{number:02}"))
    with pytest.raises(ApiError, match="minAgeHours: Required"):
        teams.apply(team_policy(sound, {"name": "a", "resource": "jobs"}))
    default = teams.apply(teams.default())
    controller = teams.start()
    teams.observed(default, "Succeeded")
    for words, path in paths.items():
        assert words in ready(teams.observed(path, "Invalid"))["message"]
        assert teams.left(broken[words]) == [7, 100]
    assert f"RetentionPolicy {first}/ci is invalid" in ready(teams.observed(beside, "Blocked"))["message"]
    assert "more than 20 rules" in ready(teams.observed(f"{policies_in(crowded)}/p00", "Blocked"))["message"]
    assert (teams.left(sound), teams.left(crowded)) == ([1, 7, 13, 30], [100])
    assert len(pods.events_of(teams.plane, first, "Invalid")) == 1
    teams.wait("the gauge", lambda: controller.metric("inforce_retention_troubled_policies") == len(paths) + 22)
    plan = teams.run("gc", "retention", "plan", "-n", first)
    assert plan.code == 3 and "can't be set" in plan.report["rules"][0]["unseen"][0]


def test_nothing_goes_without_a_sound_cluster_policy(teams):
    own, other = teams.namespace("own"), teams.namespace("other")
    path = teams.apply(team_policy(own, rule(6)))
    teams.start()
    assert "there is no ClusterRetentionPolicy" in ready(teams.observed(path, "Blocked"))["message"]
    broken = teams.apply(cluster_policy(rule(1, namespace=own, selectr="a"), name="broken"))
    default = teams.apply(teams.default())
    assert "ClusterRetentionPolicy broken is invalid" in ready(teams.observed(default, "Blocked"))["message"]
    assert teams.left(own) == teams.left(other) == list(AGES)
    teams.api.delete(broken)
    teams.observed(default, "Succeeded")
    assert (teams.left(own), teams.left(other)) == ([1], [1, 7, 13, 30])


def test_the_bounds_and_the_required_annotations_hold_for_each_deletion(teams):
    namespace = teams.namespace("a", [1, 2, 3, 7, 8], annotations={"archived": "yes"})
    teams.api.create(ci_runs.runs_in(namespace), ci_runs.pipeline_run("h500", 500))
    path = teams.apply(team_policy(namespace, rule(100, maxPerGroup=1, requireAnnotations={"archived": "*"})))
    teams.apply(teams.default(rule={"requireAnnotations": {"archived": "yes"}}))
    teams.start()
    teams.observed(path, "Succeeded")
    assert teams.left(namespace) == [1, 2, 3, 500]


def test_suspend_and_a_dry_run_show_the_plan_first(teams):
    own, other = teams.namespace("own"), teams.namespace("other")
    path = teams.apply(team_policy(own, rule(12), dryRun=True))
    default = teams.apply(teams.default(suspend=True))
    teams.start()
    assert teams.observed(default, "Suspended")["status"]["plan"]["rules"][0]["selected"] == 2
    planned = teams.observed(path, "DryRun")["status"]
    assert [one["name"] for one in planned["plan"]["rules"][0]["preview"]] == ["h100", "h50", "h30", "h13"]
    assert "would delete 4" in pods.events_of(teams.plane, own, "WouldDelete")[0] and "lastRun" not in planned
    file = teams.save(teams.default(suspend=True), team_policy(own, rule(12)))
    teams.apply(team_policy(own, rule(12)))
    assert "ClusterRetentionPolicy ci has suspend" in ready(teams.observed(path, "Suspended"))["message"]
    assert teams.run("check", "gc", "--policy", file).report["summary"]["warning"] == 2
    assert teams.left(own) == teams.left(other) == list(AGES)
    teams.apply(teams.default())
    done = teams.observed(path, "Succeeded")["status"]
    assert done["lastRun"]["config"] == planned["plan"]["config"] and "plan" not in done
    assert teams.left(own) == [1, 7]


def test_a_policy_that_arrives_in_mid_run_stops_the_default(teams):
    namespace = teams.namespace("a", range(50, 80))
    teams.apply(teams.default(deletesPerSecond=3))
    teams.start()
    teams.wait("the first deletion", lambda: len(teams.left(namespace)) < 30)
    path = teams.apply(team_policy(namespace, rule(1000)))
    left = len(teams.left(namespace))
    teams.observed(path, "Succeeded")
    assert 0 < left <= len(teams.left(namespace)) + 1


def test_a_new_default_waits_for_the_policies_that_are_applied_with_it(teams):
    patient, other = teams.namespace("patient"), teams.namespace("other")
    first = teams.apply(team_policy(other, rule(100)))
    teams.start()
    teams.observed(first, "Blocked")
    default = teams.apply(teams.default())
    for hours in range(101, 111):
        time.sleep(0.4)
        teams.apply(team_policy(other, rule(hours)))
    teams.apply(team_policy(patient, rule(2000)))
    teams.observed(default, "Succeeded")
    assert teams.left(patient) == list(AGES)


def test_a_namespace_that_goes_in_mid_round_is_no_failure(teams):
    busy, brief = teams.namespace("a", range(50, 60)), teams.namespace("b", [])
    default = teams.apply(teams.default(deletesPerSecond=4, tenants={"resources": ["pipelinerunz"]}))
    teams.start()
    teams.wait("the first deletion", lambda: len(teams.left(busy)) < 10)
    path = f"/api/v1/namespaces/{brief}"
    teams.api.delete(path)
    teams.api.replace(f"{path}/finalize", teams.api.get(path) | {"spec": {"finalizers": []}})
    condition = ready(teams.observed(default))
    assert condition["reason"] == "Succeeded" and 'no resource named "pipelinerunz"' in condition["message"]


def test_an_object_that_a_finalizer_still_holds_is_not_called_deleted(teams):
    namespace = teams.namespace("a", [100], finalizers=["example.com/never"])
    default = teams.apply(teams.default(interval="1s"))
    teams.start()
    assert ready(teams.observed(default, "Succeeded"))["message"] == "deleted 0 objects"
    assert "example.com/never" in ready(teams.observed(default, "Failed"))["message"]
    status = teams.run("gc", "policy", "status", "--policy", teams.save(teams.default(interval="1s")))
    assert drift_types(status) == ["stuck-on-finalizer"] and teams.left(namespace) == [100]


def test_the_defaults_do_not_take_over_when_the_teams_crd_is_deleted(teams):
    namespace = teams.namespace("a")
    teams.apply(team_policy(namespace, rule(2000)))
    default = teams.apply(teams.default())
    first = teams.start()
    teams.observed(default, "Succeeded")
    teams.kill(first)
    teams.plane.kubectl("delete", "crd", "retentionpolicies.inforce.dev")
    teams.wait("discovery", lambda: '"retentionpolicies"' not in json.dumps(teams.api.get(GROUP)))
    try:
        second = teams.start("--install-crds")
        teams.wait("its watch to fail", lambda: second.log().count("watching the retention policies") > 2)
        assert "was deleted, and the teams' policies with it" in second.log() and teams.left(namespace) == list(AGES)
    finally:
        crds = inforce("controller", "--print-retention-crds").stdout.encode()
        teams.plane.kubectl("apply", "-f", "-", stdin=crds)
        teams.plane.kubectl("wait", "--for=condition=Established", "-f", "-", stdin=crds)


def test_a_kill_and_a_change_of_leader_in_mid_run_delete_nothing_protected(teams):
    patient, busy = teams.namespace("z-patient"), teams.namespace("busy", [1, 7, *range(20, 60)])
    for name, hours, more in (("h998", None, {}), ("h999", 999, {"annotations": {"inforce.dev/keep": "true"}})):
        teams.api.create(ci_runs.runs_in(busy), ci_runs.pipeline_run(name, hours, **more))
    teams.apply(team_policy(patient, rule(2000)))
    teams.apply(team_policy(busy, rule(12)))
    default = teams.apply(teams.default(6, deletesPerSecond=4))

    def more_go():
        count = len(teams.left(busy))
        teams.wait("more deletions", lambda: len(teams.left(busy)) < count - 2)

    first = teams.start()
    more_go()
    second = teams.start()
    teams.kill(first)
    more_go()
    # Frozen, it loses the Lease, and wakes with a plan that the team has since overruled.
    teams.start()
    os.kill(second.pid, signal.SIGSTOP)
    try:
        path = teams.apply(team_policy(busy, rule(2000)))
        teams.observed(path, "Succeeded")
        left = teams.left(busy)
    finally:
        os.kill(second.pid, signal.SIGCONT)
    teams.wait("it to step down", lambda: "no longer leading" in second.log())
    teams.observed(default, "Succeeded")
    assert teams.left(busy) == left and len(left) > 10
    teams.apply(team_policy(busy, rule(12)))
    teams.wait("the rest", lambda: teams.left(busy) == [1, 7, 998, 999])
    assert teams.left(patient) == list(AGES)


def test_a_file_of_resources_is_planned_as_if_it_were_applied(teams):
    namespace = teams.namespace("a")
    teams.apply(teams.default())
    file = teams.save(team_policy(namespace, rule(12)))
    assert [one["selected"] for one in teams.run("gc", "plan", "--policy", file).report["rules"]] == [4]
    teams.run("gc", "run", "--confirm", "--policy", file).assert_error("--controllers retention")
    file = teams.save(team_policy(namespace, rule(12, namespace="other")))
    teams.run("gc", "plan", "--policy", file).assert_error("policies.yaml:15: namespace: can't be set")
    assert teams.left(namespace) == list(AGES)


def test_every_version_takes_the_crds_and_the_example(each_version):
    plane = each_version.plane
    flags = ["controller", "--controllers=retention", "--kubeconfig", plane.kubeconfig]
    inforce(*flags).assert_error("--install-crds")
    crds = inforce(*flags, "--print-retention-crds").stdout.encode()
    plane.kubectl("create", "-f", "-", stdin=crds)
    try:
        plane.kubectl("wait", "--for=condition=Established", "-f", "-", stdin=crds)
        plane.ensure_namespace("team-a")
        plane.kubectl("create", "--dry-run=server", "-f", PROJECT / "examples/retention-resources.yaml")
    finally:
        plane.kubectl("delete", "-f", "-", stdin=crds)
