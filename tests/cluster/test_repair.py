"""limits repair through a real API server, on copies of the real nodes' trees. tests/node has the real kernels."""

import shutil

import pytest
from blackbox import inforce
from limits_scene import CopiedNode, writes

MI = 1 << 20
INCIDENT_WRITES = [
    (None, "memory-limit", "max"),
    (None, "cpu-limit", "max"),
    ("nginx", "memory-swap", "max"),
    ("nginx", "memory-limit", "max"),
    ("nginx", "cpu-limit", "max"),
]


@pytest.fixture
def incident(kubelets, name, tmp_path):
    return CopiedNode(kubelets, name, tmp_path)


@pytest.fixture
def healthy(kubelets, name, tmp_path):
    return CopiedNode(kubelets, name, tmp_path, "v2")


def test_it_shows_its_plan_and_writes_only_when_confirmed(each_version, name, tmp_path):
    node = CopiedNode(each_version, name, tmp_path)
    before = node.contents()
    planned = node.repair()
    assert (planned.code, writes(planned), node.contents()) == (1, INCIDENT_WRITES, before)

    done = node.repair("--confirm")
    assert (done.code, writes(done), done.report["leftAlone"]) == (0, INCIDENT_WRITES, [])
    assert len({path for path, text in node.contents().items() if before[path] != text}) == 5
    node.check().assert_in_force()
    assert done.stderr.count("134217728 -> max") == 3 and "in a copy of the tree" in done.stderr
    assert all("in a copy" in write["note"] for write in done.report["writes"])
    assert len(node.events("LimitRepaired")) == 5
    assert (node.repair("--confirm").code, len(node.events("LimitRepaired"))) == (0, 5)


def test_away_from_the_node_it_says_how_to_run_it_there(incident, name):
    command = f"inforce limits repair -n {name} web --node {name} --cgroup-root /sys/fs/cgroup --confirm"
    incident.run("repair", "--confirm").assert_error(f"on {name}: {command}", "agent.repair=true")
    shown = incident.run("repair")
    assert shown.code == 1 and "5. limits/cpu-limit of nginx: 500m -> unlimited" in shown.stdout
    assert command in " ".join(shown.stdout.replace("\\\n", "").split())
    pods_file = incident.plane.workspace.write(name, incident.plane.kubectl("get", "pods", "-n", name, "-o", "json"))
    inforce("limits", "repair", "-f", pods_file, *incident.flags, "--confirm").assert_error("needs the cluster")
    assert incident.check().code == 1


@pytest.mark.parametrize("usage", [120 * MI, 300 * MI, "unreadable"])
def test_memory_is_not_lowered_to_near_its_usage(healthy, usage):
    healthy.files["nginx", "memory-limit"].write_text("max\n")
    healthy.files["nginx", "cpu-limit"].write_text("max 100000\n")
    healthy.set_usage("nginx", usage)
    outcome = healthy.repair("--confirm")
    assert (outcome.code, writes(outcome)) == (1, [("nginx", "cpu-limit", "50000")])
    (left,) = outcome.report["leftAlone"]
    assert "in use" in left["reason"] or "usage can't be read" in left["reason"]
    healthy.set_usage("nginx", 100 * MI)
    assert writes(healthy.repair("--confirm")) == [("nginx", "memory-limit", str(128 * MI))]


@pytest.mark.parametrize("kind", ["PodResizeInProgress", "PodResizePending"])
def test_a_pod_in_mid_resize_is_left_alone(incident, kind):
    incident.set_status(conditions=[{"type": kind, "status": "True", "reason": "Infeasible"}])
    before = incident.contents()
    outcome = incident.repair("--confirm")
    assert (writes(outcome), incident.contents()) == ([], before) and outcome.report["leftAlone"]


def test_what_is_ignored_or_unknown_is_left_alone(incident):
    incident.files[None, "memory-limit"].write_text("garbage\n")
    outcome = incident.repair("--confirm", "--settle=0", "--ignore", incident.ignore_file(check="limits/cpu-*"))
    assert (outcome.code, writes(outcome)) == (3, INCIDENT_WRITES[2:4])


def test_a_printed_command_spares_what_is_ignored(incident):
    file = incident.ignore_file(check="limits/cpu-*")
    incident.run("repair", "--confirm", "--ignore", file).assert_error(f"--confirm --ignore {file}")
    assert {one["fix"].partition("--confirm")[2] for one in incident.check("--ignore", file).findings("drift")} == {
        f" --ignore {file}"
    }
    file = incident.ignore_file(check="limits/cpu-*", namespace="another")
    assert all(one["fix"].endswith("--confirm") for one in incident.check("--ignore", file).findings("drift"))


def test_a_status_that_names_another_pods_container_gets_no_write(incident):
    (own,) = incident.plane.api.get(incident.path)["status"]["containerStatuses"]
    others = incident.recording.pod("guaranteed")["status"]["containerStatuses"][0]["containerID"]
    incident.plane.api.merge(
        f"{incident.path}/status", {"status": {"containerStatuses": [own | {"containerID": others}]}}
    )
    before = incident.contents()
    assert "outside the pod's cgroup" in incident.repair("--confirm").stdout
    assert incident.contents() == before


def test_a_link_is_never_written_through(healthy, tmp_path):
    (tmp_path / "outside").write_text("7\n")
    healthy.files["nginx", "cpu-request"].unlink()
    healthy.files["nginx", "cpu-request"].symlink_to(tmp_path / "outside")
    outcome = healthy.repair("--confirm")
    assert (outcome.code, outcome.report["writes"][0]["state"], (tmp_path / "outside").read_text()) == (
        1,
        "failed",
        "7\n",
    )
    assert len(healthy.events("RepairFailed")) == 1


def before_the_third_write(gateway, node, act):
    """The pod is read again before each write."""
    reads = []

    def step_in(request):
        reads.extend([request.path] if request.path == node.path else [])
        return request.path == node.path and len(reads) >= 3 and act(request)

    gateway.intercept(step_in)
    return node.repair("--confirm", kubeconfig=gateway.kubeconfig())


def test_a_pod_that_goes_in_mid_repair_is_no_error(incident, gateway):
    def delete(_):
        incident.plane.api.delete(f"{incident.path}?gracePeriodSeconds=0")
        shutil.rmtree(incident.files[None, "memory-limit"].parent)

    outcome = before_the_third_write(gateway, incident, delete)
    assert (outcome.code, writes(outcome)) == (0, INCIDENT_WRITES[:2])


def test_a_spec_that_changes_in_mid_repair_stops_it(healthy, gateway):
    for key, text in (("memory-limit", "4194304"), ("cpu-limit", "1000 100000")):
        for container in (None, "nginx"):
            healthy.files[container, key].write_text(f"{text}\n")

    def resize(_):
        healthy.resize_spec("memory=1Gi,cpu=2")

    outcome = before_the_third_write(gateway, healthy, resize)
    assert (outcome.code, [container for container, _, _ in writes(outcome)]) == (1, [None, None])


def test_a_server_that_fails_in_mid_repair_stops_it_and_a_second_run_completes_it(incident, gateway):
    outcome = before_the_third_write(gateway, incident, lambda request: request.reply(b"", 500) or True)
    assert (outcome.code, writes(outcome)) == (2, INCIDENT_WRITES[:2])
    assert writes(incident.repair("--confirm")) == INCIDENT_WRITES[2:]


def test_a_container_that_ends_before_its_status_says_so_is_no_error(incident, gateway):
    def end(_):
        for check in ("memory-limit", "cpu-limit"):
            shutil.rmtree(incident.files["nginx", check].parent)

    outcome = before_the_third_write(gateway, incident, end)
    assert (outcome.code, writes(outcome)) == (0, INCIDENT_WRITES[:2])
