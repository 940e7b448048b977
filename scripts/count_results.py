"""Sums JUnit files into one line. Usage: count_results.py RUNNERS_STATUS FILE..."""

import sys
from pathlib import Path
from xml.etree import ElementTree

runners_failed = sys.argv[1] != "0"
files = [path for path in map(Path, sys.argv[2:]) if path.exists()]
cases = [case for path in files for case in ElementTree.parse(path).iter("testcase")]
# A skipped test counts as failed: nothing here may skip.
failed = sum(any(child.tag in ("failure", "error", "skipped") for child in case) for case in cases)
passed = len(cases) - failed
# A runner that crashed has written no results.
failed = max(failed, int(runners_failed))
print(f"{passed} passed, {failed} failed")
sys.exit(1 if failed or not passed else 0)
