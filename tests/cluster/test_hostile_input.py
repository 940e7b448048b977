import pytest
from blackbox import execute

from lab import hostile


@pytest.mark.parametrize("source", hostile.INPUTS)
def test_it_is_refused_for_what_it_is_under_a_memory_cap(source, tmp_path):
    for reader in hostile.READERS:
        outcome = execute(["sh", "-c", hostile.script(tmp_path, source, reader)])
        outcome.assert_error("/dev/stdin")
        assert "out of memory" not in outcome.stderr
