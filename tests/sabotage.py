"""The sabotage suite's two marks. A test under either returns what a check with `--all -o json` printed.

Each area keeps its cases in a test_sabotage.py, and test_every_check_is_sabotaged.py counts them.
"""

import collections
import functools

import pytest

WAYS_TO_BREAK = collections.defaultdict(set)
NEAR_MISSES = collections.defaultdict(set)
# These speak only of faults, so health shows as their silence in a report that is in force.
SILENT = {
    *("limits/resize", "limits/orphan", "limits/evidence"),
    *("admission/sentinel", "admission/access", "rollout/access", "check/area"),
}


def findings_of(outcome, check, verdict=None):
    return [finding for finding in outcome.findings(verdict) if finding["check"] == check]


def _judged_by(judge, ways):
    def mark(test):
        @functools.wraps(test)
        def judged(*arguments, **fixtures):
            judge(test(*arguments, **fixtures))

        return pytest.mark.parametrize("way", ways.values(), ids=ways)(judged) if ways else judged

    return mark


def breaks(check, verdict, saying="", **ways):
    """With `ways`, the test runs once for each, and gets it as `way`."""

    def judge(outcome):
        found = [finding for finding in findings_of(outcome, check, verdict) if saying in finding["reason"]]
        assert found, outcome
        assert outcome.report["verdict"] != "in-force"
        assert outcome.code in {"drift": [1], "unknown": [1, 3]}.get(verdict, [0, 1, 3])
        healthy = [finding["object"] for finding in findings_of(outcome, check, "in-force")]
        assert not any(finding["object"] in healthy for finding in found), outcome
        assert verdict != "pending" or all("deadline" in finding for finding in found)

    def mark(test):
        WAYS_TO_BREAK[check] |= {(test.__name__, way) for way in ways or [""]}
        return _judged_by(judge, ways)(test)

    return mark


def spares(*checks, **ways):
    def judge(outcome):
        assert (outcome.code, outcome.report["verdict"]) == (0, "in-force"), outcome
        for check in checks:
            found = findings_of(outcome, check)
            assert bool(found) != (check in SILENT) and all(finding["evidence"] for finding in found), (check, outcome)

    def mark(test):
        for check in checks:
            NEAR_MISSES[check].add(test.__name__)
        return _judged_by(judge, ways)(test)

    return mark
