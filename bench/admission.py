"""Admission: the incident both ways, how soon the barrier returns, and the audit's rate."""

import contextlib
import itertools
import json
import re
import statistics
import subprocess
import time
from collections.abc import Iterator

from bench import fleet
from bench.measure import Command, compare, target
from lab import webhooks
from lab.admission_race import CONTROLLERS, Race, hungry_pod, race
from lab.control_plane import ControlPlane, control_plane
from lab.support import Json, LabError, inforce_binary, run, say
from lab.webhooks import VALIDATING, Webhooks, webhook_server

VERSION = "1.34.3"
RACES, BARRIERS, PODS, CONCURRENCY = 200, 21, 10_000, 8
RULES, WORKLOADS, SAMPLE = 60, 100, 3


@contextlib.contextmanager
def cluster() -> Iterator[tuple[ControlPlane, Webhooks]]:
    with control_plane(VERSION, CONTROLLERS) as plane, webhook_server(plane) as server:
        yield plane, server


def drain(plane: ControlPlane, arguments: list[str]) -> None:
    command: Command = [inforce_binary(), *arguments, "--kubeconfig", plane.kubeconfig, "-o", "json"]
    done = subprocess.run(command, cwd=plane.workspace.path, capture_output=True, text=True)
    if done.returncode != 0 or json.loads(done.stdout)["guarantee"] != "drained":
        raise LabError(f"the barrier did not drain:\n{done.stdout}{done.stderr}")


def incident() -> list[bool]:
    def by_barrier(running: Race) -> None:
        drain(running.plane, running.barrier_arguments())

    ways = {"a denied dry run": Race.wait_for_a_denied_dry_run, "the barrier": by_barrier}
    escapes = dict.fromkeys(ways, 0)
    say(f"Running the incident {RACES} times each way (about 8 minutes)")
    with cluster() as (plane, server):
        for number in range(RACES):
            for turn, (way, wait) in enumerate(ways.items()):
                with race(plane, server, f"race-{number}-{turn}", slowness=0.4) as running:
                    running.install_rule()
                    wait(running)
                    escapes[way] += len(running.raise_quota())
    print(f"\nRuns of {RACES} in which a pod got past the rule, with a second webhook of 0.4 s")
    for way, count in escapes.items():
        print(f"  {'after ' + way:44}{count:9}")
    return [target("pods past the barrier", escapes["the barrier"], 0)]


def barrier() -> list[bool]:
    idle, polled, late = [], [], []
    with cluster() as (plane, server):
        plane.workspace.write("witness.json", json.dumps(hungry_pod("witness")))
        for number in range(BARRIERS):
            rule = webhooks.rule(
                VALIDATING, "gate", webhooks=[server.hook("gate", "default", webhooks.deny_unless_allowed_pod)]
            )
            webhooks.store(plane.api, rule)
            start = time.monotonic()
            drain(plane, ["admission", "wait", webhooks.reference_to(rule), "--witness", "witness.json"])
            idle.append(time.monotonic() - start)
            with contextlib.suppress(LabError):
                plane.kubectl("create", "--dry-run=server", "-f", str(plane.workspace.path / "witness.json"))
            polled.append(time.monotonic() - start - idle[-1])
            plane.api.delete(webhooks.path_of(rule))
            with race(plane, server, f"load-{number}", slowness=1) as running:
                running.install_rule()
                drain(plane, running.barrier_arguments())
                returned = time.monotonic()
                running.raise_quota()
                late.append(returned - max(write.ended for write in running.writes if not write.met_the_rule))
    print(f"\nThe barrier for a webhook, {BARRIERS} times\n  {'':60}{'least s':>9}{'median s':>9}{'most s':>9}")
    for label, times in {
        "on an idle server": idle,
        "one kubectl create --dry-run=server, which proves less": polled,
        "under load, after the last write that escaped the rule ended": late,
    }.items():
        print(f"  {label:60}{min(times):9.3f}{statistics.median(times):9.3f}{max(times):9.3f}")
    return [target("seconds when idle", max(idle), 1), target("seconds late under load", max(late), 0.5)]


def policy(name: str) -> list[Json]:
    """With its binding."""
    match = {"resourceRules": [webhooks.resource_rule("pods")]}
    spec = {"matchConstraints": match, "validations": [{"expression": "object.metadata.name != 'witness'"}]}
    binding = {"policyName": name, "validationActions": ["Deny"]}
    return [webhooks.rule(webhooks.POLICY, name, spec=spec), webhooks.rule(webhooks.BINDING, name, spec=binding)]


def release() -> list[bool]:
    met = []
    with cluster() as (plane, server):

        def webhook(name: str) -> list[Json]:
            return [webhooks.rule(VALIDATING, name, webhooks=[server.hook(name, "default", webhooks.allow)])]

        def seconds_for(rules: list[Json]) -> float:
            for rule in rules:
                webhooks.store(plane.api, rule)
            plane.workspace.write("rules.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": rules}))
            start = time.monotonic()
            drain(plane, ["admission", "wait", "-f", "rules.json"])
            seconds = time.monotonic() - start
            for kind in {rule["kind"] for rule in rules}:
                plane.api.delete(webhooks.collection_of(kind))
            return seconds

        print(f"\nThe barrier for rules that were just stored, with no witness (median of {BARRIERS})")
        print(f"  {'':44}{'one, s':>9}{f'{RULES}, s':>9}")
        for label, makers in {
            "policies": [policy],
            "webhooks": [webhook],
            "half of each, against one policy": [policy, webhook],
        }.items():
            rules = [makers[number % len(makers)](f"rule-{number}") for number in range(RULES)]
            rounds = [(seconds_for(rules[0]), seconds_for(list(itertools.chain(*rules)))) for _ in range(BARRIERS)]
            one, all_of_them = (float(statistics.median(times)) for times in zip(*rounds, strict=True))
            print(f"  {label:44}{one:9.3f}{all_of_them:9.3f}")
            met.append(target(f"{RULES} rules against one, {label}", all_of_them / one, 2))
    return met


def as_the_audit_sends_it(pod: Json) -> Json:
    metadata = {key: pod["metadata"][key] for key in ("name", "namespace", "labels", "annotations")}
    spec = {key: value for key, value in pod["spec"].items() if key not in ("priority", "preemptionPolicy")}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def store_workloads(plane: ControlPlane) -> None:
    """No controller runs, so they leave the pods alone."""
    template = fleet.manifest(fleet.Place("shop", "app", "node"))
    spec = {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template}
    for number in range(WORKLOADS):
        plane.api.create(
            "/apis/apps/v1/namespaces/shop/replicasets", {"metadata": {"name": f"app-{number}"}, "spec": spec}
        )


def audit() -> list[bool]:
    with control_plane(VERSION) as plane:
        say(f"Storing {PODS} pods")
        fleet.store(
            plane,
            [
                fleet.Place("shop", f"app-{number}", "node", workload=f"app-{number % WORKLOADS}")
                for number in range(PODS)
            ],
        )
        store_workloads(plane)
        # A policy is the cheapest rule, which leaves the client the largest share of the work.
        for rule in policy("gate"):
            webhooks.store(plane.api, rule)
        plane.workspace.write("witness.json", json.dumps(hungry_pod("witness")))
        drain(plane, ["admission", "wait", webhooks.reference_to(rule), "--witness", "witness.json"])

        pods = "/api/v1/namespaces/shop/pods"
        body = plane.workspace.write("pod.json", json.dumps(as_the_audit_sends_it(plane.api.get(f"{pods}/app-0"))))
        headers = ["-H", f"Authorization: Bearer {plane.token}", "-H", "Content-Type: application/json"]
        bare: Command = [
            "h2load",
            "-n",
            str(PODS),
            "-m",
            str(CONCURRENCY),
            "-d",
            body,
            *headers,
            f"{plane.url}{pods}?dryRun=All&fieldManager=inforce",
        ]
        bounds = ["--rate", "0", "--concurrency", str(CONCURRENCY)]
        ours: Command = [
            inforce_binary(),
            "admission",
            "audit",
            "pods",
            "-n",
            "shop",
            *bounds,
            "--kubeconfig",
            plane.kubeconfig,
        ]
        passed = json.loads(run([*ours, "-o", "json"]))["summary"]["inForce"]
        if (
            passed != PODS + WORKLOADS
            or not re.search(rf"\b{PODS} 4xx", run(bare))
            or "already exists" not in webhooks.refusal_of(plane.api, "shop", json.loads(body.read_text()))
        ):
            raise LabError("the dry runs did not all pass the rule")
        commands = {"inforce admission audit pods": ours, "h2load, the same dry run of one pod": bare}
        commands[f"inforce, with --sample {SAMPLE}"] = [*ours, "--sample", str(SAMPLE)]
        cost, baseline, sampled = compare(f"{PODS} dry runs, {CONCURRENCY} at a time", commands, 3)
    print(f"  the audit runs at {PODS / cost.wall:.0f} a second, {baseline.wall / cost.wall:.0%} of h2load's rate")
    return [
        target("wall time against h2load's", cost.wall / baseline.wall, 1.25),
        target(f"wall time with --sample {SAMPLE} against without", sampled.wall / cost.wall, 0.2),
        target("peak MiB", cost.mebibytes, 64),
    ]
