"""One of inforce's daemons, run beside a control plane."""

import contextlib
import http.client
import itertools
from pathlib import Path
from typing import Self

from lab.control_plane import ControlPlane
from lab.support import inforce_binary
from lab.workspace import free_port

_numbers = itertools.count()


class Daemon:
    def __init__(self, plane: ControlPlane, *arguments: str | Path, kubeconfig: Path | None = None) -> None:
        self.plane = plane
        self.name = f"inforce-{next(_numbers)}"
        self.metrics_port = free_port()
        self.pid = 0
        self.command: list[str | Path] = [inforce_binary(), "--kubeconfig", kubeconfig or plane.kubeconfig]
        self.command += ["--metrics-listen", f"127.0.0.1:{self.metrics_port}", *arguments]

    def start(self) -> Self:
        self.pid = self.plane.workspace.start(self.name, self.command)
        self.plane.workspace.wait_for(f"{self.name} to be ready", lambda: self.page("/readyz") == "ok\n", every=0.02)
        return self

    def kill(self) -> None:
        self.plane.workspace.kill(self.name)

    def terminate(self) -> int:
        return self.plane.workspace.terminate(self.name)

    def log(self) -> str:
        return (self.plane.workspace.path / f"{self.name}.log").read_text()

    def page(self, path: str) -> str:
        with (
            contextlib.suppress(OSError),
            contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.metrics_port)) as connection,
        ):
            connection.request("GET", path)
            return connection.getresponse().read().decode()
        return ""

    def metric(self, start: str) -> float:
        """The sum of the samples whose line starts so."""
        return sum(float(line.split()[-1]) for line in self.page("/metrics").splitlines() if line.startswith(start))
