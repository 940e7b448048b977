"""An App for each way to release, with its split counted from the pods."""

import collections
import json

from rollout_scene import App

from lab import canary
from lab.canary import image_of


class Styled(App):
    canary = {}  # noqa: RUF012

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.deployment = f"/apis/apps/v1/namespaces/{self.name}/{self.kind.lower()}s/web"

    def manifest(self, replicas, **spec):
        return canary.deployment(replicas=replicas, **spec)

    def stable_beside(self, canaries, size):
        return size - canaries

    def split(self):
        pods = [pod for pod in self.api.get(self.pods)["items"] if pod["spec"]["restartPolicy"] == "Always"]
        if any(not image_of(pod).startswith("broken") and pod["status"]["phase"] != "Running" for pod in pods):
            return None
        return dict(collections.Counter(map(image_of, pods)))

    def create(self, *steps, replicas=8, **spec):
        self.api.create(self.deployment.removesuffix("/web"), self.manifest(replicas, **spec))
        self.wait_for_split(**{"v1": replicas} if replicas else {})
        self.protect(*steps)

    def protect(self, *steps):
        self.api.create(self.rollout.removesuffix("/web"), canary.rollout(*steps, kind=self.kind, **self.canary))
        self.wait_for_phase("Healthy")

    def hold(self):
        annotations = self.api.get(self.deployment)["metadata"].get("annotations", {})
        return json.loads(annotations.get("inforce.dev/release", "null"))

    def wait_for_hand_back(self, **split):
        self.wait("the hand-back", lambda: not self.hold())
        self.wait_for_split(**split)

    def wait_for_canaries(self, image, canaries, size):
        self.wait_for_split(**{"v1": self.stable_beside(canaries, size), image: canaries})
        self.wait("the canary to be made", lambda: "partition" not in self.hold())


class Extra(Styled):
    canary = {"enableExtraWorkloadForCanary": True}  # noqa: RUF012

    def stable_beside(self, canaries, size):
        return size


class Patched(Extra):
    canary = Extra.canary | {"patchPodTemplateMetadata": {"labels": {"track": "canary"}, "annotations": {"by": "me"}}}


class Ordered(Styled):
    kind, policy = "StatefulSet", "OrderedReady"

    def manifest(self, replicas, **spec):
        return canary.stateful_set(replicas=replicas, podManagementPolicy=self.policy, **spec)


class Parallel(Ordered):
    policy = "Parallel"


class Daemons(Styled):
    kind = "DaemonSet"

    def manifest(self, replicas, **spec):
        self.scale(replicas)
        return canary.daemon_set(self.name[:50].strip("-"), **spec)

    def scale(self, replicas):
        canary.size_pool(self.plane, self.name[:50].strip("-"), replicas)


def style_name(make):
    return make.__name__.lower()
