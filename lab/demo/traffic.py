"""The demo's last part: a routed release, in a cluster and a network of its own."""

from lab.canary import Controller
from lab.demo.stage import inforce, kubectl, tell
from lab.support import PROJECT, LabError
from lab.traffic.cluster import proxy_flags, routed_cluster
from lab.traffic.load import failures, sample, steady_load
from lab.workspace import run_to_the_end

HOST = "shop.test"


def main() -> None:
    tell("TRAFFIC. One pod of four is 25% of the requests. A route makes it 1%, and the controller proves that.")
    print("# Traefik is real. A stand-in for the kubelet runs the pods, which answer with their image's name.")
    with routed_cluster() as cluster:
        plane, proxy = cluster.plane, cluster.proxy
        Controller(plane, *proxy_flags(proxy)).start().wait_until_it_leads()
        plane.ensure_namespace("shop")
        plane.kubectl("-n", "shop", "apply", "-f", str(PROJECT / "examples/traffic"))
        plane.kubectl("-n", "shop", "wait", "rollout/web", "--for=condition=Protected")
        plane.workspace.wait_for("the route", lambda: proxy.get(HOST)[0] == 200)
        with steady_load([proxy], HOST) as start:
            kubectl(plane, "-n", "shop", "set", "image", "deployment/web", "app=shop:2")
            inforce(plane, ["rollout", "status", "web", "-n", "shop", "--until-approval"], 0)
        print(f"Of 1000 requests, the canary answered {sample(proxy, HOST, 1000)['shop:2']}.")
        tell("An abort under load. The canary goes only once the proxy has said that it sends it nothing.")
        with steady_load([proxy], HOST) as end:
            inforce(plane, ["rollout", "abort", "web", "-n", "shop"], 0)
            plane.workspace.wait_for(
                "the abort", lambda: not plane.api.find("/api/v1/namespaces/shop/services/web-canary")
            )
        print(f"Of {(start + end).total()} requests during the release and the abort, {failures(start + end)} failed.")
        if failures(start + end):
            raise LabError("no request should have failed")
    tell("To check your own cluster: ./run check")


run_to_the_end(main)
