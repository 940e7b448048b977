"""What the tests on the real nodes share."""

import contextlib

import pytest
from blackbox import Outcome, check

from lab import pods


def only_on(kind):
    return pytest.mark.parametrize("node", [kind], indirect=True)


def from_metrics(node, *flags):
    return check("--node", node.name, *flags, kubeconfig=node.plane.kubeconfig)


def from_tree(node, *flags):
    return on_node(node, f"inforce limits check -o json {node.tree_flags} {' '.join(flags)}")


def on_node(node, command):
    done = node.try_ssh(command)
    return Outcome(done.returncode, done.stdout, done.stderr)


SOURCES = (from_metrics, from_tree)


@contextlib.contextmanager
def running(node, manifest, namespace="shop"):
    path = pods.create(node, namespace, manifest)
    try:
        yield pods.wait_until_running(node, path)
    finally:
        node.plane.api.delete(path, missing_ok=True)
        pods.wait_until_gone(node, path)


def files_of(node, name):
    """The cgroup files of a pod in namespace shop, by container (None for the pod's own) and check."""
    findings = from_tree(node, name, "-n", "shop", "--all").findings()
    return {(f["object"].get("container"), f["check"][7:]): f"/sys/fs/cgroup/{f['evidence']}" for f in findings}


def assert_never_restarted(node, pod):
    def marks(one):
        return [
            (status["containerID"], status["restartCount"], status["state"])
            for status in one["status"]["containerStatuses"]
        ]

    now = node.plane.api.get(f"/api/v1/namespaces/shop/pods/{pod['metadata']['name']}")
    assert marks(now) == marks(pod)
