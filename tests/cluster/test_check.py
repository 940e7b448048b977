"""inforce check over several areas: sharing, folding, failing, waiting, and its other outputs."""

import copy
import json
import os
import shutil
from xml.etree import ElementTree

import pytest
from blackbox import INCIDENT_DRIFT, Background, execute, inforce
from limits_scene import CopiedNode
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from lab import programs, webhooks
from lab.support import inforce_binary, wait_for

HOSTILE = "</td><img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;]]>\\n\n\x1b[2J\uffff"
OFFLINE = ("check", "-f", "pods.json", "--cgroup-root", "cgroup")


@pytest.fixture
def incident(kubelets, name, tmp_path):
    return CopiedNode(kubelets, name, tmp_path)


@pytest.fixture
def crowd(files, tmp_path):
    """The incident on 500 pods of one Deployment, and on a pod with a hostile name; and one pod with no cgroup."""
    web = files("v1-incident").pod("web")

    def like_web(name, **metadata):
        pod = copy.deepcopy(web) | {"kind": "Pod"}
        pod["metadata"] |= {"name": name, **metadata}
        return pod

    def of_the_deployment(number):
        version = f"hash{number % 2}"
        owner = {"kind": "ReplicaSet", "name": f"shop-{version}", "controller": True}
        return like_web(f"shop-{number}", labels={"pod-template-hash": version}, ownerReferences=[owner])

    odd = like_web(HOSTILE, namespace=HOSTILE, ownerReferences=[{"kind": HOSTILE, "name": HOSTILE, "controller": True}])
    odd["spec"]["containers"][0]["name"] = odd["status"]["containerStatuses"][0]["name"] = HOSTILE
    windows = like_web("windows")
    windows["spec"]["os"] = {"name": "windows"}
    pods = [odd, windows, *map(of_the_deployment, range(500))]
    (tmp_path / "pods.json").write_text(json.dumps({"kind": "List", "items": pods}))
    return lambda *flags: inforce(*OFFLINE, *flags, cwd=tmp_path)


def test_one_fault_on_a_workloads_pods_is_one_row_with_a_count(crowd):
    lines = crowd().stdout.splitlines()
    assert lines[1].startswith("Deployment shop/shop: 500 pods, such as shop-0")
    assert sum(line.startswith("  drift") for line in lines) == 2 * len(INCIDENT_DRIFT)
    findings = crowd("-o", "json").findings()
    assert sum(finding.get("workload") == "Deployment/shop" for finding in findings) == 500 * len(INCIDENT_DRIFT)


def test_junit_counts_what_it_holds(crowd):
    outcome = crowd("-o", "junit")
    (suite,) = ElementTree.fromstring(outcome.stdout)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    assert [int(suite.get(name)) for name in counts] == [len(suite.findall(path)) for path in counts.values()]
    assert (outcome.code, suite.get("failures"), suite.get("errors")) == (1, "2505", "1")
    assert any("<script>alert(2)</script>\"'&amp;]]>" in case.get("name") for case in suite)
    assert "declared: unlimited\nactual: 128Mi" in suite.find("*/failure").text


def test_promtool_takes_the_metrics(crowd):
    text = crowd("-o", "prometheus").stdout
    checked = execute([programs.promtool(), "check", "metrics"], stdin=text)
    assert checked.code == 0, checked
    assert 'inforce_report_findings{verdict="drift"} 2505\n' in text
    assert 'check="limits/memory-swap",namespace="shop",object="Deployment/shop",verdict="drift"} 500\n' in text


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND", *quiet]
    for flag in [*flags, f"--user-data-dir={tmp_path / 'browser'}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    options.ignore_local_proxy_environment_variables()
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


def test_the_page_filters_and_keeps_hostile_names_as_text(crowd, browser, tmp_path):
    def rows():
        shown = browser.find_elements(By.CSS_SELECTOR, "#findings tbody tr:not([hidden])")
        return [[cell.text for cell in row.find_elements(By.TAG_NAME, "td")] for row in shown]

    (tmp_path / "report.html").write_text(crowd("-o", "html").stdout)
    browser.get((tmp_path / "report.html").as_uri())
    assert (browser.title, len(rows())) == ("inforce: drift", 11)
    assert (rows()[0][3], rows()[0][4].split()[0]) == ("unlimited", "128Mi") and "500 pods" in rows()[0][1]
    assert [len(browser.find_elements(By.TAG_NAME, tag)) for tag in ("img", "script")] == [0, 1]
    assert browser.get_log("browser") == []

    browser.find_element(By.NAME, "text").send_keys("onerror cpu")
    assert len(rows()) == 2 and "<img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;" in rows()[0][1]
    browser.find_element(By.NAME, "text").clear()
    browser.find_element(By.NAME, "drift").click()
    assert [row[0] for row in rows()] == ["unknown"]


@pytest.mark.threaded
def test_the_areas_share_one_list_of_pods_and_ask_for_nothing_twice(kubelets, gateway, name, tmp_path):
    CopiedNode(kubelets, name, tmp_path, "v2")
    outcome = inforce("check", "-n", name, "--audit", "pods", "-o", "json", "--kubeconfig", gateway.kubeconfig())
    outcome.assert_in_force()
    assert [area["status"] for area in outcome.report["areas"]] == ["checked", "checked", "not-applicable", "checked"]
    paths = [path for path, _ in gateway.requests]
    assert sum("/pods?limit" in path for path in paths) == paths.count("/apis") == 1


@pytest.mark.threaded
def test_an_area_that_a_server_fails_is_named_while_the_others_go_on(incident, gateway, name):
    arguments = ["check", "-n", name, "-o", "json", "--kubeconfig", gateway.kubeconfig()]
    gateway.intercept(lambda request: "/pods" in request.path and not request.reply(b"etcd is down", 500))
    outcome = inforce(*arguments)
    failed = [(finding["check"], finding["object"]["name"]) for finding in outcome.findings()]
    assert (outcome.code, failed) == (3, [("check/area", "limits"), ("check/area", "workload")])
    assert [area["status"] for area in outcome.report["areas"]] == ["failed", *["not-applicable"] * 2, "failed"]
    inforce(*arguments, "limits").assert_error("etcd is down")
    gateway.intercept(lambda request: not request.reply(b"", 401))
    inforce(*arguments).assert_error("credentials")
    gateway.intercept(lambda _: False)
    inforce(*("typo" if word == name else word for word in arguments)).assert_error('"typo" not found')


@pytest.mark.threaded
def test_the_areas_run_at_once(incident, gateway, name):
    def rollouts_were_asked_for():
        return any("rollouts.kruise.io" in path for path, _ in gateway.requests)

    gateway.intercept(
        lambda request: "/pods" in request.path and not wait_for("another area", rollouts_were_asked_for, 20)
    )
    assert inforce("check", "-n", name, "-o", "json", "--kubeconfig", gateway.kubeconfig()).drift() == INCIDENT_DRIFT


@pytest.mark.parametrize("flags", ["-f -", "--policy -", "--capture /dev/stdin"])
def test_it_does_not_wait_on_what_can_be_read_only_once(flags):
    inforce("check", "--wait=1m", *flags.split(), stdin="{}").assert_error("read only once")


def test_it_waits_until_all_is_in_force(incident, plane, name):
    arguments = ["check", "-n", name, *incident.flags, "-o", "json", "--kubeconfig", plane.kubeconfig]
    assert inforce(*arguments, "--wait=1s").drift() == INCIDENT_DRIFT
    with Background([inforce_binary(), *arguments, "--wait=3m"]) as gate:
        gate.wait_until_it_says("waiting: 5 drift")
        incident.repair("--confirm")
        gate.finish().assert_in_force()
    incident.set_status(conditions=[{"type": "PodResizePending", "status": "True", "reason": "Deferred"}])
    assert (inforce(*arguments).code, inforce(*arguments, "--wait=1s").code) == (0, 1)


@pytest.mark.parametrize("placement", [{}, {"nodeName": "somewhere"}])
def test_it_waits_for_pods_that_have_yet_to_start(plane, name, placement):
    plane.kubectl("create", "namespace", name)
    arguments = ["check", "limits", "-n", name, "-o", "json", "--kubeconfig", plane.kubeconfig]
    assert [inforce(*arguments, "--wait=1s", *more).code for more in ([], ["-l", "app=web"])] == [0, 1]
    spec = {"containers": [{"name": "web", "image": "web"}]} | placement
    plane.api.create(f"/api/v1/namespaces/{name}/pods", {"metadata": {"name": "web"}, "spec": spec})
    waited = inforce(*arguments, "--wait=1s")
    assert (inforce(*arguments).code, waited.code) == (0, 1)
    assert [(one["object"]["name"], one["verdict"]) for one in waited.findings()] == [("web", "pending")]


@pytest.mark.parametrize("area", ["limits", "admission", "rollout"])
def test_a_mistyped_namespace_is_an_error_in_every_area(plane, name, area):
    inforce(area, "check", "-n", "typo", "--kubeconfig", plane.kubeconfig).assert_error('"typo" not found')
    assert inforce(area, "check", "-n", "default", "--kubeconfig", plane.kubeconfig).code == 0


def test_a_namespace_that_cannot_be_confirmed_is_not_checked(plane, name):
    plane.grant(name, ["list"], ["pods"])
    outcome = inforce("limits", "check", "-n", "typo", "-o", "json", "--kubeconfig", plane.kubeconfig_for(name))
    assert (outcome.code, [gap["right"] for gap in outcome.report["notChecked"]]) == (0, ["get namespaces"])


@pytest.mark.parametrize(
    ("output", "sign"),
    [
        ("table", "not checked: limits/memory-limit: the kubelet's metrics don't show memory.high"),
        ("json", '{"check":"limits/memory-limit","object":{"kind":"Cluster"},"reason"'),
        ("junit", 'classname="limits/memory-limit" name="not checked: '),
        ("prometheus", 'inforce_report_not_checked{check="limits/memory-limit"} 1'),
        ("html", "<td>limits/memory-limit<td>not checked<td>"),
    ],
)
def test_every_output_says_what_was_not_checked(files, tmp_path, output, sign):
    files("v2")
    arguments = ["check", "-f", "pods.json", "--kubelet-metrics", "metrics.txt", "-o", output]
    lenient, strict = (inforce(*arguments, *more, cwd=tmp_path) for more in ([], ["--strict"]))
    assert (lenient.code, strict.code) == (0, 3) and sign in lenient.stdout


def test_a_namespaces_findings_are_counted_apart_from_the_clusters(incident, plane, name):
    empty = webhooks.rule(webhooks.VALIDATING, name)
    webhooks.store(plane.api, empty)
    arguments = ["check", "-n", name, "--kubeconfig", plane.kubeconfig]
    table, report = inforce(*arguments).stdout, inforce(*arguments, "-o", "json").report
    plane.api.delete(webhooks.path_of(empty))
    assert table.splitlines()[-3:-1] == [f"In namespace {name}: 5 drift, 4 in force", "Cluster-wide: 1 warning"]
    assert (report["scopes"]["namespaced"]["drift"], report["scopes"]["clusterWide"]["warning"]) == (5, 1)
