"""Rollouts under Kruise and Argo. Neither runs here, so their objects are staged."""

import contextlib

from blackbox import inforce

from lab import canary, kruise, webhooks
from lab.api import ApiError
from lab.ci_runs import hours_ago
from lab.control_plane import control_plane
from lab.support import wait_for

LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{kruise.HOME}/leases"
LEASE_NAMES = ("71ddec2c.kruise.io", "argo-rollouts-controller-lock")
IN_RELEASE = {"rollouts.kruise.io/in-progressing": '{"rolloutName":"web"}'}


@contextlib.contextmanager
def foreign_cluster():
    with control_plane("1.34.3") as plane:
        kruise.install_crd(plane)
        kruise.define_rollouts(plane, "argoproj.io", [kruise.version("v1alpha1")])
        plane.ensure_namespace(kruise.HOME)
        for name in LEASE_NAMES:
            plane.api.create(LEASES, {"metadata": {"name": name}})
        yield plane


class Stage:
    def __init__(self, plane, name):
        self.plane, self.api, self.name, self.kubeconfig = plane, plane.api, name, plane.kubeconfig
        self.rollout = f"{canary.ROLLOUTS}/namespaces/{name}/rollouts/web"
        self.argos = f"/apis/argoproj.io/v1alpha1/namespaces/{name}/rollouts/web"
        plane.ensure_namespace(name)
        self.set_webhook()
        self.renew_leases(0)

    def set_webhook(self, **more):
        configuration = kruise.webhook_configuration()
        configuration["webhooks"][0] |= more
        webhooks.store(self.api, configuration)

    def renew_leases(self, hours):
        renewed = hours_ago(hours).replace("Z", ".000000Z")
        for name in LEASE_NAMES:
            self.api.merge(
                f"{LEASES}/{name}", {"spec": {"holderIdentity": "a", "leaseDurationSeconds": 300, "renewTime": renewed}}
            )

    def set_available(self, image, count, manager="restore"):
        path = f"/apis/apps/v1/namespaces/{self.name}/replicasets/web-{image}/status?fieldManager={manager}"
        self.api.merge(path, {"status": {"readyReplicas": count, "availableReplicas": count}})

    def kruise(self, counts, state="Completed", hours=0, steps=(), is_labelled=True, is_held=None, **status):
        """Ten replicas of v2, idle or at a first step of 1%."""
        is_idle = state == "Completed"
        deployment = canary.deployment("v2", replicas=10, paused=not is_idle)
        deployment["metadata"]["labels"] = {kruise.WORKLOAD_LABEL: "deployment"} if is_labelled else {}
        deployment["metadata"]["annotations"] = IN_RELEASE if is_held or not is_idle else {}
        kruise.store_sets(
            self.plane, self.api.create(f"/apis/apps/v1/namespaces/{self.name}/deployments", deployment), counts
        )
        self.api.create(self.rollout.removesuffix("/web"), canary.rollout(*steps))
        where = {"currentStepIndex": 3 if is_idle else 1, "currentStepState": state, "lastUpdateTime": hours_ago(hours)}
        where |= {"stableRevision": "v1", "podTemplateHash": "v2"}
        usual = {"phase": "Healthy" if is_idle else "Progressing", "observedGeneration": 1, "canaryStatus": where}
        self.api.merge(f"{self.rollout}/status", {"status": usual | status})
        return self

    def argo(self, counts, hours=0, steps=({"setWeight": 20}, {"pause": {}}), spec=None, **status):
        """Ten replicas, from v1 to v2."""
        spec = {"replicas": 10, "strategy": {"canary": {"steps": steps}}} | (spec or {})
        owner = self.api.create(
            self.argos.removesuffix("/web"), canary.rollout() | {"apiVersion": "argoproj.io/v1alpha1", "spec": spec}
        )
        kruise.store_sets(self.plane, owner, counts, "rollouts-pod-template-hash")
        usual = {
            "stableRS": "v1",
            "currentPodHash": "v2",
            "currentStepIndex": 1,
            "phase": "Paused",
            "observedGeneration": "1",
        }
        usual["conditions"] = [{"type": "Progressing", "status": "True", "lastUpdateTime": hours_ago(hours)}]
        self.api.merge(f"{self.argos}/status", {"status": usual | status})
        return self

    def annotate(self, annotations, **spec):
        path = f"/apis/apps/v1/namespaces/{self.name}/deployments/web"

        def is_stored():
            with contextlib.suppress(ApiError):
                return self.api.merge(path, {"metadata": {"annotations": annotations}, "spec": spec})

        self.set_webhook(failurePolicy="Ignore")  # nothing answers it
        wait_for("the webhook to fail open", is_stored)
        self.set_webhook()
        return self

    def run(self, *arguments):
        return inforce("rollout", *arguments, "-n", self.name, "-o", "json", env={"KUBECONFIG": self.kubeconfig})

    def check(self):
        return self.run("check", "--all")

    def may_list_all_but(self, resource):
        for name in {"rollouts.rollouts.kruise.io", "rollouts.argoproj.io", "deployments.apps", "replicasets.apps"} - {
            resource
        }:
            self.plane.grant(self.name, ["list"], [name.partition(".")[0]], group=name.partition(".")[2])
        self.kubeconfig = self.plane.kubeconfig_for(self.name)
        return self
