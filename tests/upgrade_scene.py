"""What this inforce must make of the state that the released one has left, whether fresh or from the saved copies."""

import json

from blackbox import INCIDENT_DRIFT, check
from gc_scene import drift_types


def holds_all_of(stored, shown):
    if isinstance(stored, dict):
        return all(key in shown and holds_all_of(value, shown[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(shown) and all(map(holds_all_of, stored, shown))
    return stored == shown


def assert_the_capture_opens(path):
    assert check("--capture", path).drift() == INCIDENT_DRIFT


def assert_the_records_open_whole(store):
    paths = sorted((store.root / "var/lib/inforce-gc/jobs").iterdir())
    assert paths
    for path in paths:
        stored = json.loads(path.read_text())
        shown = store.gc("status", "--job-id", stored["jobId"]).report
        assert holds_all_of(stored, shown), shown


def assert_an_install_upgrades_it(store, *flags):
    assert set(drift_types(store.gc("policy", "status"))) <= {"runner-changed", "runner-edited"}
    assert store.gc("policy", "install", "--confirm", *flags).report["changed"]
    assert store.run().report["status"] == "succeeded"
    sync = store.gc("policy", "status").report["policySync"]
    assert (sync["inSync"], sync["hasRun"]) == (True, True)


def finish_the_release(app):
    app.wait_for_step(1)
    app.wait_for_split(v1=7, v2=1)
    assert app.most("v2") == 1
    app.order("approve")
    app.wait_for_step(2)
    app.order("approve")
    app.wait_for_hand_back(v2=8)
    assert app.spec()["strategy"]["rollingUpdate"] == {"maxSurge": 6, "maxUnavailable": 0}
