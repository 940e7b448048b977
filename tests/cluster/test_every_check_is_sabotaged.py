"""A new check must bring its own sabotage, and its row in the docs."""

import runpy
from pathlib import Path

from blackbox import inforce
from sabotage import NEAR_MISSES, WAYS_TO_BREAK

from lab.support import PROJECT


def checks():
    return inforce("explain", "-o", "json").report["checks"]


def test_each_has_three_ways_to_break_it_and_a_near_miss():
    for path in Path(__file__).parent.rglob("test_*.py"):
        if "@breaks(" in path.read_text() and str(path) != __file__:
            runpy.run_path(str(path))
    names = {entry["check"] for entry in checks()}
    assert {name for name in names if len(WAYS_TO_BREAK[name]) < 3 or not NEAR_MISSES[name]} == set()
    assert set(WAYS_TO_BREAK) == set(NEAR_MISSES) == names


def test_the_docs_say_what_each_proves():
    rows = [line for line in (PROJECT / "docs/checks.md").read_text().splitlines() if line.startswith("| `")]
    assert rows == ["| `{check}` | {summary} | {basis} | {blindSpot} |".format(**entry) for entry in checks()]
