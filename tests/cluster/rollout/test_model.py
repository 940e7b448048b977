"""The model of StatefulSets and DaemonSets in the seeded histories, against the real controllers."""

import json
import random

from blackbox import execute
from rollout_scene import cluster

from lab import canary
from lab.canary import image_of
from lab.support import inforce_binary

POLICIES = ["OrderedReady", "Parallel", "DaemonSet"]
SCENES, ROUNDS = 24, 10
PODS = "/api/v1/namespaces/default/pods"


class Scene:
    def __init__(self, plane, number):
        self.plane, self.api, self.name, self.policy = plane, plane.api, f"app{number}", number % len(POLICIES)
        self.is_daemon_set = POLICIES[self.policy] == "DaemonSet"
        self.size, self.partition, self.latest = 3, 99, "v1"
        if self.is_daemon_set:
            canary.size_pool(plane, self.name, self.size)
            manifest = canary.daemon_set(self.name, name=self.name, updateStrategy={"type": "OnDelete"})
        else:
            manifest = canary.stateful_set(
                name=self.name,
                replicas=self.size,
                podManagementPolicy=POLICIES[self.policy],
                updateStrategy={"rollingUpdate": {"partition": self.partition}},
            )
        home = f"/apis/apps/v1/namespaces/default/{manifest['kind'].lower()}s"
        self.api.create(home, manifest)
        self.path = f"{home}/{self.name}"

    def pods_among(self, pods):
        def place_of(pod):
            name = pod["metadata"]["name"]
            if self.is_daemon_set:
                terms = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
                name = terms["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]
            return int(name.rpartition("-")[2])

        return {place_of(pod): pod for pod in pods if pod["metadata"]["labels"]["app"] == self.name}

    def current(self):
        if self.is_daemon_set:
            return ""
        name = self.api.get(self.path)["status"]["currentRevision"]
        return image_of(self.api.get(f"/apis/apps/v1/namespaces/default/controllerrevisions/{name}")["data"])

    def change(self, chance, all_pods):
        """Does one thing to the real workload, and returns the same for the model."""
        pods, current = self.pods_among(all_pods), self.current()
        ready = {
            place: {"type": "Ready", "status": "True"}.items() <= first_condition(pod) for place, pod in pods.items()
        }
        what = chance.choice(["scale", "scale", "template", "template", "partition", "partition", "delete", "sicken"])
        victim = chance.choice(sorted(pods)) if pods else None
        if what == "scale":
            self.size = chance.choice([0, 1, 2, 4, 6])
            if self.is_daemon_set:
                canary.size_pool(self.plane, self.name, self.size)
            else:
                self.api.merge(self.path, {"spec": {"replicas": self.size}})
        elif what == "template":
            self.latest = chance.choice(["v1", "v2", "v3", "broken"])
            self.api.patch(self.path, canary.with_image(self.latest))
        elif what == "partition" and not self.is_daemon_set:
            self.partition = chance.choice([0, 1, 2, 3, 99])
            self.api.merge(self.path, {"spec": {"updateStrategy": {"rollingUpdate": {"partition": self.partition}}}})
        elif victim is not None and what == "sicken":
            canary.set_ready(self.plane, pods[victim], False)
            ready[victim] = False
        elif victim is not None:
            self.api.delete(f"{PODS}/{pods.pop(victim)['metadata']['name']}")
        listed = [{"place": place, "version": image_of(pod), "ready": ready[place]} for place, pod in pods.items()]
        own = {key: getattr(self, key) for key in ("policy", "size", "partition", "latest")}
        return own | {"current": current, "pods": listed}


def first_condition(pod):
    return pod["status"].get("conditions", [{}])[0].items()


def test_the_model_does_what_the_real_controllers_do():
    chance = random.Random(1)
    with cluster("1.34.3") as plane:
        scenes = [Scene(plane, number) for number in range(SCENES)]

        def pods_at_rest():
            looks = []

            def has_come_to_rest():
                looks.append(plane.api.get(PODS)["items"])
                return looks[-4:] == [looks[-1]] * 4

            plane.workspace.wait_for("the pods to rest", has_come_to_rest, every=0.4)
            return looks[-1]

        def real(pods):
            return [
                [f"{place}={image_of(pod)}" for place, pod in sorted(scene.pods_among(pods).items())]
                for scene in scenes
            ]

        changes = 0
        plane.workspace.wait_for("the first pods", lambda: len(plane.api.get(PODS)["items"]) == 3 * SCENES)
        pods = pods_at_rest()
        for _ in range(ROUNDS):
            cases = [scene.change(chance, pods) for scene in scenes]
            probe = execute([inforce_binary().with_name("model_probe")], stdin="\n".join(map(json.dumps, cases)))
            modelled = [line.split() for line in probe.stdout.splitlines()]
            changes += sum(one != other for one, other in zip(real(pods), modelled, strict=True))
            pods = pods_at_rest()
            for case, ours, theirs in zip(cases, modelled, real(pods), strict=True):
                assert ours == theirs, case
        assert changes > 50
