"""The guide and the demo."""

import subprocess
import sys

import pytest
from pages import follow

from lab.playground import routed_playground
from lab.support import PROJECT


def test_the_guide(tmp_path):
    with routed_playground() as plane:
        follow("docs/guides/traffic.md", plane, tmp_path)


@pytest.mark.slow
def test_the_demo():
    demo = subprocess.run([sys.executable, "-m", "lab.demo.traffic"], cwd=PROJECT, capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert "the canary answered 10." in demo.stdout and "the abort, 0 failed" in demo.stdout
