#!/usr/bin/python3
"""Fails for an include that points down the list of layers in docs/architecture.md, or from one area to another."""

import re
import sys
from pathlib import Path

LAYERS = ["base", "kube/api", "kube/config", "kube/client", "kube/runtime", "node", "check", "areas", "main"]


def library_of(path: str) -> str:
    """For a path below src/, such as kube/client or areas/gc."""
    folders = path.split("/")
    return "/".join(folders[: 2 if folders[0] in ("kube", "areas") else 1])


def rank_of(library: str) -> int:
    layer = "areas" if library.startswith("areas/") else library
    return LAYERS.index(layer) if layer in LAYERS else len(LAYERS)


def faults_in(path: Path) -> list[str]:
    own = library_of(str(path.relative_to("src")))
    return [
        f"{path}:{number}: {own} may not include from {other}"
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for other in map(library_of, re.findall(r'^#include "(.+)"', line))
        if other != own and rank_of(other) >= rank_of(own)
    ]


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults_in(Path(name))) or 0)
