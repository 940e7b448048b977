"""A stand-in for the kubelet, whose pods serve HTTP at addresses of their own.

A pod answers with its image's name, and counts its answers at /metrics. Once deleted, it fails its readiness probe, and
stops at once or after its preStop's sleep. One whose image's name starts with "broken" never starts.
"""

import asyncio
import collections
import contextlib
import functools
import itertools
import json
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from lab.api import ApiError
from lab.canary import image_of
from lab.control_plane import ControlPlane
from lab.support import Json
from lab.traffic.network import POD_NETWORK
from lab.watch import watching

PORT = 8080
NODE = "node-1"
TARGETS = "targets.json"  # in the workspace, for Prometheus


@dataclass
class _Pod:
    namespace: str
    name: str
    image: str
    revision: str
    address: str
    server: asyncio.Server | None = None
    connections: set[asyncio.StreamWriter] = field(default_factory=set)
    answers: collections.Counter[int] = field(default_factory=lambda: collections.Counter({200: 0}))
    errors_owed: float = 0


class ServingPods:
    def __init__(self, plane: ControlPlane) -> None:
        # By namespace and image. One whose name starts with "failing" fails a fifth of its requests.
        self.error_rates: dict[tuple[str, str], float] = {}
        self.queue_depths: dict[tuple[str, str], float] = {}
        self._api = plane.api
        self._workspace = plane.workspace
        self._pods: dict[str, _Pod] = {}
        self._numbers = itertools.count(2)
        self._loop = asyncio.new_event_loop()
        self._writes = ThreadPoolExecutor(2)

    @contextlib.contextmanager
    def running(self) -> Iterator["ServingPods"]:
        self._api.create("/api/v1/nodes", {"metadata": {"name": NODE}})
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

        def on_event(kind: str, pod: Json) -> None:
            asyncio.run_coroutine_threadsafe(self._follow(kind, pod), self._loop)

        with self._writes, watching(self._api, "/api/v1/pods", on_event):
            try:
                yield self
            finally:
                asyncio.run_coroutine_threadsafe(self._stop_all(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _stop_all(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _follow(self, kind: str, stored: Json) -> None:
        metadata = stored["metadata"]
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        if kind == "DELETED" or "deletionTimestamp" in metadata:
            if pod := self._pods.pop(metadata["uid"], None):
                hook = stored["spec"]["containers"][0].get("lifecycle", {}).get("preStop", {})
                self._writes.submit(self._report_unready, path)
                await asyncio.sleep(hook.get("sleep", {}).get("seconds", 0))
                await self._stop(pod, path, metadata["uid"])
        elif kind == "ADDED":
            number = next(self._numbers)
            address = f"{POD_NETWORK}.{number // 250}.{number % 250 + 2}"
            revision = metadata.get("labels", {}).get("pod-template-hash", "")
            pod = self._pods[metadata["uid"]] = _Pod(
                metadata["namespace"], metadata["name"], image_of(stored), revision, address
            )
            self._list_targets()
            if not pod.image.startswith("broken"):
                pod.server = await asyncio.start_server(functools.partial(self._serve, pod), address, PORT)
                self._writes.submit(self._report, pod, path)

    def _list_targets(self) -> None:
        groups = [
            {
                "targets": [f"{pod.address}:{PORT}"],
                "labels": {"namespace": pod.namespace, "pod": pod.name, "revision": pod.revision},
            }
            for pod in self._pods.values()
        ]
        self._workspace.write("targets.new", json.dumps(groups)).rename(self._workspace.path / TARGETS)

    def _report(self, pod: _Pod, path: str) -> None:
        ready = [{"type": "Ready", "status": "True"}]
        status = {"phase": "Running", "podIP": pod.address, "podIPs": [{"ip": pod.address}], "conditions": ready}
        with contextlib.suppress(ApiError):
            self._api.create(f"{path}/binding", {"metadata": {"name": pod.name}, "target": {"name": NODE}})
            self._api.patch(f"{path}/status", {"status": status})

    def _report_unready(self, path: str) -> None:
        with contextlib.suppress(ApiError):
            self._api.patch(f"{path}/status", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})

    async def _stop(self, pod: _Pod, path: str, uid: str) -> None:
        if pod.server:
            pod.server.close()
        for connection in list(pod.connections):
            connection.transport.abort()
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": uid}}
        with contextlib.suppress(ApiError, RuntimeError):
            await self._loop.run_in_executor(self._writes, self._api.request, "DELETE", path, options)

    def _answer(self, pod: _Pod, lines: list[str]) -> tuple[int, str]:
        path = lines[0].split()[1]
        if path == "/metrics":
            counts = "".join(f'http_requests_total{{code="{code}"}} {n}\n' for code, n in pod.answers.items())
            return 200, f"{counts}queue_depth {self.queue_depths.get((pod.namespace, pod.image), 1)}\n"
        if path.startswith("/inforce-witness/"):
            return 404, ""
        if path == "/headers":
            return 200, json.dumps({"image": pod.image, "headers": [line.lower() for line in lines[1:]]})
        usual = 0.2 if pod.image.startswith("failing") else 0
        # Errors come evenly, or a test's verdict would hang on the luck of the draw.
        fails, pod.errors_owed = divmod(pod.errors_owed + self.error_rates.get((pod.namespace, pod.image), usual), 1)
        code = 500 if fails else 200
        pod.answers[code] += 1
        return code, pod.image

    async def _serve(self, pod: _Pod, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        pod.connections.add(writer)
        with (
            contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError),
            contextlib.closing(writer),
        ):
            while True:
                code, body = self._answer(pod, (await reader.readuntil(b"\r\n\r\n")).decode().splitlines())
                writer.write(f"HTTP/1.1 {code} -\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        pod.connections.discard(writer)
