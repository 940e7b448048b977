"""Each command under the role that `inforce rbac` prints for it, with the API server's audit log as the witness."""

import itertools
import json
import shlex

import pytest
from blackbox import inforce
from operator_scene import workplace
from rollout_scene import running_controller

from lab import canary, kruise
from lab.control_plane import control_plane
from lab.daemon import Daemon
from lab.support import PROJECT

_users = (f"least-{number}" for number in itertools.count())
POLICY, ROOT = "--policy inforce-gc.yaml", "--root root"


class Scene:
    def __init__(self, place, log):
        self.place, self.plane, self.folder, self.log = place, place.plane, place.folder, log

    def user_for(self, command):
        user = next(_users)
        role = inforce("rbac", *shlex.split(command), "--user", user, "--name", user, cwd=self.folder)
        assert role.code == 0, role
        self.plane.kubectl("create", "-f", "-", stdin=role.stdout.encode())
        # The server learns of roles and of bindings in the order of their creation.
        for namespace in ("", "shop"):
            self.plane.grant(f"{user}-marker", ["get"], ["pods"], namespace)
        return user

    def refusals(self, user, is_on_the_node=False):
        """On a node, the kubelet's settings are asked for, and not needed."""
        entries = map(json.loads, self.log.read_text().splitlines())
        own = [entry for entry in entries if entry["user"]["username"] == user]
        assert own
        own = [entry for entry in own if not (is_on_the_node and entry["requestURI"].endswith("/configz"))]
        return [
            entry["requestURI"]
            for entry in own
            if entry["annotations"].get("authorization.k8s.io/decision") == "forbid"
        ]

    def run(self, command, more, code):
        """`more` holds what only the command takes, then after a bar what only `rbac` takes."""
        own, _, for_rbac = more.partition("|")
        user = self.user_for(f"{command} {for_rbac}")
        outcome = inforce(
            *shlex.split(f"{command} {own}"), "--kubeconfig", self.plane.kubeconfig_for(user), cwd=self.folder
        )
        assert (outcome.code, self.refusals(user, "--cgroup-root" in command)) == (code, []), outcome
        assert "unknown" not in outcome.stdout
        return outcome


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rights")
    rules = [{"level": "None", "users": ["admin", "system:apiserver"]}, {"level": "Metadata"}]
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules}
    (folder / "audit.json").write_text(json.dumps(policy))
    flags = {"audit-policy-file": folder / "audit.json", "audit-log-path": folder / "audit.log"}
    flags["enable-admission-plugins"] = "OwnerReferencesPermissionEnforcement"
    with (
        control_plane("1.34.3", canary.CONTROLLERS, flags) as plane,
        canary.ready_pods(plane),
        workplace(plane, folder) as place,
    ):
        yield Scene(place, folder / "audit.log")


@pytest.mark.parametrize(
    ("command", "more", "code"),
    [
        ("check -A --audit pods", "--settle 0", 1),
        ("check -n shop", "", 1),
        ("limits check -n shop", "", 1),
        ("limits capture -n shop", "capture.json", 0),
        ("limits repair -n shop --cgroup-root cgroup", "--node shop --confirm", 0),
        ("limits resize -n shop", "web --requests cpu=260m --timeout 0", 1),
        ("admission check", "", 0),
        ("admission audit pods -n shop", "--watch 1s", 1),
        ("admission wait -n shop", "validatingwebhookconfiguration/gate --witness witness.json | --resource pods", 0),
        ("admission wait -n shop", "--all", 0),
        ("admission apply -n shop", "-f gate.json --witness witness.json | --resource pods", 0),
        (f"gc retention plan {POLICY}", ROOT, 0),
        (f"gc plan {POLICY}", ROOT, 0),
        (f"gc run {POLICY}", f"{ROOT} --confirm", 0),
        (f"gc policy install {POLICY}", f"{ROOT} --confirm", 0),
        (f"gc memory-distribution {POLICY}", "", 0),
    ],
)
def test_a_command_is_refused_nothing(scene, command, more, code):
    scene.run(command, more, code)


def test_the_agent_is_refused_nothing(scene):
    node, user = scene.place.node, scene.user_for("agent")
    node.files["nginx", "memory-limit"].write_text("4096\n")
    repairs = len(node.events("LimitRepaired"))
    flags = [*node.flags, "--repair", "--grace=1s"]
    node.say_done()
    agent = Daemon(scene.plane, "agent", *flags, kubeconfig=scene.plane.kubeconfig_for(user)).start()
    scene.plane.workspace.wait_for("a repair", lambda: len(node.events("LimitRepaired")) > repairs)
    assert agent.terminate() == 0
    assert scene.refusals(user, is_on_the_node=True) == []


def test_the_controller_and_the_commands_on_rollouts_are_refused_nothing(scene):
    app, user = scene.place.app, scene.user_for("controller -n shop")
    kruise.install_crd(scene.plane)
    scene.run("rollout takeover", "--confirm", 0)
    with running_controller(scene.plane, "-n", "shop", kubeconfig=scene.plane.kubeconfig_for(user)) as app.controller:
        app.release()
        scene.run("rollout check -n shop", "", 0)
        for order in ("status", "pause", "resume", "approve", "abort", "retry", "dismiss", "undo", "wait"):
            scene.run(f"rollout {order} -n shop", "deployment/web", 0)
        app.set_image("v3")
        app.wait_for_step(1)
        scene.run("rollout promote -n shop", "web", 0)
        app.wait_for_hand_back(v3=8)
    assert scene.refusals(user) == []
    scene.run("rollout uninstall -n shop", "--confirm", 0)


def test_a_role_for_reading_holds_no_write_and_one_for_a_namespace_stays_in_it():
    for command in ("check", "limits check", "admission check", "rollout check", "rollout status"):
        (role,) = inforce("rbac", *command.split(), "-o", "json").report["items"]
        assert {verb for rule in role["rules"] for verb in rule["verbs"]} <= {"get", "list"}
    cluster, own = inforce("rbac", "limits", "repair", "-n", "a", "--cgroup-root", "/", "-o", "json").report["items"]
    assert ([rule["resources"] for rule in cluster["rules"]], own["metadata"]["namespace"]) == ([["nodes"]], "a")
    inforce("rbac", "gc", "run").assert_error("--policy")
    inforce("rbac", "check", "--audit", "deploy").assert_error("deployments.apps")


def test_one_grant_takes_nothing_from_another(scene):
    grants = {"-n shop --audit pods": ["ann", "https://id.example/#bob"], "-n default": ["ann"], "-n shop": ["eve"]}
    for flags, users in grants.items():
        role = inforce("rbac", "check", *flags.split(), *(f"--user={user}" for user in users))
        scene.plane.kubectl("apply", "-f", "-", stdin=role.stdout.encode())
    scene.plane.grant("last-marker", ["get"], ["pods"], "shop")

    def may_create_pods(user):
        spec = {"user": user, "resourceAttributes": {"namespace": "shop", "verb": "create", "resource": "pods"}}
        return scene.plane.api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})["status"]

    assert [may_create_pods(user)["allowed"] for user in ("ann", "https://id.example/#bob", "eve")] == [
        True,
        True,
        False,
    ]


def test_a_policy_may_come_on_standard_input():
    file = PROJECT / "examples/inforce-gc.yaml"
    piped = inforce("rbac", "gc", "plan", "--policy", "-", stdin=file.read_text())
    assert (piped.code, piped.stdout) == (0, inforce("rbac", "gc", "plan", "--policy", file).stdout)
