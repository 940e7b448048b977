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

    def see_rollout(self, rollout):
        at = rollout.get("status", {}).get("canaryStatus", {})
        if rollout.get("status", {}).get("phase") == "Progressing" and "canaryRevision" in at:
            # They differ where the canary's ReplicaSet is an old one that the built-in controller made.
            for name in (at["canaryRevision"], at["podTemplateHash"]):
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


def in_brief(item):
    status = item.get("status", {})
    if item["kind"] == "Rollout":
        return f"{status.get('message')} {status.get('inforce', {}).get('shortage', '')}"
    writer = max(
        item["metadata"]["managedFields"], key=lambda entry: ("f:spec" in entry["fieldsV1"], entry.get("time", ""))
    )
    return f"{image_of(item)} {status.get('availableReplicas', 0)}/{item['spec']['replicas']} by {writer['manager']}"


def replay(events, ledgers, harms):
    """`harms` are the test's own writes: UIDs that it deleted, and resourceVersions. Those come from one etcd."""
    for now, kind, item in sorted(events, key=lambda event: int(event[2]["metadata"]["resourceVersion"])):
        metadata = item["metadata"]
        ledger = ledgers[metadata["namespace"]]
        ledger.trail.append(f"{now:.2f} {kind} {item['kind']} {in_brief(item)}")
        if item["kind"] == "Deployment":
            ledger.see_deployment(now, item)
        elif item["kind"] == "Rollout":
            ledger.see_rollout(item)
        else:
            is_gone = kind == "DELETED"
            ledger.see_set(now, item, is_gone, metadata["uid" if is_gone else "resourceVersion"] in harms)


def hold_of(deployment):
    return json.loads(deployment["metadata"].get("annotations", {}).get("inforce.dev/release", "{}"))
