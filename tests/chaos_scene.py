"""Replays what watches saw of many releases, and finds every canary above its step and every loss of capacity."""

import collections
import json
import math
from dataclasses import dataclass, field

from lab.canary import image_of

# A decision may rest on what was true this many seconds before.
STALENESS = 3


@dataclass
class Ledger:
    """Of one Deployment whose steps are 1%, 50% and 100%, and that never has an image as its canary twice."""

    may_lack: int
    sets: dict = field(default_factory=dict)  # by UID: replicas, and those that are available
    sizes: list = field(default_factory=list)  # each with the time when it ended
    steps: collections.Counter = field(default_factory=collections.Counter)  # the furthest, by revision
    released: set = field(default_factory=set)  # images
    falls: list = field(default_factory=list)  # of capacity, not by a scale-down; each with its time
    lowest: float = math.inf  # capacity, since it was last whole
    sick: int = 0  # pods that have become unavailable, and may still be
    faults: list = field(default_factory=list)
    rises: int = 0
    trail: list = field(default_factory=list)  # of what was seen, to explain a fault

    def blame(self, fault):
        self.faults.append("\n".join([*self.trail[-30:], fault]))

    def capacity(self):
        return sum(available for _, available in self.sets.values())

    def recent_sizes(self, now):
        return [size for size, end in self.sizes if end > now - STALENESS]

    def see_deployment(self, now, deployment):
        if self.sizes:
            self.sizes[-1] = (self.sizes[-1][0], now)
        self.sizes.append((deployment["spec"]["replicas"], math.inf))
        if not deployment["spec"].get("paused"):
            self.released = {image_of(deployment)}

    def see_rollout(self, rollout, _now):
        at = rollout.get("status", {}).get("canaryStatus", {})
        if rollout.get("status", {}).get("phase") == "Progressing" and "canaryRevision" in at:
            # They differ where the canary's ReplicaSet is an old one that the built-in controller made.
            for name in (at["canaryRevision"], at["podTemplateHash"], rollout["status"]["inforce"].get("patchedHash")):
                self.steps[name] = max(self.steps[name], at["currentStepIndex"])

    def see_set(self, now, one, is_gone, is_harmed):
        uid, image = one["metadata"]["uid"], image_of(one)
        had, before = self.sets.get(uid, (0, 0))[0], self.capacity()
        replicas = 0 if is_gone else one["spec"]["replicas"]
        self.sets[uid] = (replicas, min(replicas, one["status"].get("availableReplicas", 0)))
        sizes, after = self.recent_sizes(now), self.capacity()
        if replicas > had and image not in self.released:
            self.rises += 1
            step = self.steps[one["metadata"]["labels"]["pod-template-hash"]]
            if replicas > (0, 1, math.ceil(max(sizes) / 2), max(sizes))[step]:
                self.blame(f"{image} rose to {replicas} of {sizes} at step {step}")
        if after < before and replicas < had and not is_harmed:
            unseen = sum(fall for fall, time in self.falls if time > now - STALENESS)
            if after + unseen < min(min(sizes) - max(self.may_lack, self.sick), self.lowest, before):
                self.blame(f"{image} went from {had} to {replicas}, which left {after} of {sizes}")
        elif after < before:
            self.falls.append((before - after, now))
            self.sick += before - after
        total = sum(count for count, _ in self.sets.values())
        self.sick = min(self.sick, total - after)
        is_whole = after == sizes[-1] == total
        self.lowest = after if is_whole else min(self.lowest, after)


@dataclass
class PodLedger(Ledger):
    """Of a StatefulSet or a DaemonSet with the same steps. It counts canaries alone, and excuses what the docs do."""

    may_lack: int = 1
    pods: dict = field(default_factory=dict)  # images, by UID
    goals: list = field(default_factory=list)  # the step, each with the time when it ended
    is_daemon_set: bool = False
    is_open: bool = False
    resized: float = -math.inf  # when: a StatefulSet with its partition open, or a DaemonSet at all
    template: str = ""

    def see_deployment(self, now, deployment):
        self.is_daemon_set = deployment["kind"] == "DaemonSet"
        size = deployment["status"]["desiredNumberScheduled"] if self.is_daemon_set else deployment["spec"]["replicas"]
        if self.sizes and size != self.sizes[-1][0] and (self.is_open or self.is_daemon_set):
            self.resized = math.inf if self.is_open else now
        hold = hold_of(deployment)
        self.is_open, self.template = "partition" in hold, image_of(deployment)
        if not self.is_open:
            self.resized = min(self.resized, now)
        self.sizes = [(old, min(end, now)) for old, end in self.sizes] + [(size, math.inf)]
        if not hold:
            self.released.add(self.template)

    def see_rollout(self, rollout, now):
        status = rollout.get("status", {})
        is_going_back = status.get("inforce", {}).get("reason") == "Cancelling"
        step = 3 if is_going_back else status["currentStepIndex"] if status.get("phase") == "Progressing" else 0
        self.goals = [(old, min(end, now)) for old, end in self.goals] + [(step, math.inf)]

    def see_pod(self, now, pod, is_gone, log):
        uid, image = pod["metadata"]["uid"], image_of(pod)
        before = self.pods.pop(uid, None)
        if not is_gone:
            self.pods[uid] = image
        if not self.goals or not self.sizes or self.resized > now - STALENESS:
            return
        size = max(self.recent_sizes(now))
        step = max(step for step, end in self.goals if end > now - STALENESS)
        # What a DaemonSet makes is decided when a pod is deleted, and what a StatefulSet makes when it is created.
        makes_a_canary = not before and image == self.template
        if self.is_daemon_set:
            makes_a_canary = is_gone and f"delete pod {pod['metadata']['name']}\n" in log
            if is_gone and not makes_a_canary:
                self.resized = now  # its node has left, and the status has yet to say so
        if makes_a_canary and self.template not in self.released:
            self.rises += 1
            others = sum(other != self.template for other in self.pods.values())
            canaries = min(self.recent_sizes(now)) - others if self.is_daemon_set else len(self.pods) - others
            if canaries > (0, 1, math.ceil(size / 2), size)[step]:
                self.blame(f"{self.template} rose to {canaries} of {size} at step {step}")


def in_brief(item):
    status = item.get("status", {})
    if item["kind"] == "Pod":
        return f"{item['metadata']['name']} {image_of(item)}"
    if item["kind"] in ("StatefulSet", "DaemonSet"):
        return f"{image_of(item)} {item['spec'].get('replicas')} {hold_of(item).get('partition')}"
    if item["kind"] == "Rollout":
        return f"{status.get('message')} {status.get('inforce', {}).get('shortage', '')}"
    writer = max(
        item["metadata"]["managedFields"], key=lambda entry: ("f:spec" in entry["fieldsV1"], entry.get("time", ""))
    )
    return f"{image_of(item)} {status.get('availableReplicas', 0)}/{item['spec']['replicas']} by {writer['manager']}"


def replay(events, ledgers, harms, log):
    """`harms` are the test's own writes: UIDs that it deleted, and resourceVersions. Those come from one etcd.

    The controllers' `log` tells the pods that they deleted from those whose node has left.
    """
    for now, kind, item in sorted(events, key=lambda event: int(event[2]["metadata"]["resourceVersion"])):
        metadata = item["metadata"]
        ledger = ledgers[metadata["namespace"]]
        if item["kind"] == "Pod" and not isinstance(ledger, PodLedger):
            continue
        ledger.trail.append(f"{now:.2f} {kind} {item['kind']} {in_brief(item)}")
        if item["kind"] in ("Deployment", "StatefulSet", "DaemonSet"):
            ledger.see_deployment(now, item)
        elif item["kind"] == "Pod":
            ledger.see_pod(now, item, kind == "DELETED", log)
        elif item["kind"] == "Rollout":
            ledger.see_rollout(item, now)
        else:
            is_gone = kind == "DELETED"
            ledger.see_set(now, item, is_gone, metadata["uid" if is_gone else "resourceVersion"] in harms)


def hold_of(deployment):
    return json.loads(deployment["metadata"].get("annotations", {}).get("inforce.dev/release", "{}"))
