"""What the proof of a split buys, and what it costs, behind a real Traefik with its usual throttle of 2 s."""

import contextlib
import json
import statistics
import threading
import time
from collections.abc import Iterator

from bench.measure import target
from lab import canary
from lab.canary import ROLLOUTS, Controller
from lab.support import Json, inforce_binary, run, wait_for
from lab.traffic import manifests
from lab.traffic.cluster import RoutedCluster, proxy_flags, routed_cluster
from lab.traffic.load import Answers, failures, sample, steady_load
from lab.traffic.manifests import rule, step
from lab.traffic.traefik import GATEWAY_API
from lab.watch import watching

ABORTS = 20


class Site:
    """Four pods that stop the moment that they are deleted, behind an HTTPRoute."""

    def __init__(self, cluster: RoutedCluster, name: str) -> None:
        self.plane, self.proxy, self.name, self.host = cluster.plane, cluster.proxy, name, f"{name}.test"
        self.route = f"{GATEWAY_API}/namespaces/{name}/httproutes/web"
        self.plane.ensure_namespace(name)
        self.apply(canary.deployment(replicas=4), manifests.service(), manifests.http_route(self.host))
        wait_for("the route", lambda: self.proxy.get(self.host)[0] == 200)

    def apply(self, *objects: Json) -> None:
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.plane.kubectl("-n", self.name, "apply", "-f", "-", stdin=text.encode())

    def order(self, *arguments: str) -> None:
        run([inforce_binary(), "rollout", *arguments, "web", "-n", self.name, "--kubeconfig", self.plane.kubeconfig])

    def disturb(self, number: int) -> None:
        """Another change of the route, after which Traefik loads nothing for 2 s."""
        time.sleep(2.2)
        self.plane.api.merge(self.route, {"spec": {"hostnames": [self.host, f"n{number}.{self.host}"]}})
        wait_for("the other change", lambda: self.proxy.get(f"n{number}.{self.host}")[0] == 200, every=0.01)

    def set_weight(self, weight: int) -> None:
        changed = self.plane.api.merge(self.route, {"spec": {"rules": [rule(web=100 - weight, web_canary=weight)]}})

        def is_accepted() -> bool:
            conditions = self.plane.api.get(self.route)["status"]["parents"][0]["conditions"]
            return all(one["observedGeneration"] == changed["metadata"]["generation"] for one in conditions)

        wait_for("Accepted", is_accepted, every=0.005)


def stop_on_accepted(cluster: RoutedCluster) -> Answers:
    site = Site(cluster, "baseline")
    site.apply(manifests.service("web-canary", app="canary"))
    pods = f"/api/v1/namespaces/{site.name}/pods"
    with steady_load([site.proxy], site.host) as answers:
        for number in range(ABORTS):
            template = canary.deployment("v2", "canary")["spec"]["template"]
            site.plane.api.create(pods, template | {"metadata": template["metadata"] | {"name": f"canary-{number}"}})
            time.sleep(2.5)
            site.set_weight(50)
            wait_for("the canary", lambda: sample(site.proxy, site.host, 4)["v2"])
            site.disturb(number)
            site.set_weight(0)
            site.plane.api.delete(f"{pods}/canary-{number}")
        time.sleep(2.5)
    return answers


@contextlib.contextmanager
def timing_the_proof(site: Site) -> Iterator[list[float]]:
    """From the proxy's first answer with a token, asked every 5 ms, to the first status after it that says loaded."""
    loaded: list[float] = []
    known: list[float] = []
    delays: list[float] = []
    is_over = threading.Event()
    paths: set[str] = set()

    def on_route(_: str, route: Json) -> None:
        paths.update(one["matches"][0]["path"]["value"] for one in route["spec"]["rules"] if "filters" in one)

    def on_rollout(_: str, rollout: Json) -> None:
        if rollout["status"]["inforce"].get("traffic", {}).get("proof") == "loaded":
            known.append(time.monotonic())

    def ask() -> None:
        last = ""
        while not is_over.wait(0.005):
            status, location = site.proxy.get(site.host, min(paths)) if paths else (0, "")
            if status == 302 and location != last:
                last = location
                loaded.append(time.monotonic())

    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    with (
        watching(site.plane.api, site.route.removesuffix("/web"), on_route),
        watching(site.plane.api, f"{ROLLOUTS}/namespaces/{site.name}/rollouts", on_rollout),
    ):
        yield delays
    is_over.set()
    asking.join()
    # A release's first write, of weight 0, is followed at once by the next, and has no such status.
    for start, end in zip(loaded, [*loaded[1:], float("inf")], strict=True):
        delays.extend([max(moment - start, 0) for moment in known if start - 0.02 <= moment < end - 0.02][:1])


def stop_on_proof(cluster: RoutedCluster) -> tuple[Answers, list[float]]:
    site = Site(cluster, "proved")
    # With no grace period, the proof alone protects the requests.
    rollout = manifests.routed_rollout("gateway", step(1, 50), step("100%"), grace=0)
    rollout["spec"]["strategy"]["canary"]["enableExtraWorkloadForCanary"] = True
    site.apply(rollout)
    site.order("status", "--watch")
    with steady_load([site.proxy], site.host) as answers, timing_the_proof(site) as delays:
        for number in range(ABORTS):
            site.plane.kubectl("-n", site.name, "set", "image", "deployment/web", f"app=v{number + 2}")
            site.order("status", "--until-approval")
            site.disturb(number)
            site.order("abort")
            wait_for(
                "the abort", lambda: not site.plane.api.find(f"/api/v1/namespaces/{site.name}/services/web-canary")
            )
        time.sleep(2.5)
    return answers, delays


def aborts() -> list[bool]:
    with routed_cluster() as cluster:
        Controller(cluster.plane, *proxy_flags(cluster.proxy)).start().wait_until_it_leads()
        baseline = stop_on_accepted(cluster)
        proved, delays = stop_on_proof(cluster)
    print(f"\n{ABORTS} aborts at 50% and 100 requests a second, each just after another change of the route")
    for label, answers in (("the canary is stopped once the route is Accepted", baseline), ("inforce", proved)):
        print(f"  {label:52}{failures(answers):5} of {answers.total()} requests failed")
    median = statistics.median(delays)
    print(f"  from the proxy's having a weight to the status' saying so, {len(delays)} times: median {median:.3f} s")
    return [
        target("failed requests", failures(proved), 0),
        target("the longest of those times, in s", max(delays), 0.2),
    ]
