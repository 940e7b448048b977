"""What every part of the lab needs: its cache, its errors, waiting, and running a program."""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

PROJECT = Path(__file__).resolve().parent.parent
Json = dict[str, Any]
T = TypeVar("T")


class LabError(Exception):
    """The lab could not do what was asked. The message is for the user."""


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def inforce_binary() -> Path:
    return Path(os.environ.get("INFORCE_BINARY") or PROJECT / "build/inforce")


def cache_root() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "inforce"
    return Path(os.environ.get("INFORCE_CACHE") or default).absolute()


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns the cache's folder `name`, which `fill` makes once. A fill that was cut short is done again."""
    folder = cache_root() / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / "complete").touch()
    return folder


def run(command: Sequence[str | Path], stdin: bytes = b"") -> str:
    try:
        done = subprocess.run(command, input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise LabError(f"{command[0]} is not installed; ./run installs what the lab needs") from error
    if done.returncode != 0:
        output = (done.stdout + done.stderr).decode(errors="replace")[-3000:]
        raise LabError(f"{Path(command[0]).name} exited with {done.returncode}:\n{output}")
    return done.stdout.decode()


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 60, every: float = 0.1) -> T:
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise LabError(f"waited {seconds:g} s for {what}")
        time.sleep(every)
    return result
