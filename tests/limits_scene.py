"""A recorded pod on a real API server, with a copy of its node's cgroup tree."""

import contextlib
import json

from blackbox import check, inforce

from lab import pods
from lab.agents import Agent
from lab.recording import Recording


class CopiedNode:
    def __init__(self, kubelets, name, folder, recording="v1-incident", pod="web", usage=1 << 20, **container):
        self.plane, self.name, self.folder = kubelets.plane, name, folder
        self.recording = Recording.load(recording)
        self.recording.pod(pod)["spec"]["containers"][0] |= container
        kubelets.replay(self.recording, [pod], namespace=name, node=name)
        self.pod, self.path = pod, f"/api/v1/namespaces/{name}/pods/{pod}"
        self.tree = self.recording.write_tree(folder / "cgroup")
        self.flags = ["--node", name, "--cgroup-root", self.tree]
        findings = self.check("--all").findings()
        self.files = {(f["object"].get("container"), f["check"][7:]): self.tree / f["evidence"] for f in findings}
        for container in {container for container, _ in self.files}:
            self.set_usage(container, usage)

    def set_usage(self, container, usage):
        for file in ("memory.current", "memory.usage_in_bytes", "memory.memsw.usage_in_bytes"):
            self.files[container, "memory-limit"].with_name(file).write_text(f"{usage}\n")

    def contents(self):
        return {path: path.read_text() for path in self.tree.rglob("*") if path.is_file()}

    def check(self, *flags):
        return check("-n", self.name, *self.flags, *flags, kubeconfig=self.plane.kubeconfig)

    def run(self, *arguments, kubeconfig=None):
        return inforce("limits", *arguments, "-n", self.name, "--kubeconfig", kubeconfig or self.plane.kubeconfig)

    def repair(self, *flags, **options):
        return self.run("repair", *self.flags, "-o", "json", *flags, **options)

    def events(self, reason):
        return pods.events_of(self.plane, self.name, reason)

    def set_status(self, **status):
        self.plane.api.patch(f"{self.path}/status", {"status": status})

    def say_done(self):
        """As a kubelet does that has taken a resize."""
        pod = self.plane.api.get(self.path)
        pod["status"].pop("resize", None)
        pod["status"]["containerStatuses"][0]["resources"] = pod["spec"]["containers"][0]["resources"]
        self.plane.api.replace(f"{self.path}/status", pod)

    def resize_spec(self, limits):
        container = {"name": "nginx", "resources": pods.resources(limits=limits)}
        self.plane.api.patch(f"{self.path}/resize", {"spec": {"containers": [container]}})

    def ignore_file(self, **entry):
        (self.folder / "ignore.json").write_text(json.dumps({"version": 1, "ignore": [entry | {"reason": "known"}]}))
        return self.folder / "ignore.json"


@contextlib.contextmanager
def agent_of(node):
    """Its pod is in the namespace NAME-agents."""
    agent = Agent(node.plane, f"{node.name}-agents", node.name, node.tree, "--grace=1h").start()
    try:
        yield agent
    finally:
        assert agent.terminate() == 0


def user_with_rights_to(plane, user, *command):
    """Returns the kubeconfig of one who has just the role that `inforce rbac` prints."""
    roles = inforce("rbac", *command, "--user", user, "-o", "json").report
    namespaces = {role["metadata"].get("namespace", "") for role in roles["items"]}
    for namespace in namespaces - {""}:
        plane.ensure_namespace(namespace)
    plane.kubectl("create", "-f", "-", stdin=json.dumps(roles).encode())
    # The server learns of roles and of bindings in the order of their creation.
    for namespace in namespaces:
        plane.grant(f"{user}-marker", ["get"], ["pods"], namespace)
    return plane.kubeconfig_for(user)


def writes(outcome):
    """As (container or None, check, new value)."""
    return [(one["object"].get("container"), one["check"][7:], one["new"]) for one in outcome.report["writes"]]
