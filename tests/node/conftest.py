import pytest

from lab import pods
from lab.node import KINDS, real_node
from lab.support import inforce_binary


@pytest.fixture(scope="session", params=KINDS)
def node(request):
    with real_node(KINDS[request.param]) as node:
        pods.start_healthy_pods(node)
        node.install(inforce_binary())
        yield node


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Runs each node's tests together and in their files' order, so that each node boots once."""
    on_nodes = [item for item in items if "node" in item.fixturenames and item.path.parent.name == "node"]
    on_nodes.sort(key=lambda item: (item.callspec.params["node"] != "v2", item.location[:2]))
    items[:] = [item for item in items if item not in on_nodes] + on_nodes
