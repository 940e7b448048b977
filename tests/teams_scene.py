"""Teams with their runs and retention resources, and the controller that carries those out."""

import itertools
import json

from blackbox import inforce

from lab import ci_runs, retention
from lab.daemon import Daemon

AGES = (1, 7, 13, 30, 50, 100)
_numbers = itertools.count()


def is_observed(policy):
    return policy.get("status", {}).get("observedGeneration") == policy["metadata"]["generation"]


def ready(policy):
    return policy["status"]["conditions"][0]


class Teams:
    """Each test has a label of its own, so that its default covers no other test's namespaces."""

    def __init__(self, plane, kubeconfig, folder):
        self.plane, self.api, self.kubeconfig, self.folder = plane, plane.api, kubeconfig, folder
        self.label = f"t{next(_numbers)}"
        self.daemons = []

    def namespace(self, name, ages=AGES, **metadata):
        name = f"{self.label}-{name}"
        self.api.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": {"ci": self.label}}})
        for hours in ages:
            self.api.create(ci_runs.runs_in(name), ci_runs.pipeline_run(f"h{hours}", hours, **metadata))
        return name

    def left(self, namespace):
        names = (run["metadata"]["name"] for run in self.api.get(ci_runs.runs_in(namespace))["items"])
        return sorted(int(name[1:]) for name in names)

    def default(self, hours=48, rule=None, **spec):
        own = retention.rule(hours, namespaceSelector=f"ci={self.label}", **rule or {})
        return retention.cluster_policy(own, **spec)

    def apply(self, manifest):
        """Returns its path."""
        namespace = manifest["metadata"].get("namespace")
        collection = retention.policies_in(namespace) if namespace else retention.DEFAULTS
        path = f"{collection}/{manifest['metadata']['name']}"
        if self.api.find(path):
            patch = [{"op": "replace", "path": "/spec", "value": manifest["spec"]}]
            self.api.request("PATCH", path, patch, "application/json-patch+json")
        else:
            self.api.create(collection, manifest)
        return path

    def wait(self, what, probe):
        return self.plane.workspace.wait_for(what, probe, seconds=90)

    def observed(self, path, reason=None):
        def probe():
            policy = self.api.get(path)
            return policy if is_observed(policy) and reason in (None, ready(policy)["reason"]) else None

        return self.wait(f"the status of {path}", probe)

    def start(self, *more):
        flags = ["--controllers=retention", "-n", "inforce", "--lease-duration=4s", *more]
        self.daemons.append(Daemon(self.plane, "controller", *flags, kubeconfig=self.kubeconfig).start())
        return self.daemons[-1]

    def kill(self, daemon):
        daemon.kill()
        self.daemons.remove(daemon)

    def save(self, *manifests):
        file = self.folder / "policies.yaml"
        file.write_text("\n---\n".join(json.dumps(one, indent=1) for one in manifests))
        return file

    def run(self, *words):
        return inforce(*words, "--kubeconfig", self.plane.kubeconfig, "-o", "json", cwd=self.folder)

    def close(self):
        for daemon in self.daemons:
            print(daemon.log())
            assert daemon.terminate() == 0
        self.api.delete(retention.DEFAULTS)
        for policy in self.api.get(f"{retention.GROUP}/retentionpolicies")["items"]:
            self.api.delete(retention.policies_in(policy["metadata"]["namespace"]))
