"""admission wait on one API server: the incident, witnesses, rights and sentinels."""

import contextlib
import signal
import threading
import time

import pytest
from admission_scene import assert_guarantee, pod

from lab import webhooks
from lab.admission_race import hungry_pod, race
from lab.support import wait_for
from lab.webhooks import MUTATING

LAST_STEP = "waiting for earlier writes to end"
WITNESS_STEP = "waiting for the witness to meet the rule"


def test_a_denied_dry_run_lets_a_pod_through_and_the_audit_finds_it(scene):
    with race(scene.plane, scene.server, scene.name, slowness=3) as running:
        running.install_rule()
        running.wait_for_a_denied_dry_run()
        (escaped,) = running.raise_quota()
        audit = scene.audit()
    (finding,) = audit.findings()
    assert (audit.code, finding["check"], finding["verdict"]) == (1, "admission/bypassed", "drift")
    assert (finding["object"]["name"], finding["rule"]) == (escaped, webhooks.reference_to(running.rule))


def test_the_barrier_lets_none_through_under_the_same_load(scene):
    scene.write("witness.json", hungry_pod("witness"))
    with race(scene.plane, scene.server, scene.name, slowness=3) as running:
        running.install_rule()
        outcome = scene.wait(webhooks.reference_to(running.rule), "--servers", "1")
        assert running.raise_quota() == []
    assert_guarantee(outcome, "waited" if scene.is_old else "drained")
    assert outcome.report["servers"][0]["address"] == scene.plane.url
    assert f"{scene.plane.url}: {LAST_STEP}" in outcome.stderr
    assert scene.sentinels() == []
    if scene.is_old:
        assert outcome.report["seconds"] > 34 and "doesn't list running requests" in outcome.report["reason"]


@contextlib.contextmanager
def write_in_flight(scene):
    """A pod that stays in a webhook until the block ends."""
    has_arrived, may_go = threading.Event(), threading.Event()

    def hold(request):
        if request["name"] == "held":
            has_arrived.set()
            may_go.wait()
        return webhooks.allow(request) | {"allowed": request["name"] != "probe"}

    scene.store(scene.configuration("holder", hold, timeoutSeconds=30))
    scene.wait_until_refused("holder", pod("probe"))
    writer = threading.Thread(target=scene.create_pods, args=("held",))
    writer.start()
    has_arrived.wait(30)
    try:
        yield
    finally:
        may_go.set()
        writer.join()


def test_it_holds_for_as_long_as_an_earlier_write_runs(modern):
    with write_in_flight(modern):
        reason = f"{modern.plane.url}: timed out {LAST_STEP}: 1 write still running"
        outcome = modern.assert_waits_in_vain(modern.store(modern.configuration()), saying=[reason])
    assert outcome.report["servers"][0]["waitingFor"].startswith(LAST_STEP)


def test_the_table_says_the_guarantee_and_what_it_leaves_out(modern):
    rule = modern.store(modern.configuration(failurePolicy="Ignore"))
    outcome = modern.run("admission", "wait", rule, "-n", modern.name, "--witness", "witness.json")
    assert outcome.code == 0 and f"drained  {modern.plane.url}" in outcome.stdout
    assert "failurePolicy: Ignore" in outcome.stdout and "timed out may still be stored" in outcome.stdout
    assert modern.stored_pods() == []


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("allowed", "the witness is allowed"),
        ("unselected", 'kept from webhook "gate.lab.example" by its objectSelector a=b'),
        ("another rule", 'denied by another rule, webhook "other.lab.example"'),
        ("namesake", "may be another rule: its namesake in"),
        ("forged", 'denied by another rule, webhook "other.lab.example"'),
        ("dead", 'only meets a dead backend, that of webhook "gate.lab.example"'),
        ("dead and open", "failurePolicy: Ignore, so its backend may be dead"),
    ],
)
def test_a_witness_that_the_rule_does_not_deny_never_counts(scene, case, message):
    forgery = {"allowed": False, "status": {"message": 'admission webhook "gate.lab.example" denied the request: no'}}
    lenient = scene.configuration(judge=webhooks.allow)
    rules = {
        "allowed": [lenient],
        "unselected": [scene.configuration(objectSelector={"matchLabels": {"a": "b"}})],
        "another rule": [scene.configuration("other"), lenient],
        "namesake": [scene.configuration() | {"metadata": {"name": "twin"}}, lenient],
        "forged": [scene.configuration("other", lambda _: forgery), lenient],
        "dead": [scene.configuration(clientConfig=scene.dead_backend())],
        "dead and open": [scene.configuration(clientConfig=scene.dead_backend(), failurePolicy="Ignore")],
    }
    ending = "gave up" if case == "unselected" else "timed out"
    scene.assert_waits_in_vain(
        scene.store(*rules[case]), saying=[f"{scene.plane.url}: {ending} {WITNESS_STEP}", message]
    )
    assert (scene.stored_pods(), scene.sentinels()) == ([], [])


def test_an_invalid_witness_is_an_error(scene):
    scene.write("witness.json", pod() | {"spec": {"containers": []}})
    outcome = scene.wait(scene.store(scene.configuration()))
    assert (outcome.code, outcome.stdout) == (2, "")
    assert "error: witness.json:1: the witness is invalid" in outcome.stderr and "spec.containers" in outcome.stderr
    assert scene.sentinels() == []


def test_a_backend_that_comes_up_is_waited_for(modern):
    rule = modern.store(modern.configuration(clientConfig=modern.dead_backend()))
    with modern.start(*modern.barrier(rule)) as barrier:
        barrier.wait_until_it_says("dead backend")
        modern.store(modern.configuration())
        assert_guarantee(barrier.finish(), "drained")
    assert "has changed; starting again" in barrier.finish().stderr


def test_a_mutating_rule_is_told_from_the_others(scene):
    other = scene.configuration("a-other", webhooks.add("/metadata/labels/other", "x"), MUTATING)
    idle = scene.store(other, scene.configuration("idle", webhooks.allow, MUTATING))
    scene.assert_waits_in_vain(idle, saying=["does not change it (something else changes metadata.labels.other)"])

    rule = scene.store(scene.configuration("own", webhooks.add("/metadata/labels/team", "a"), MUTATING))
    with scene.start(*scene.barrier(rule)) as barrier:
        barrier.wait_until_it_says(LAST_STEP)
        wait_for("the sentinels to go", lambda: not scene.sentinels())
        if not scene.is_old:
            assert_guarantee(barrier.finish(), "drained")


def test_a_sidecar_injector_is_proved(scene):
    sidecar = webhooks.add("/spec/containers/-", {"name": "proxy", "image": "proxy"})
    rule = scene.store(scene.configuration("own", sidecar, MUTATING))
    with scene.start(*scene.barrier(rule)) as barrier:
        barrier.wait_until_it_says(LAST_STEP)


def test_where_the_change_cannot_be_told_the_user_may_name_it(modern):
    other = modern.configuration("other", webhooks.add("/metadata/labels/other", "x"), MUTATING)
    rule = modern.store(other, modern.configuration("own", webhooks.add("/spec/hostname", "a"), MUTATING))
    modern.become_a_user_who_may(["get", "list"])
    modern.assert_waits_in_vain(rule, saying=["name the field that this rule changes with --changes"])
    modern.assert_waits_in_vain(rule, "--changes", "spec.subdomain", saying=["its spec.subdomain is not changed"])
    modern.assert_waits_in_vain(rule, "--changes", "spec.hostname", saying=[LAST_STEP])


def test_fewer_rights_give_a_weaker_guarantee_and_say_so(modern, guarded_clusters):
    """All run at once, as each takes 36 s."""
    new = modern.store(modern.configuration("new", objectSelector={"matchLabels": {"app": "witness"}}))
    changed = modern.configuration("changed", objectSelector={"matchLabels": {"app": "second"}})
    modern.store(changed, changed | {"webhooks": [changed["webhooks"][0] | {"timeoutSeconds": 5}]})
    with contextlib.ExitStack() as running:
        modern.become_a_user_who_may(["get", "list"])
        no_sentinel = running.enter_context(modern.start(*modern.barrier(new)))
        unproved = modern.barrier(webhooks.reference_to(changed))
        unproved[unproved.index("witness.json")] = modern.write("second.json", pod("second"))
        refused = running.enter_context(modern.start(*unproved))
        accepted = running.enter_context(modern.start(*unproved, "--accept", "sampled"))

        namespace, modern.name = modern.name, f"{modern.name}-operator"
        modern.plane.ensure_namespace(modern.name)
        modern.become_a_user_who_may(["get", "list", "create", "delete"])
        modern.plane.grant(modern.name, ["create"], ["pods"], namespace)
        modern.name = namespace
        no_debug_page = running.enter_context(modern.start(*modern.barrier(new)))

        for barrier, guarantee, reason in [
            (no_sentinel, "waited", "we may make no sentinel"),
            (no_debug_page, "waited", "debug page can't be read"),
            (refused, "sampled", "may have had older versions"),
        ]:
            outcome = barrier.finish()
            assert_guarantee(outcome, guarantee)
            assert reason in outcome.report["reason"] and outcome.report["seconds"] > 34
        assert (accepted.finish().code, accepted.finish().report["guarantee"]) == (0, "sampled")
    assert modern.sentinels() == []


def test_no_sentinel_is_made_that_could_not_be_deleted(modern):
    rule = modern.store(modern.configuration())
    modern.become_a_user_who_may(["get", "list", "create"])
    modern.assert_waits_in_vain(rule, saying=["we may make no sentinel"])
    assert modern.sentinels() == []


def test_no_right_to_the_witness_is_an_error(modern):
    rule = modern.store(modern.configuration())
    modern.kubeconfig = modern.plane.kubeconfig_for(modern.name)
    modern.wait(rule).assert_error("takes the right to create it")


@contextlib.contextmanager
def barrier_with_a_sentinel(scene):
    """A mutating webhook stops the probe before the sentinel is asked, so the sentinel stays."""
    picky = {"matchExpressions": [{"key": "inforce.dev/sentinel", "operator": "Exists"}]}
    scene.store(
        scene.configuration(
            "picky", kind=MUTATING, objectSelector=picky, rules=[webhooks.resource_rule("*", group="*")]
        )
    )
    scene.wait_until_refused("picky", pod(**{"inforce.dev/sentinel": "x"}))
    with scene.start(*scene.barrier(scene.store(scene.configuration()))) as barrier:
        barrier.wait_until_it_says("the sentinel has not fired")
        assert len(scene.sentinels()) == 1
        yield barrier


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_sentinel(scene, number):
    with barrier_with_a_sentinel(scene) as barrier:
        barrier.process.send_signal(number)
        assert (barrier.finish().code, barrier.finish().stdout) == (-number, "")
    assert scene.sentinels() == []


def test_ctrl_c_at_any_moment_leaves_no_sentinel(modern):
    rule = modern.store(modern.policy(), modern.binding())
    for milliseconds in range(0, 400, 20):
        with modern.start(*modern.barrier(rule)) as barrier:
            time.sleep(milliseconds / 1000)
            barrier.process.send_signal(signal.SIGINT)
            barrier.finish()
        assert modern.sentinels() == []


def test_a_sentinel_left_by_a_crash_is_harmless_and_is_swept_up(scene):
    with barrier_with_a_sentinel(scene) as barrier:
        scene.wait(f"validatingwebhookconfiguration/{scene.name}-gate", "--timeout", "1s")
        (left,) = scene.sentinels()  # a running barrier's is not swept
        barrier.process.kill()
    scene.create_pods("allowed-pod")
    findings = scene.run("admission", "check", "-o", "json").findings("warning")
    assert [f["object"]["name"] for f in findings if f["check"] == "admission/sentinel"] == [left]
    assert f"{left} deleted" in scene.wait(scene.store(scene.configuration()), "--timeout", "1s").stderr
    assert scene.sentinels() == []


def test_only_an_expired_sentinel_of_ours_is_swept(modern):
    def marked(name, expires):
        annotations = {"inforce.dev/expires": expires, "inforce.dev/owner": "elsewhere/1"}
        metadata = {"name": name, "labels": {"inforce.dev/sentinel": "true"}, "annotations": annotations}
        return webhooks.rule(webhooks.VALIDATING, name) | {"metadata": metadata}

    past, future = "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"
    modern.store(
        marked("inforce-sentinel-old", past), marked("inforce-sentinel-live", future), marked("sentinel", past)
    )
    assert_guarantee(modern.wait(modern.store(modern.configuration())), "drained")
    assert modern.sentinels() == ["inforce-sentinel-live", "sentinel"]


def test_bad_usage_is_explained(scene):
    scene.wait("validatingwebhookconfiguration/absent").assert_error("absent", "not found")
    scene.wait("pod/web").assert_error("expected KIND/NAME")
    scene.wait("validatingadmissionpolicy/a").assert_error("through a binding")
    scene.wait("mutatingwebhookconfiguration/a", "--endpoint", "http://127.0.0.1:1").assert_error("https")
    scene.wait("mutatingadmissionpolicy/a").assert_error("mutatingadmissionpolicybinding/NAME")
    scene.wait(f"ns/{scene.name}").assert_error("no label pod-security.kubernetes.io/enforce")
    scene.wait("--all", "quota/a").assert_error("--all takes neither")
    scene.wait("--all").assert_error("has no admission rule")
