"""policy install, status and uninstall below --root, and the memory commands on a stand-in tree."""

import json
import os
import random
import re
import shlex
import time

import pytest
from blackbox import Background, execute, inforce
from gc_scene import drift_types

from lab import ci_runs
from lab.support import PROJECT, inforce_binary

INSTALL = ("policy", "install", "--confirm")
CURRENT = "usr/local/lib/inforce-gc/current"
UNITS = "etc/systemd/system"


def status(store):
    return store.gc("policy", "status")


def test_an_edit_of_the_file_is_named_with_both_values_until_it_is_installed(store):
    store.policy.write_text(ci_runs.policy(store.name, 24))
    assert (store.gc("policy", "install").code, store.root.exists()) == (1, False)
    assert (status(store).code, drift_types(status(store))) == (1, ["not-installed"])
    assert [store.gc(*INSTALL).report["changed"] for _ in range(2)] == [True, False]
    store.policy.write_text("# a comment\n" + ci_runs.policy(store.name, 24))
    sync = status(store).report["policySync"]
    assert sync["inSync"] and all(
        sync["desired"][key] == sync["installed"][key] for key in ("configId", "config", "runner", "rules")
    )

    store.policy.write_text(ci_runs.policy(store.name, 12))
    changed = {"type": "field-changed", "field": "retention[ci].minAgeHours", "desired": 12, "installed": 24}
    assert (status(store).code, status(store).report["policySync"]["drift"]) == (1, [changed])
    check = ["check", "gc", "--policy", store.policy, "--root", store.root, "-o", "json"]
    (finding,) = inforce(*check).findings("drift")
    assert "retention[ci].minAgeHours should be 12, and is installed as 24" in finding["reason"]
    assert inforce(*check, "-n", "shop", "--wait", "2s").stderr.count("-n has no effect on gc") == 1
    assert store.gc(*INSTALL).report["changes"] == [changed]
    assert (status(store).code, inforce(*check).report["verdict"]) == (0, "pending")
    store.run()
    inforce(*check).assert_in_force()

    assert store.gc("policy", "uninstall").code == 1
    assert store.gc("policy", "uninstall", "--confirm").code == 0
    assert not list(store.root.rglob("inforce-gc.*")) and store.gc("status").code == 0


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        (f"{CURRENT}/policy.json", "config-edited"),
        (f"{CURRENT}/inforce", "runner-edited"),
        (f"{UNITS}/inforce-gc.service", "unit-edited"),
        (f"{UNITS}/inforce-gc.timer.d/override.conf", "drop-in"),
        (f"{UNITS}/timers.target.wants/inforce-gc.timer", "timer-disabled"),
    ],
)
def test_each_edit_by_hand_has_its_own_drift_type(store, file, kind):
    store.gc(*INSTALL)
    path = store.root / file
    path.parent.mkdir(exist_ok=True)
    content = path.read_bytes() if path.exists() else b""
    path.unlink(missing_ok=True)
    if kind != "timer-disabled":
        path.write_bytes(content + b"\n")
    assert drift_types(status(store)) == [kind]
    store.gc(*INSTALL)
    assert drift_types(status(store)) == (["drop-in"] if kind == "drop-in" else [])


def test_a_failed_last_run_is_drift_until_one_succeeds(store):
    store.gc(*INSTALL)
    store.run("--cluster-uid", "another")
    assert drift_types(status(store)) == ["last-run-failed"]
    store.run()
    assert drift_types(status(store)) == []


def timers_run(store, policy):
    flags = ["--policy", policy, "--root", store.root, "--kubeconfig", store.kubeconfig]
    return [str(word) for word in (inforce_binary(), "gc", "run", "--confirm", "--from-timer", *flags)]


def test_a_run_of_the_old_policy_during_an_installs_trial_is_no_drift(store):
    store.gc(*INSTALL)
    runner = store.folder / "runner"
    command = shlex.join(timers_run(store, store.root / CURRENT / "policy.json"))
    runner.write_text(f"#!/bin/sh\nsleep 1.1\nexec {command}\n")
    store.policy.write_text(ci_runs.policy(store.name, 13))
    assert drift_types(store.gc(*INSTALL, "--runner", runner)) == []
    assert store.gc("status").report["trigger"] == "timer"


def test_a_run_that_opened_the_old_policy_just_before_an_install_is_no_drift(store):
    store.gc(*INSTALL)
    old, slow = store.policy.read_bytes(), store.folder / "slow.yaml"
    os.mkfifo(slow)
    with Background(timers_run(store, slow)) as run:
        with slow.open("wb") as pipe:  # which waits until the run has opened it
            store.policy.write_text(ci_runs.policy(store.name, 13))
            store.gc(*INSTALL)
            time.sleep(1.1)
            pipe.write(old)
        assert run.finish().code == 0
    assert drift_types(status(store)) == []


def test_a_second_install_does_not_move_to_another_cluster(store):
    store.gc(*INSTALL)
    receipt = store.root / CURRENT / "install.json"
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"clusterUid": "another"}))
    store.gc(*INSTALL).assert_error("installed for the cluster another", "--cluster-uid")


def test_a_runner_that_fails_its_trial_changes_nothing(store):
    store.gc(*INSTALL)
    store.gc(*INSTALL, "--runner", "/bin/false").assert_error("nothing was changed")
    store.policy.write_text(ci_runs.policy(store.name, schedule="every so often"))
    store.gc(*INSTALL).assert_error("schedule", "no calendar expression")
    store.policy.write_text(ci_runs.policy(store.name))
    assert drift_types(status(store)) == []


def test_the_units_are_sound_whatever_the_kubeconfig_is_called(store):
    store.kubeconfig = store.folder / 'a "b" 100% $HOME\\.json'
    store.kubeconfig.write_bytes(store.plane.kubeconfig.read_bytes())
    assert store.gc(*INSTALL).code == 0
    units = [store.root / UNITS / f"inforce-gc.{kind}" for kind in ("service", "timer")]
    assert r'/a \"b\" 100%% $$HOME\\.json" "--cluster-uid=' in units[0].read_text()
    complaints = execute(["systemd-analyze", "verify", *units]).stderr.splitlines()
    assert [line for line in complaints if "inforce-gc" in line and "is not executable" not in line] == []


@pytest.mark.slow
def test_sigkill_at_any_point_of_an_install_leaves_the_old_or_the_new(store):
    began = time.monotonic()
    store.gc(*INSTALL)
    length, chance = time.monotonic() - began, random.Random(3)
    for hours in range(13, 38):
        store.policy.write_text(ci_runs.policy(store.name, hours, f"*:{hours}"))
        with store.start(*INSTALL):
            time.sleep(chance.uniform(0, 1.3 * length))
        assert set(drift_types(status(store))) in (set(), {"field-changed", "unit-changed"})
    assert store.gc(*INSTALL).code == 0


def test_the_schema_knows_just_the_keys_that_the_parser_does(store):
    schema = json.loads((PROJECT / "docs/gc-policy.schema.json").read_text())
    rule = schema["properties"]["retention"]["items"]
    for rules, more, known in [
        ([{}], {"x": 1}, schema),
        ([{"x": 1}], {}, rule),
        ([{"finished": {"x": 1}}], {}, rule["properties"]["finished"]),
    ]:
        store.set_rules(*rules, **more)
        assert re.search("the fields are (.*)", store.gc("plan").stderr)[1].split(", ") == list(known["properties"])


def stand_in_tree(store, target):
    cgroup = store.root / "sys/fs/cgroup/system.slice/k3s.service"
    cgroup.mkdir(parents=True)
    files = {
        "memory.current": "1073741824",
        "memory.stat": "anon 1048576\nfile 2097152\nkernel 4096",
        "memory.reclaim": "",
    }
    for name, text in (files | {"../../cgroup.controllers": "memory"}).items():
        (cgroup / name).write_text(text)
    store.set_rules(
        {}, memory={"targetAvailable": target, "reclaim": [{"cgroup": "system.slice/k3s.service", "max": "8Mi"}]}
    )
    return cgroup


def test_memory_is_left_alone_above_the_target_and_without_confirm(store):
    cgroup = stand_in_tree(store, "1Mi")
    assert store.run("--memory-pressure-only").report["memory"]["outcome"] == "not-needed"
    store.policy.write_text(store.policy.read_text().replace('"1Mi"', '"1Pi"'))
    assert store.gc("run", "--memory-pressure-only").report["memory"]["outcome"] == "would-reclaim"
    assert "memory" not in store.run("--retention-only").report
    assert (cgroup / "memory.reclaim").read_text() == ""
    (entry,) = store.gc("memory-distribution").report["cgroups"]
    assert entry == {
        "cgroup": "system.slice/k3s.service",
        "bytes": 1 << 30,
        "anonymous": 1 << 20,
        "cache": 2 << 20,
        "kernel": 4096,
    }


def test_a_link_out_of_the_cgroup_root_is_refused(store):
    cgroup = stand_in_tree(store, "1Pi")
    cgroup.rename(store.folder / "outside")
    cgroup.symlink_to(store.folder / "outside")
    store.run("--memory-pressure-only").assert_error("is no folder below")
    assert (store.folder / "outside/memory.reclaim").read_text() == ""
