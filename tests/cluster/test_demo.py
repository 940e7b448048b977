import re
import subprocess
import sys

import pytest

from lab.support import PROJECT


@pytest.mark.threaded
def test_one_check_finds_the_four_incidents_and_passes_after_their_cures():
    demo = subprocess.run([sys.executable, "-m", "lab.demo"], cwd=PROJECT, capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    before, after = re.findall(r"\$ inforce check -A --audit pods .*?\(exit \d\)", demo.stdout, re.DOTALL)
    found = list(dict.fromkeys(re.findall(r"  drift +(\w+)/", before)))
    assert (found, before[-2]) == (["admission", "limits", "rollout", "gc"], "1")
    assert after.endswith("(exit 0)") and not re.search("drift|unknown|pending", after)
    for text in (
        "key mode of ConfigMap settings was changed",
        "REPLAY",
        "quota was raised: none",
        "canaries at any moment: 1",
        "26 requested, 26 deleted",
    ):
        assert text in demo.stdout
