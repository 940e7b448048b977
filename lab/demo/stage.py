"""Shows commands and their output as a terminal would."""

import shlex
import subprocess

from lab.control_plane import ControlPlane
from lab.support import LabError, inforce_binary


def tell(text: str) -> None:
    print(f"\n# {text}", flush=True)


def kubectl(plane: ControlPlane, *arguments: str) -> None:
    print(f"$ kubectl {shlex.join(arguments)}\n{plane.kubectl(*arguments).rstrip()}", flush=True)


def expect_exit(actual: int, expected: int) -> None:
    print(f"(exit {actual})", flush=True)
    if actual != expected:
        raise LabError(f"inforce should have exited with {expected}")


def inforce(plane: ControlPlane, arguments: list[str], expected_exit: int) -> None:
    print(f"$ inforce {shlex.join(arguments)}", flush=True)
    environment = {"KUBECONFIG": str(plane.kubeconfig)}
    done = subprocess.run(
        [inforce_binary(), *arguments], env=environment, cwd=plane.workspace.path, stderr=subprocess.STDOUT
    )
    expect_exit(done.returncode, expected_exit)
