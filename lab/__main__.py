"""./run lab: starts a control plane or a node, and keeps it until Ctrl-C."""

import argparse
import signal

from lab.control_plane import CONTROLLERS, VERSIONS, ControlPlane, control_plane
from lab.node import KINDS, real_node
from lab.workspace import run_to_the_end


def hold(plane: ControlPlane, *more: str) -> None:
    lines = [f"export KUBECONFIG={plane.kubeconfig}", f"export PATH={plane.programs}:$PATH", *more]
    print(*lines, "# Ready. Ctrl-C ends it and removes everything.", sep="\n", flush=True)
    signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run lab", description=__doc__)
    parser.add_argument("what", choices=[*VERSIONS, *KINDS], help="a control plane's version, or a node's cgroups")
    what = parser.parse_args().what
    if what in VERSIONS:
        with control_plane(what, CONTROLLERS) as plane:
            hold(plane)
    else:
        with real_node(KINDS[what]) as node:
            hold(node.plane, f"# ssh -F {node.ssh_config} {node.name}")


run_to_the_end(main)
