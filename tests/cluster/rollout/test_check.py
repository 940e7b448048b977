"""rollout check on Kruise's and Argo's releases, with no controller of ours; and the model of the built-in one."""

import json
import random

import pytest
from blackbox import execute, inforce

from lab import canary, kruise
from lab.control_plane import control_plane
from lab.support import inforce_binary

VERSIONS = ["1.22.4", "1.34.3"]


@pytest.fixture(scope="module", params=VERSIONS)
def foreign(request):
    with control_plane(request.param) as plane:
        assert check(plane, "default").report["areas"][0]["status"] == "not-applicable"
        kruise.install_crd(plane)
        kruise.define_rollouts(plane, "argoproj.io", [kruise.version("v1alpha1")])
        yield plane


def check(plane, namespace, kubeconfig=None, command=("rollout", "check")):
    return inforce(*command, "-n", namespace, "-o", "json", env={"KUBECONFIG": kubeconfig or plane.kubeconfig})


def verdicts(outcome):
    return {finding["check"].removeprefix("rollout/"): finding["verdict"] for finding in outcome.findings()}


def test_the_incident_is_drift_in_the_whole_check_too(foreign, name):
    kruise.hold_release(foreign, name, 28, {"v1": 23, "v2": 5})
    outcome = check(foreign, name, command=["check"])
    (finding,) = outcome.findings("drift")
    assert (outcome.code, finding["check"], finding["verdict"]) == (1, "rollout/canary-count", "drift")
    assert (finding["declared"], finding["actual"], finding["unit"]) == (1, 5, "pods")
    assert finding["object"] == {"kind": "Rollout", "namespace": name, "name": "web"}


@pytest.mark.parametrize(
    ("replicas", "counts", "more", "expected"),
    [
        (28, {"v1": 27, "v2": 1}, {}, {}),
        (1, {"v1": 0, "v2": 1}, {}, {}),
        (28, {"v1": 7, "v2": 1}, {}, {"replica-total": "drift"}),
        (28, {"v1": 28}, {}, {"canary-count": "drift"}),
        (28, {"v1": 28}, {"state": "StepUpgrade"}, {"canary-count": "pending"}),
        (28, {"v1": 28, "v2": 1}, {"state": "StepUpgrade"}, {"replica-total": "pending"}),
        (28, {"v1": 28}, {"enableExtraWorkloadForCanary": True}, {"canary-count": "unknown"}),
    ],
)
def test_kruise(foreign, name, replicas, counts, more, expected):
    kruise.hold_release(foreign, name, replicas, counts, **more)
    assert verdicts(check(foreign, name)) == expected


def test_kruises_rollback_is_no_drift(foreign, name):
    kruise.hold_release(foreign, name, 28, {"v1": 27, "v2": 1})
    foreign.api.patch(f"/apis/apps/v1/namespaces/{name}/deployments/web", canary.with_image("v1"))
    assert verdicts(check(foreign, name)) == {"canary-count": "pending"}


@pytest.mark.parametrize(
    ("counts", "status", "strategy", "expected"),
    [
        ({"v1": 8, "v2": 2}, {}, {}, {}),
        ({"v1": 5, "v2": 5}, {}, {}, {"canary-count": "drift"}),
        ({"v1": 3, "v2": 2}, {}, {}, {"replica-total": "drift"}),
        ({"v1": 8, "v2": 2}, {"currentStepIndex": 2}, {}, {"canary-count": "pending"}),
        ({"v1": 10, "v2": 0}, {"abort": True}, {}, {"progress": "warning"}),
        ({"v1": 0, "v2": 10}, {"stableRS": "v2"}, {}, {}),
        ({"v1": 10, "v2": 2}, {}, {"trafficRouting": {"istio": {}}}, {}),
        (
            {"v1": 10, "v2": 5},
            {},
            {"trafficRouting": {"istio": {}}},
            {"canary-count": "drift", "replica-total": "drift"},
        ),
        ({"v1": 8, "v2": 2}, {}, {"trafficRouting": {"istio": {}}, "dynamicStableScale": True}, {}),
    ],
)
def test_argo(foreign, name, counts, status, strategy, expected):
    foreign.ensure_namespace(name)
    rollouts = f"/apis/argoproj.io/v1alpha1/namespaces/{name}/rollouts"
    steps = [{"setWeight": 20}, {"pause": {}}, {"setWeight": 60}]
    spec = {"replicas": 10, "strategy": {"canary": {"steps": steps} | strategy}}
    owner = foreign.api.create(rollouts, canary.rollout() | {"apiVersion": "argoproj.io/v1alpha1", "spec": spec})
    kruise.store_sets(foreign, owner, counts, "rollouts-pod-template-hash")
    foreign.api.merge(
        f"{rollouts}/web/status", {"status": {"stableRS": "v1", "currentPodHash": "v2", "currentStepIndex": 1} | status}
    )
    outcome = check(foreign, name)
    assert verdicts(outcome) == expected and outcome.report["areas"][0]["status"] == "checked"


def test_no_right_is_unknown(foreign, name):
    outcome = check(foreign, name, foreign.kubeconfig_for(name))
    assert (outcome.code, verdicts(outcome)) == (3, {"access": "unknown"})


@pytest.mark.parametrize("version", VERSIONS)
def test_the_model_of_the_built_in_controller_agrees_with_the_real_one(version):
    chance, sizes = random.Random(1), (0, 0, 1, 4, 4)
    deployments, sets = (f"/apis/apps/v1/namespaces/default/{kind}" for kind in ("deployments", "replicasets"))
    with control_plane(version) as plane:
        scenes = []
        for number in range(250):
            held = {"paused": True, "strategy": {"type": "Recreate"}, "replicas": chance.choice(sizes)}
            owner = plane.api.create(
                deployments, canary.deployment(chance.choice(["v1", "v2", "v3"]), f"app-{number}", **held)
            )
            counts = {
                image: chance.choice(sizes) for image in sorted(chance.sample(["v1", "v2", "v3"], chance.randint(1, 3)))
            }
            kruise.store_sets(plane, owner, counts)
            scenes.append({"deployment": owner, "sets": []})
            for image, count in counts.items():
                path, desired = f"{sets}/app-{number}-{image}", chance.choice([None, "1", "4", "4"])
                plane.api.merge(f"{path}/status", {"status": {"availableReplicas": chance.choice([0, count, count])}})
                annotations = {"deployment.kubernetes.io/desired-replicas": desired}
                scenes[-1]["sets"].append(plane.api.merge(path, {"metadata": {"annotations": annotations}}))
        lines = execute(
            [inforce_binary().with_name("model_probe")], stdin="\n".join(map(json.dumps, scenes))
        ).stdout.splitlines()
        modelled = {name: int(count) for name, count in map(str.split, lines)}

        def real():
            return {one["metadata"]["name"]: one["spec"]["replicas"] for one in plane.api.get(sets)["items"]}

        assert sum(count != modelled[name] for name, count in real().items()) > 50
        plane.start_controllers(["deployment"])
        plane.workspace.wait_for(
            "every Deployment to be seen",
            lambda: all(one["status"] for one in plane.api.get(deployments)["items"]),
            every=0.5,
        )
        versions = []

        def has_come_to_rest():
            versions.append(
                [
                    one["metadata"]["resourceVersion"]
                    for path in (sets, deployments)
                    for one in plane.api.get(path)["items"]
                ]
            )
            return versions[-3:] == [versions[-1]] * 3

        plane.workspace.wait_for("it to rest", has_come_to_rest, every=0.5)
        assert real() == modelled
