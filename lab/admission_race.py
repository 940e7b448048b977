"""The admission incident: a quota holds pods back until a webhook is thought to deny them, and is then raised."""

import contextlib
import itertools
import json
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from lab import pods, webhooks
from lab.control_plane import ControlPlane
from lab.support import Json
from lab.webhooks import VALIDATING, Webhooks

CONTROLLERS = ("resourcequota",)
_WRITERS = 4
_RULES = [webhooks.resource_rule("pods"), webhooks.resource_rule("pods/ephemeralcontainers", operations=("UPDATE",))]


def hungry_pod(name: str) -> Json:
    return pods.pod(name, pods.container(requests="memory=10Mi"))


@dataclass
class Write:
    ended: float  # by time.monotonic
    met_the_rule: bool


class Race:
    def __init__(self, plane: ControlPlane, server: Webhooks, namespace: str, slowness: float) -> None:
        self.plane = plane
        self.namespace = namespace
        self.writes: list[Write] = []
        self.rule = webhooks.rule(
            VALIDATING,
            f"{namespace}-gate",
            webhooks=[server.hook("gate", namespace, webhooks.deny_unless_allowed_pod, rules=_RULES)],
        )
        self.witness = plane.workspace.write("witness.json", json.dumps(hungry_pod("witness")))
        self._slowness = slowness
        self._is_slowed = threading.Event()
        self._slow_rule = webhooks.rule(
            VALIDATING, f"{namespace}-slow", webhooks=[server.hook("slow", namespace, self._judge_slowly, rules=_RULES)]
        )
        self._quota = f"/api/v1/namespaces/{namespace}/resourcequotas"
        self._is_over = threading.Event()
        self._numbers = itertools.count()
        self._writers = [threading.Thread(target=self._write, args=(turn,)) for turn in range(_WRITERS)]

    def install_rule(self) -> None:
        webhooks.store(self.plane.api, self.rule)

    def wait_for_a_denied_dry_run(self) -> str:
        def denial() -> str:
            refusal = webhooks.refusal_of(self.plane.api, self.namespace, hungry_pod("witness"))
            return refusal if "denied the request" in refusal else ""

        return self.plane.workspace.wait_for("a denied dry run", denial, every=0.01)

    def barrier_arguments(self) -> list[str]:
        return [
            "admission",
            "wait",
            webhooks.reference_to(self.rule),
            "-n",
            self.namespace,
            "--witness",
            self.witness.name,
        ]

    def raise_quota(self) -> list[str]:
        """Returns the pods that have got in, once every write has ended."""
        self.plane.api.patch(f"{self._quota}/memory", {"spec": {"hard": {"requests.memory": "10Mi"}}})
        self._wait_for_quota("10Mi")
        self._stop_writers()
        stored = self.plane.api.get(f"/api/v1/namespaces/{self.namespace}/pods")["items"]
        return [pod["metadata"]["name"] for pod in stored]

    def _judge_slowly(self, request: Json) -> Json:
        self._is_slowed.set()
        return webhooks.slow(self._slowness)(request)

    def _wait_for_quota(self, memory: str) -> None:
        def is_counted() -> bool:
            status = self.plane.api.get(f"{self._quota}/memory")["status"]
            return bool(status.get("hard") == {"requests.memory": memory} and status.get("used"))

        self.plane.workspace.wait_for("the quota's status", is_counted, every=0.005)

    def _start(self) -> None:
        self.plane.ensure_namespace(self.namespace)
        quota = {"metadata": {"name": "memory"}, "spec": {"hard": {"requests.memory": "1Mi"}}}
        self.plane.api.create(self._quota, quota)
        self._wait_for_quota("1Mi")
        webhooks.store(self.plane.api, self._slow_rule)

        def is_ready() -> bool:
            refusal = webhooks.refusal_of(self.plane.api, self.namespace, hungry_pod("witness"))
            return "exceeded quota" in refusal and self._is_slowed.is_set()

        self.plane.workspace.wait_for("the quota and the slow webhook", is_ready, every=0.01)
        for writer in self._writers:
            writer.start()
        time.sleep(self._slowness)

    def _write(self, turn: int) -> None:
        time.sleep(self._slowness * turn / _WRITERS)
        while not self._is_over.is_set():
            pod = hungry_pod(f"pod-{next(self._numbers)}")
            refusal = webhooks.refusal_of(self.plane.api, self.namespace, pod, dry_run=False)
            self.writes.append(Write(time.monotonic(), "denied the request" in refusal))

    def _stop_writers(self) -> None:
        self._is_over.set()
        for writer in self._writers:
            if writer.is_alive():
                writer.join()

    def _end(self) -> None:
        self._stop_writers()
        for rule in (self.rule, self._slow_rule):
            self.plane.api.delete(webhooks.path_of(rule), missing_ok=True)


@contextlib.contextmanager
def race(plane: ControlPlane, server: Webhooks, namespace: str, slowness: float = 1) -> Iterator[Race]:
    """Pods are being created all the while, and each spends `slowness` seconds in a second webhook."""
    running = Race(plane, server, namespace, slowness)
    try:
        running._start()
        yield running
    finally:
        running._end()
