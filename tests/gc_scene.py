"""One test's own namespace, policy file and root folder."""

import json

from blackbox import Background, inforce

from lab import ci_runs, pods
from lab.support import inforce_binary


class Store:
    def __init__(self, plane, name, folder):
        self.plane, self.api, self.name, self.folder = plane, plane.api, name, folder
        self.kubeconfig = plane.kubeconfig
        self.runs = ci_runs.runs_in(name)
        self.root = folder / "root"
        self.policy = folder / "inforce-gc.yaml"
        plane.ensure_namespace(name)
        self.policy.write_text(ci_runs.policy(name))

    def set_rules(self, *rules, **more):
        usual = {"namespace": self.name, "resource": "pipelineruns", "minAgeHours": 12, "keepPerGroup": 0}
        entries = [{"name": f"rule-{number}"} | usual | rule for number, rule in enumerate(rules)]
        entries = [{key: value for key, value in entry.items() if value is not None} for entry in entries]
        self.policy.write_text(json.dumps({"version": 1, "configId": "test", "retention": entries} | more, indent=1))

    def add(self, name, hours, *arguments, **metadata):
        return self.api.create(self.runs, ci_runs.pipeline_run(name, hours, *arguments, **metadata))

    def intercept(self, gateway, on_request):
        """`on_request` may answer in the server's place, by returning true."""
        self.kubeconfig = gateway.kubeconfig()
        gateway.intercept(on_request)

    def path_of(self, kind):
        group = "/api/v1" if kind in ("Pod", "Secret", "ConfigMap") else ci_runs.TEKTON
        return f"{group}/namespaces/{self.name}/{kind.lower()}s"

    def add_below(self, owner, kind, name, hours=50, **metadata):
        """`owner` may be None."""
        about = (ci_runs.owned_by(owner) if owner else {}) | {"name": name} | metadata
        body = {"Pod": pods.pod(name, pods.container()), "Secret": {}, "ConfigMap": {}}.get(kind)
        if body is None:
            body = ci_runs.pipeline_run(name, hours) | {"kind": kind}
        return self.api.create(self.path_of(kind), body | {"metadata": about})

    def names(self):
        return {run["metadata"]["name"] for run in self.api.get(self.runs)["items"]}

    def arguments(self, *words):
        return ["gc", *words, "--root", self.root, "--kubeconfig", self.kubeconfig]

    def text(self, *words):
        return inforce(*self.arguments(*words), cwd=self.folder)

    def gc(self, *words):
        return self.text(*words, "-o", "json")

    def start(self, *words):
        return Background([inforce_binary(), *self.arguments(*words)], cwd=self.folder)

    def run(self, *flags):
        return self.gc("run", "--confirm", "--rate", "0", *flags)

    def fates(self):
        """By name, under the first rule."""
        rule = self.gc("retention", "plan", "--full").report["rules"][0]
        explained = {one["name"]: one["fate"] for one in rule.get("explained", [])}
        return explained | {one["name"]: "selected" for one in rule["preview"]}


def drift_types(outcome):
    return [drift["type"] for drift in outcome.report["policySync"]["drift"]]
