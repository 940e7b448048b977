"""The manual's links and files, and the pages that are generated."""

import re
import sys

import pytest
from blackbox import execute

from lab.support import PROJECT, inforce_binary

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_no_generated_copy_is_stale():
    outcome = execute([sys.executable, PROJECT / "scripts/generate.py", inforce_binary(), "--check"])
    assert (outcome.code, outcome.stderr) == (0, "")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_every_link_and_example_exists(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"
    for name in re.findall(r"\bexamples/[\w./-]*\w", text):
        assert (PROJECT / name).exists(), name
