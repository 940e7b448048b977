"""A control plane whose pods serve requests, behind Traefik."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from lab import canary
from lab.control_plane import ControlPlane, control_plane
from lab.traffic.network import KUBERNETES_VERSION, own_network
from lab.traffic.pods import ServingPods
from lab.traffic.traefik import Traefik, add_classes


@dataclass
class RoutedCluster:
    plane: ControlPlane
    pods: ServingPods
    proxy: Traefik


def proxy_flags(*proxies: Traefik) -> list[str]:
    urls = ",".join(proxy.url for proxy in proxies)
    return ["--proxies", f"traefik={urls}", "--proxies", f"nginx={urls}"]


@contextlib.contextmanager
def routed_cluster(throttle: str = "2s") -> Iterator[RoutedCluster]:
    with own_network(), control_plane(KUBERNETES_VERSION) as plane:
        add_classes(plane)
        plane.start_controllers((*canary.CONTROLLERS, "endpointslice"))
        with ServingPods(plane).running() as pods:
            yield RoutedCluster(plane, pods, Traefik(plane, "127.0.0.1", throttle=throttle))
