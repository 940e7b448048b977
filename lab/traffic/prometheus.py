"""A real Prometheus, which scrapes each pod every second. Debian's build can't ask Kubernetes, so it reads a list."""

import contextlib
import http.client
import json

from lab import programs
from lab.control_plane import ControlPlane
from lab.traffic.pods import TARGETS


class Prometheus:
    def __init__(self, plane: ControlPlane, port: int = 9090) -> None:
        self.plane, self.port, self.url = plane, port, f"http://127.0.0.1:{port}"
        job = {"job_name": "pods", "file_sd_configs": [{"files": [str(plane.workspace.path / TARGETS)]}]}
        self._config = plane.workspace.write(
            "prometheus.yml", json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]})
        )
        self.start()

    def start(self) -> None:
        flags = [f"--config.file={self._config}", f"--storage.tsdb.path={self.plane.workspace.path / 'tsdb'}"]
        self.plane.workspace.start(
            "prometheus", [programs.prometheus(), *flags, f"--web.listen-address=127.0.0.1:{self.port}"]
        )
        self.plane.workspace.wait_for("Prometheus", lambda: self.ask("GET", "/-/ready")[1] == 200)

    def stop(self) -> None:
        self.plane.workspace.terminate("prometheus")

    def ask(self, method: str, path: str, form: bytes | None = None) -> tuple[bytes, int]:
        with (
            contextlib.suppress(OSError),
            contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection,
        ):
            connection.request(method, path, form, {"Content-Type": "application/x-www-form-urlencoded"})
            reply = connection.getresponse()
            return reply.read(), reply.status
        return b"", 503
