"""One test's own Deployment and Rollout, with a watch on all that becomes of their ReplicaSets and pods."""

import collections
import contextlib
import json

from blackbox import Background, inforce

from lab import canary
from lab.canary import ROLLOUTS, Controller, image_of
from lab.control_plane import control_plane
from lab.pods import events_of
from lab.support import LabError, inforce_binary, wait_for
from lab.watch import watching

QUICK_LEASE = ("--lease-duration", "4s")


@contextlib.contextmanager
def cluster(version, *more_controllers):
    with control_plane(version, (*canary.CONTROLLERS, *more_controllers)) as plane, canary.ready_pods(plane):
        yield plane


class App:
    kind = "Deployment"

    def __init__(self, plane, controller, name, folder):
        self.plane, self.api, self.controller, self.name, self.folder = plane, plane.api, controller, name, folder
        self.sets = f"/apis/apps/v1/namespaces/{name}/replicasets"
        self.pods = f"/api/v1/namespaces/{name}/pods"
        self.deployment = f"/apis/apps/v1/namespaces/{name}/deployments/web"
        self.rollout = f"{ROLLOUTS}/namespaces/{name}/rollouts/web"
        self.history = []  # of the ReplicaSets' replicas by image, after each change
        self.most_pods = collections.Counter()  # at once, by image
        self.pods_made = collections.Counter()
        self._sets, self._pods = {}, {}
        plane.ensure_namespace(name)

    def on_set(self, kind, item):
        self._sets[image_of(item)] = 0 if kind == "DELETED" else item["spec"]["replicas"]
        self.history.append({image: count for image, count in self._sets.items() if count})

    def on_pod(self, kind, pod):
        uid = pod["metadata"]["uid"]
        self.pods_made[image_of(pod)] += uid not in self._pods
        self._pods[uid] = None if kind == "DELETED" or "deletionTimestamp" in pod["metadata"] else image_of(pod)
        self.most_pods |= collections.Counter(filter(None, self._pods.values()))

    def most(self, image):
        return max(counts.get(image, 0) for counts in self.history)

    def status(self):
        return self.api.get(self.rollout).get("status", {})

    def spec(self):
        return self.api.get(self.deployment)["spec"]

    def split(self):
        """Replicas by image, but None for a ReplicaSet whose pods are not yet so."""
        sets = [one for one in self.api.get(self.sets)["items"] if one["spec"]["replicas"] or one["status"]["replicas"]]

        def count(one):
            ready = (
                one["spec"]["replicas"]
                if image_of(one).startswith("broken")
                else one["status"].get("availableReplicas")
            )
            return ready if ready == one["spec"]["replicas"] == one["status"]["replicas"] else None

        return {image_of(one): count(one) for one in sets}

    def wait(self, what, probe):
        try:
            return wait_for(what, probe, seconds=40, every=0.03)
        except LabError as error:
            log = self.controller.log()[-2500:] if self.controller else ""
            raise AssertionError(f"{error}\n{self.split()}\n{self.api.find(self.rollout)}\n{log}") from None

    def wait_for_split(self, **split):
        self.wait(split, lambda: self.split() == split)

    def wait_for_step(self, index, state="StepPaused"):
        def is_there():
            status = self.status()
            where = status.get("canaryStatus", {})
            return (status.get("phase"), where.get("currentStepIndex"), where.get("currentStepState")) == (
                "Progressing",
                index,
                state,
            )

        self.wait(f"step {index} {state}", is_there)

    def wait_for_phase(self, phase, message=""):
        self.wait(
            f"{phase} {message}",
            lambda: (now := self.status()).get("phase") == phase and message in now.get("message", ""),
        )

    def wait_for_hand_back(self, **split):
        self.wait("the hand-back", lambda: not self.spec().get("paused"))
        self.wait_for_split(**split)

    def create(self, *steps, replicas=8, **spec):
        self.api.create(self.deployment.removesuffix("/web"), canary.deployment(replicas=replicas, **spec))
        self.wait_for_split(**{"v1": replicas} if replicas else {})
        self.protect(*steps)

    def protect(self, *steps):
        self.api.create(self.rollout.removesuffix("/web"), canary.rollout(*steps))
        self.wait_for_phase("Healthy")

    def set_image(self, image):
        self.api.patch(self.deployment, canary.with_image(image))

    def release(self, *steps, **spec):
        """Up to the first step's pause."""
        self.create(*steps, **spec)
        self.set_image("v2")
        self.wait_for_step(1)

    def scale(self, replicas):
        self.api.merge(f"{self.deployment}/scale", {"spec": {"replicas": replicas}})

    def set_of(self, image):
        return next(one for one in self.api.get(self.sets)["items"] if image_of(one) == image)

    def path_of_set(self, image):
        return f"{self.sets}/{self.set_of(image)['metadata']['name']}"

    def sicken(self, image, count=1):
        """Turns pods unready, and waits until their ReplicaSet says so. Returns their names."""

        def listed():
            return [pod for pod in self.api.get(self.pods)["items"] if image_of(pod) == image]

        self.wait("surplus pods to go", lambda: len(listed()) == self.set_of(image)["spec"]["replicas"])
        pods = listed()
        for pod in pods[:count]:
            canary.set_ready(self.plane, pod, False)
        well = len(pods) - count
        self.wait("unready pods", lambda: self.set_of(image)["status"].get("availableReplicas", 0) == well)
        return [pod["metadata"]["name"] for pod in pods[:count]]

    def wait_for_replicas(self, **replicas):
        """As they are asked for, ready or not."""
        self.wait(replicas, lambda: self.history[-1] == replicas)

    def wait_for_the_built_in_controller(self):
        def has_seen_it():
            now = self.api.get(self.deployment)
            return now["status"].get("observedGeneration") == now["metadata"]["generation"]

        self.wait("the built-in controller", has_seen_it)

    def events(self, reason):
        return events_of(self.plane, self.name, reason)

    def kubectl(self, *arguments, manifest=None):
        return self.plane.kubectl("-n", self.name, *arguments, stdin=json.dumps(manifest).encode())

    def run(self, *arguments):
        return inforce("rollout", *arguments, "-n", self.name, env={"KUBECONFIG": self.plane.kubeconfig})

    def start(self, *arguments):
        return Background(
            [inforce_binary(), "rollout", *arguments, "-n", self.name], {"KUBECONFIG": self.plane.kubeconfig}
        )

    def order(self, command, *flags):
        outcome = self.run(command, "web", *flags)
        assert outcome.code == 0, outcome
        return outcome

    def annotate(self, **settings):
        annotations = {f"inforce.dev/{key.replace('_', '-')}": value for key, value in settings.items()}
        self.api.merge(self.rollout, {"metadata": {"annotations": annotations}})

    def pods_of(self, image):
        return [pod for pod in self.api.get(self.pods)["items"] if image_of(pod) == image]

    def conditions(self):
        return {one["type"] for one in self.status()["conditions"] if one["status"] == "True"}

    def wait_for_reason(self, reason):
        self.wait(reason, lambda: self.status().get("inforce", {}).get("reason") == reason)

    def check(self):
        return self.run("check", "-o", "json")


@contextlib.contextmanager
def watched_app(plane, controller, name, folder, make=App):
    app = make(plane, controller, name, folder)
    with watching(plane.api, app.sets, app.on_set), watching(plane.api, app.pods, app.on_pod):
        yield app


@contextlib.contextmanager
def running_controller(plane, *flags, **options):
    controller = Controller(plane, *QUICK_LEASE, *flags, **options)
    try:
        yield controller.start()
    finally:
        with contextlib.suppress(KeyError):  # the test has stopped it
            controller.terminate()


@contextlib.contextmanager
def controller_under_its_role(plane, *flags):
    """Under the role that `inforce rbac` prints for it."""
    roles = inforce("rbac", "controller", "-n", "default", "--user", "controller", "-o", "json").stdout
    plane.kubectl("apply", "-f", "-", stdin=roles.encode())
    for namespace in ("", "default"):
        plane.grant("marker", ["get"], ["pods"], namespace)  # once that holds, so do the roles
    with running_controller(plane, *flags, kubeconfig=plane.kubeconfig_for("controller")) as running:
        yield running.wait_until_it_leads()
