import pytest

from lab.workspace import exit_on_signals

pytest.register_assert_rewrite("blackbox")
exit_on_signals()
