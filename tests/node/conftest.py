import warnings

import pytest

from lab import pods
from lab.node import KINDS, real_node
from lab.support import LabError, inforce_binary


@pytest.fixture(scope="session", params=KINDS)
def node(request):
    """Boots once more if the guest dies before inforce is on it.

    QEMU before 8.1 can crash a kernel that patches its own code, as it does for the first cgroup with a CPU limit.
    """
    for is_last_try in (False, True):
        with real_node(KINDS[request.param]) as node:
            try:
                pods.start_healthy_pods(node)
            except LabError as error:
                if is_last_try or node.try_ssh("true").returncode == 0:
                    raise
                console = node.plane.workspace.log_of("qemu")
                warnings.warn(f"{node.name} died and is booted again: {error}\n{console}", stacklevel=1)
                continue
            node.install(inforce_binary())
            yield node
            return


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Runs each node's tests together and in their files' order, so that each node boots once."""
    on_nodes = [item for item in items if "node" in item.fixturenames and item.path.parent.name == "node"]
    on_nodes.sort(key=lambda item: (item.callspec.params["node"] != "v2", item.location[:2]))
    items[:] = [item for item in items if item not in on_nodes] + on_nodes
