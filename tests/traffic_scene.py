"""One test's own Deployment behind Traefik, with its Service, its route and its Rollout."""

import contextlib
import time

import pytest
from rollout_scene import App

from lab import canary
from lab.traffic import manifests
from lab.traffic.load import failures, sample, steady_load
from lab.traffic.traefik import GATEWAY_API, NETWORKING

# Longer than Traefik takes to see that a pod has left its Service.
LINGER = 4


class RoutedApp(App):
    router = "gateway"
    proxy = None

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.host = f"{self.name}.test"
        self.services = f"/api/v1/namespaces/{self.name}/services"
        self.routes = f"{GATEWAY_API}/namespaces/{self.name}/httproutes"
        self.ingresses = f"{NETWORKING}/namespaces/{self.name}/ingresses"

    def own_route(self):
        return manifests.http_route(self.host) if self.router == "gateway" else manifests.ingress(self.host)

    def apply(self, *objects, how=("apply", "--server-side")):
        return self.kubectl(*how, "-f", "-", manifest={"apiVersion": "v1", "kind": "List", "items": list(objects)})

    def serve(self, replicas=8, lingers=LINGER, route=None, surge="25%", workload=None):
        workload = workload or canary.deployment(replicas=replicas, surge=surge)
        if lingers:
            workload["spec"]["template"]["spec"] = manifests.with_image("v1", lingers)["spec"]["template"]["spec"]
        self.apply(workload, how=["create"])
        self.apply(manifests.service(), route or self.own_route())
        self.wait("every pod", lambda: self.api.get(self.deployment)["status"].get("readyReplicas") == replicas)
        self.wait("the proxy", lambda: self.proxy.get(self.host) == (200, "v1"))
        self.before = self.routing()

    def route(self, *steps, annotations=None, **options):
        rollout = manifests.routed_rollout(self.router, *steps, kind=self.kind, **options)
        rollout["metadata"]["annotations"] = {f"inforce.dev/{key}": value for key, value in (annotations or {}).items()}
        self.apply(rollout)
        self.wait_for_phase("Healthy")

    def set_image(self, image, lingers=0):
        """Unless told otherwise, these pods stop the moment that they are deleted."""
        self.api.patch(self.deployment, manifests.with_image(image, lingers))

    def routing(self):
        """All of the Services and routes that their owner could see."""
        return {
            (path.rpartition("/")[2], one["metadata"]["name"]): (
                one["spec"],
                one["metadata"].get("labels", {}),
                one["metadata"].get("annotations", {}),
            )
            for path in (self.services, self.routes, self.ingresses)
            for one in self.api.get(path)["items"]
        }

    def wait_until_given_back(self):
        self.wait("the routes to be as they were", lambda: self.routing() == self.before)

    def traffic(self):
        return self.status().get("inforce", {}).get("traffic", {})

    def analysis(self):
        return self.status().get("inforce", {}).get("analysis", {})

    def sample(self, count=200, path="/", **headers):
        return sample(self.proxy, self.host, count, path, **headers)

    def splits(self, path, **percentages):
        """Traefik begins its turns anew whenever it loads a change."""
        return dict(self.sample(100, path)) == pytest.approx(percentages, abs=3)

    def assert_share(self, percent, image="v2"):
        """Traefik takes turns exactly, but a load beside this takes some of them."""
        answers = self.sample(400)
        assert set(answers) <= {"v1", image} and abs(answers[image] / 4 - percent) <= (4 if 0 < percent < 100 else 0), (
            answers
        )

    @contextlib.contextmanager
    def no_request_fails(self, *proxies):
        with steady_load(proxies or [self.proxy], self.host, 60) as answers:
            start = time.monotonic()
            yield answers
            # Answers that come after the block say nothing of it. A load that stalled has far fewer than its rate.
            assert answers.total() > 10 * (time.monotonic() - start), answers
            # On a fast machine the block is over before the load has shown much.
            self.wait("enough answers", lambda: answers.total() > 50)
        assert not failures(answers), (answers, self.controller.log()[-3000:])

    def traffic_findings(self):
        return [one for one in self.run("check", "--all", "-o", "json").findings() if one["check"] == "rollout/traffic"]
