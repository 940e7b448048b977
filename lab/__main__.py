"""./run lab: starts a control plane or a node, and keeps it until Ctrl-C."""

import argparse
import os
import signal
from pathlib import Path

from lab import programs
from lab.control_plane import CONTROLLERS, VERSIONS, ControlPlane, control_plane
from lab.node import KINDS, real_node
from lab.playground import playground, routed_playground
from lab.workspace import run_to_the_end


def hold(plane: ControlPlane, *more: str) -> None:
    lines = [
        f"export KUBECONFIG={plane.kubeconfig}",
        f"export PATH={plane.programs}:{programs.helm().parent}:$PATH",
        *more,
    ]
    print(*lines, "# Ready. Ctrl-C ends it and removes everything.", sep="\n", flush=True)
    signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run lab", description=__doc__)
    meanings = (
        "the cluster of the manual's guides, or of that on traffic; a control plane's version, or a node's cgroups"
    )
    parser.add_argument("what", choices=["guides", "traffic", *VERSIONS, *KINDS], help=meanings)
    what = parser.parse_args().what
    if what == "guides":
        with playground() as plane:
            hold(plane)
    elif what == "traffic":
        with routed_playground() as plane:
            is_root = Path("/proc/self/uid_map").read_text().split()[2] != "1"
            user = "" if is_root else " --user --preserve-credentials"
            hold(plane, f"nsenter --target {os.getpid()} --net{user}    # a shell in its network")
    elif what in VERSIONS:
        with control_plane(what, CONTROLLERS) as plane:
            hold(plane)
    else:
        with real_node(KINDS[what]) as node:
            hold(node.plane, f"# ssh -F {node.ssh_config} {node.name}")


run_to_the_end(main)
