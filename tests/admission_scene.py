"""One test's own namespace, rules and files on a real control plane."""

import base64
import json

from blackbox import Background, inforce

from lab import pods, webhooks
from lab.support import inforce_binary, wait_for
from lab.webhooks import BINDING, GROUP, MUTATING, MUTATING_BINDING, MUTATING_POLICY, POLICY, VALIDATING
from lab.workspace import free_port

# For parameters that must be found. A server stops watching ConfigMaps for good when their last policy is deleted.
SECRET = {"apiVersion": "v1", "kind": "Secret"}
RULE_RESOURCES = ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"]


def pod(name="witness", **labels):
    manifest = pods.pod(name, pods.container())
    manifest["metadata"]["labels"] |= labels
    return manifest


def host_pod(name="witness"):
    """One that Pod Security denies."""
    manifest = pod(name)
    manifest["spec"]["hostNetwork"] = True
    return manifest


def quota(name="memory", **hard):
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": name}, "spec": {"hard": hard}}


def limit_range(name="bounds", **limit):
    spec = {"limits": [{"type": "Container"} | limit] if limit else []}
    return {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": name}, "spec": spec}


def witnessed(outcome):
    return [rule["witnessed"] for rule in outcome.report["rules"]]


class Scene:
    def __init__(self, plane, server, name, folder):
        self.plane, self.server, self.name, self.folder = plane, server, name, folder
        self.api = plane.api
        self.kubeconfig = plane.kubeconfig
        plane.ensure_namespace(name)
        self.write("witness.json", pod())

    @property
    def is_old(self):
        return self.plane.version == "1.22.4"

    def kinds(self):
        every = [VALIDATING, MUTATING, BINDING, POLICY, MUTATING_BINDING, MUTATING_POLICY]
        return [kind for kind in every if self.api.find(webhooks.collection_of(kind))]

    def write(self, file, *manifests):
        (self.folder / file).write_text("\n---\n".join(json.dumps(manifest, indent=1) for manifest in manifests))
        return file

    def configuration(self, name="gate", judge=webhooks.deny_unless_allowed_pod, kind=VALIDATING, **more):
        return webhooks.rule(kind, f"{self.name}-{name}", webhooks=[self.server.hook(name, self.name, judge, **more)])

    def policy(self, expression="object.metadata.name == 'allowed-pod'", name="policy", **more):
        match = {
            "resourceRules": [webhooks.resource_rule("pods")],
            "namespaceSelector": webhooks.in_namespace(self.name),
        }
        spec = {"matchConstraints": match, "validations": [{"expression": expression}]}
        return webhooks.rule(POLICY, f"{self.name}-{name}", spec=spec | more)

    def binding(self, name="policy", **more):
        spec = {"policyName": f"{self.name}-{name}", "validationActions": ["Deny"]}
        return webhooks.rule(BINDING, f"{self.name}-{name}", spec=spec | more)

    def mutating_policy(self, label="team", value="'a'", name="mutation", **more):
        """With its binding."""
        patch = f"Object{{metadata: Object.metadata{{labels: {{'{label}': {value}}}}}}}"
        mutation = {"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": patch}}
        match = self.policy()["spec"]["matchConstraints"]
        spec = {"matchConstraints": match, "mutations": [mutation], "reinvocationPolicy": "Never"} | more
        name = f"{self.name}-{name}"
        return [
            webhooks.rule(MUTATING_POLICY, name, spec=spec),
            webhooks.rule(MUTATING_BINDING, name, spec={"policyName": name}),
        ]

    def dead_backend(self):
        return {"url": f"https://127.0.0.1:{free_port()}/", "caBundle": self.server.ca_bundle}

    def label_namespace(self, **levels):
        """Each keyword is a Pod Security label."""
        labels = {f"pod-security.kubernetes.io/{key.replace('_', '-')}": level for key, level in levels.items()}
        self.api.merge(f"/api/v1/namespaces/{self.name}", {"metadata": {"labels": labels}})
        return f"namespace/{self.name}"

    def put(self, manifest):
        """Creates or changes an object of this namespace, and returns its KIND/NAME."""
        self.plane.kubectl("apply", "-n", self.name, "-f", "-", stdin=json.dumps(manifest).encode())
        return webhooks.reference_to(manifest)

    def store(self, *rules):
        """Returns the last one's KIND/NAME."""
        for rule in rules:
            webhooks.store(self.api, rule)
        return webhooks.reference_to(rules[-1])

    def refusal(self, manifest=None, api=None, dry_run=True):
        return webhooks.refusal_of(api or self.api, self.name, manifest or pod(), dry_run)

    def wait_until_refused(self, text, manifest=None):
        wait_for(f"a refusal with {text!r}", lambda: text in self.refusal(manifest), every=0.02)

    def create_pods(self, *names):
        for name in names:
            self.api.create(f"/api/v1/namespaces/{self.name}/pods", pod(name))

    def stored_pods(self):
        return self.api.get(f"/api/v1/namespaces/{self.name}/pods")["items"]

    def rule_names(self, kinds=()):
        lists = [self.api.get(webhooks.collection_of(kind))["items"] for kind in kinds or self.kinds()]
        return [rule["metadata"]["name"] for rules in lists for rule in rules]

    def sentinels(self, kinds=()):
        return [name for name in self.rule_names(kinds) if "sentinel" in name]

    def become_a_user_who_may(self, rule_verbs, paths=()):
        """With the right to read Leases and create pods, and these rights to rules and to the server's pages."""
        self.plane.grant(self.name, ["create"], ["pods"], self.name)
        self.plane.grant(self.name, ["list"], ["leases"], "kube-system", "coordination.k8s.io")
        self.plane.grant(self.name, rule_verbs, RULE_RESOURCES, group=GROUP)
        if paths:
            self.plane.grant(self.name, ["get"], list(paths))
        self.kubeconfig = self.plane.kubeconfig_for(self.name)

    def run(self, *arguments):
        return inforce(*arguments, env={"KUBECONFIG": self.kubeconfig}, cwd=self.folder)

    def start(self, *arguments):
        return Background([inforce_binary(), *arguments], {"KUBECONFIG": self.kubeconfig}, self.folder)

    def barrier(self, *arguments, command="wait"):
        return ["admission", command, "-n", self.name, "--witness", "witness.json", "-o", "json", *arguments]

    def wait(self, *arguments):
        return self.run(*self.barrier(*arguments))

    def prove(self, *arguments, command="wait"):
        """With no witness."""
        return self.run("admission", command, "-n", self.name, "-o", "json", *arguments)

    def assert_waits_in_vain(self, *arguments, saying, seconds=3, has_witness=True):
        """No wait may succeed. On a busy machine, a short one may end before it has come to the cause."""
        for timeout in (f"{seconds}s", "15s"):
            outcome = (self.wait if has_witness else self.prove)(*arguments, "--timeout", timeout)
            assert (outcome.code, outcome.report["guarantee"]) == (1, None), outcome
            if all(text in outcome.report["reason"] for text in saying):
                return outcome
        raise AssertionError(f"expected {saying}: {outcome.report['reason']}")

    def apply_command(self, *manifests):
        return self.barrier("-f", self.write("rule.yaml", *manifests), command="apply")

    def apply(self, *manifests):
        return self.run(*self.apply_command(*manifests))

    def audit(self, *arguments, resource="pods"):
        return self.run("admission", "audit", resource, "-n", self.name, "-o", "json", *arguments)

    def close(self):
        for kind in self.kinds():
            self.api.delete(webhooks.collection_of(kind))
        # The lints and `wait --all` would find these too.
        for resource in ("resourcequotas", "limitranges"):
            self.api.delete(f"/api/v1/namespaces/{self.name}/{resource}")
        for namespace in self.api.get("/api/v1/namespaces")["items"]:
            metadata = namespace["metadata"]
            gone = {
                part: {key: None for key in metadata.get(part, {}) if "pod-security" in key}
                for part in ("labels", "annotations")
            }
            if any(gone.values()):
                self.api.merge(f"/api/v1/namespaces/{metadata['name']}", {"metadata": gone})


def add_service(plane, namespace, name, ready=True, port=443, port_name="https", **spec):
    ports = [{"name": port_name, "port": port}]
    plane.api.create(
        f"/api/v1/namespaces/{namespace}/services", {"metadata": {"name": name}, "spec": {"ports": ports} | spec}
    )
    endpoints = [{"addresses": ["192.0.2.9"], "conditions": {"ready": ready}}]
    metadata = {"name": name, "labels": {"kubernetes.io/service-name": name}}
    body = {"metadata": metadata, "addressType": "IPv4", "endpoints": endpoints, "ports": ports}
    plane.api.create(f"/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices", body)


def behind(scene, service, name=None, bundle=None, port=443, namespace=None, **more):
    client = {"service": {"namespace": namespace or scene.name, "name": service, "port": port}}
    client["caBundle"] = scene.server.ca_bundle if bundle is None else base64.b64encode(bundle).decode()
    return scene.configuration(name or service, clientConfig=client, **more)


def assert_guarantee(outcome, guarantee, servers=1):
    code, verdict = (3, "unknown") if guarantee == "sampled" else (0, "in-force")
    assert (outcome.code, outcome.report["verdict"], outcome.report["guarantee"]) == (code, verdict, guarantee), outcome
    assert len(outcome.report["servers"]) == servers
