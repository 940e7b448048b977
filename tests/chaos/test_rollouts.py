"""30 Rollouts of every style under two replicas, through 2,000 seeded operations and faults.

INFORCE_SEED picks another run.
"""

import contextlib
import http.client
import os
import random
import signal
import time

from chaos_scene import Ledger, PodLedger, hold_of, replay
from rollout_scene import QUICK_LEASE, App, cluster
from styles_scene import Daemons, Extra, Ordered, Parallel, Patched

from lab import canary
from lab.api import ApiError
from lab.canary import ROLLOUTS, Controller, image_of
from lab.relay import Relay
from lab.watch import watching

APPS, OPERATIONS, FAULT_EVERY = 30, 2000, 80
BOUNDS = [(6, 0), (1, 0), (0, 1), (2, 2)]  # maxSurge and maxUnavailable
STYLES = [App, App, Extra, App, Patched, Ordered, App, Parallel, Daemons, App]


class Chaos:
    def __init__(self, plane, front, link):
        self.plane, self.front, self.link = plane, front, link
        self.chance = random.Random(int(os.environ.get("INFORCE_SEED", "1")))
        through = plane.kubeconfig_through(link.port)
        self.replicas = [Controller(plane, *QUICK_LEASE, kubeconfig=through, front_port=front.port) for _ in range(2)]
        self.harms = set()
        self.done = 0
        self.mend = lambda: None
        self.route_to(self.replicas)
        for replica in self.replicas:
            replica.start()

    def route_to(self, replicas):
        self.front.ports = [replica.port for replica in replicas]
        self.front.cut()

    def begin_a_fault(self):
        victim, other = sorted(self.replicas, key=lambda replica: -replica.metric("inforce_controller_leader"))
        fault = self.chance.choice(["kill", "stop", "cut"])
        if fault == "kill":
            victim.kill()
            self.mend = victim.start
        elif fault == "stop":
            self.route_to([other])
            os.kill(victim.pid, signal.SIGSTOP)
            self.mend = lambda: (os.kill(victim.pid, signal.SIGCONT), self.route_to(self.replicas))
        else:
            self.link.ports = []
            self.link.cut()
            self.mend = lambda: self.link.ports.append(self.plane.port)

    def end_the_fault(self):
        self.mend()
        self.mend = lambda: None

    def harm_a_set(self, app, luck):
        """Only once the stable template is saved; docs/controller.md says what happens before that."""
        hold = hold_of(app.api.get(app.deployment))
        saved = app.api.get(app.rollout)["metadata"].get("annotations", {}).get("inforce.dev/stable")
        sets = [one for one in app.api.get(app.sets)["items"] if one["spec"]["replicas"]]
        if not sets or not hold or saved != hold.get("laterStable", hold["from"]):
            return
        metadata = luck.choice(sets)["metadata"]
        path = f"{app.sets}/{metadata['name']}"
        if luck.random() < 0.5:
            self.harms.add(metadata["uid"])
            app.api.delete(path)
        else:
            self.harms.add(app.api.merge(f"{path}/scale", {"spec": {"replicas": 0}})["metadata"]["resourceVersion"])

    def operate(self, app, number):
        weights = {"scale": 25, "release": 15, "approve": 25, "abort": 4, "revert": 5, "sicken": 12, "harm": 14}
        (operation,) = self.chance.choices(list(weights), list(weights.values()))
        luck = random.Random(self.chance.random())  # so that what the cluster answers changes no later choice
        if operation == "scale":
            app.scale(luck.choice([0, 1, 2, 3, 4, 8, 8, 12]))
        elif operation == "release":
            app.set_image(f"{luck.choice(['v', 'v', 'v', 'broken'])}-{number}")
        elif operation in ("approve", "abort"):
            app.run(operation, "web")
        elif operation == "revert":
            if stable := hold_of(app.api.get(app.deployment)).get("stable"):
                history = (
                    app.sets if app.kind == "Deployment" else app.sets.replace("replicasets", "controllerrevisions")
                )
                version = app.api.get(f"{history}/{stable}")
                app.set_image(image_of(version.get("data", version)))
        elif operation == "sicken":
            for pod in app.api.get(app.pods)["items"][: luck.choice([1, 1, 2, 12])]:
                canary.set_ready(self.plane, pod, False)
        else:
            self.harm_a_set(app, luck)

    def run(self, apps):
        for number in range(OPERATIONS):
            if number % (2 * FAULT_EVERY) == FAULT_EVERY:
                self.begin_a_fault()
            if number % (2 * FAULT_EVERY) == 0:
                self.end_the_fault()
            with contextlib.suppress(ApiError, http.client.HTTPException):
                self.operate(self.chance.choice(apps), number)
                self.done += 1
            time.sleep(0.07)
        self.end_the_fault()


def converge(apps):
    """Each gets a last version, and every approval. Sick pods stay sick, but for a StatefulSet's, which would wait."""
    waiting = list(apps)

    def all_are_there():
        for app in list(waiting):
            with contextlib.suppress(ApiError):
                for pod in app.api.get(app.pods)["items"] if app.kind == "StatefulSet" else ():
                    canary.set_ready(app.plane, pod, True)
                if image_of(app.api.get(app.deployment)) != "last":
                    app.scale(8)
                    app.set_image("last")
                elif app.status().get("currentStepState") == "StepPaused":
                    app.run("approve", "web")
                elif app.status()["phase"] == "Healthy" and app.split() == {"last": 8}:
                    waiting.remove(app)
        return not waiting

    deadline = time.monotonic() + 180
    while not all_are_there() and time.monotonic() < deadline:
        time.sleep(0.5)
    return {app.name: (app.split(), app.status()) for app in waiting}


def test_no_canary_passes_its_step_no_capacity_is_lost_and_all_converge(tmp_path):
    events, ledgers, apps = [], {}, []
    with cluster("1.34.3") as plane, contextlib.ExitStack() as cleanup:
        front, link = (cleanup.enter_context(contextlib.closing(Relay(*ports))) for ports in ((), (plane.port,)))
        chaos = Chaos(plane, front, link)
        plane.workspace.wait_for(
            "a leader", lambda: "registered the webhook" in "".join(r.log() for r in chaos.replicas)
        )
        kinds = ("deployments", "replicasets", "statefulsets", "daemonsets")
        for path in (*(f"/apis/apps/v1/{kind}" for kind in kinds), "/api/v1/pods", f"{ROLLOUTS}/rollouts"):
            cleanup.enter_context(watching(plane.api, path, lambda *event: events.append((time.monotonic(), *event))))
        for number in range(APPS):
            surge, unavailable = BOUNDS[number % len(BOUNDS)]
            app = STYLES[number % len(STYLES)](plane, chaos.replicas[0], f"app-{number}", tmp_path)
            apps.append(app)
            if app.kind == "Deployment":
                app.create(surge=surge, unavailable=unavailable, replicas=4)
                ledgers[app.name] = Ledger(unavailable)
            else:
                app.create(replicas=4)
                ledgers[app.name] = PodLedger()
        chaos.run(apps)
        stuck = converge(apps)
        log = "".join(replica.log() for replica in chaos.replicas)
    replay(events, ledgers, chaos.harms, log)
    rises = sum(ledger.rises for ledger in ledgers.values())
    print(f"{chaos.done} operations taken, {len(chaos.harms)} ReplicaSets harmed, {rises} rises of a canary judged")
    faults = [f"{name}:\n{fault}" for name, ledger in ledgers.items() for fault in ledger.faults]
    assert not faults and not stuck, "\n".join([*faults, *(f"{name} is stuck: {how}" for name, how in stuck.items())])
    judged = {style.__name__: sum(ledgers[app.name].rises for app in apps if type(app) is style) for style in STYLES}
    print(judged)
    assert chaos.done > 0.8 * OPERATIONS and len(chaos.harms) > 30 and rises > 200 and min(judged.values()) > 10
