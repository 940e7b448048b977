"""A scratch folder and the processes that work in it, all gone when the lab ends, however it ends."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from lab.support import LabError, wait_for

T = TypeVar("T")

# etcd syncs every write, which costs nothing on tmpfs.
_PARENT = Path("/dev/shm" if os.access("/dev/shm", os.W_OK) else tempfile.gettempdir())
_ports_given: set[int] = set()


def exit_on_signals() -> None:
    """Makes these signals unwind the stack, even where a shell has started us in the background, ignoring SIGINT."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


def run_to_the_end(main: Callable[[], None]) -> None:
    """Runs a lab program, which cleans up and ends without a traceback on a signal or a LabError."""
    exit_on_signals()
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except LabError as error:
        sys.exit(f"error: {error}")


def free_port() -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port: int = listener.getsockname()[1]
        if port not in _ports_given:
            _ports_given.add(port)
            return port


class Workspace:
    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="inforce-lab-", dir=_PARENT))
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._janitor = subprocess.Popen(
            [sys.executable, "-c", _JANITOR, self.path], stdin=subprocess.PIPE, start_new_session=True
        )

    def write(self, name: str, content: str) -> Path:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return path

    def start(self, name: str, command: Sequence[str | Path]) -> int:
        """Starts a server that the kernel kills if we die first. Call it on the main thread, which outlives all."""
        without_proxies = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        with open(self.path / f"{name}.log", "ab") as log:
            self._processes[name] = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "--", *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=without_proxies,
                start_new_session=True,
            )
        return self._processes[name].pid

    def pid_of(self, name: str) -> int:
        return self._processes[name].pid

    def log_of(self, name: str) -> str:
        """Its end, long enough for a kernel's panic."""
        return (self.path / f"{name}.log").read_text(errors="replace")[-8000:]

    def terminate(self, name: str) -> int:
        self._processes[name].terminate()
        code = self._processes[name].wait(30)
        del self._processes[name]
        return code

    def kill(self, name: str) -> None:
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def wait_for(self, what: str, probe: Callable[[], T | None], seconds: float = 60, every: float = 0.1) -> T:
        """Waits, but gives up with the log as soon as one of the servers dies."""

        def probe_while_alive() -> T | None:
            for name, process in self._processes.items():
                if process.poll() is not None:
                    raise LabError(f"{name} exited with {process.returncode}:\n{self.log_of(name)}")
            return probe()

        return wait_for(what, probe_while_alive, seconds, every)

    def close(self) -> None:
        for name in reversed(list(self._processes)):
            self.kill(name)
        self._janitor.communicate()


# Waits for its input to close, which happens on SIGKILL too, and then removes the folder.
_JANITOR = """
import os, shutil, sys, time
sys.stdin.read()
for attempt in range(50):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    if not os.path.exists(sys.argv[1]):
        break
    time.sleep(0.1)
"""
