#!/usr/bin/python3
"""Fails for an include that points down the list of layers in docs/architecture.md, or from one area to another."""

import re
import sys
from pathlib import Path

LAYERS = ["base", "api", "client", "runtime", "host", "report", "limits admission rollout gc", "check", "daemon", "cli"]
RANKS = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders.split()}


def faults_in(path: Path) -> list[str]:
    own = path.parent.name
    return [
        f"{path}:{number}: {own} may not include from {other}"
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for other in re.findall(r'^#include "([^/]+)/', line)
        if other != own and RANKS.get(other, len(LAYERS)) >= RANKS[own]
    ]


sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults_in(Path(name))) or 0)
