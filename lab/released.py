"""The released inforce, built from the project's history, and the files that it has stored."""

import shutil
import subprocess
from pathlib import Path

from lab.support import PROJECT, cached, run, say

COMMIT = "f4c5404"
SAVED = PROJECT / "lab/recordings" / f"stored-by-{COMMIT}"


def released_binary() -> Path:
    def build(folder: Path) -> None:
        say(f"Building the released commit {COMMIT}, once (about nine minutes on two cores)")
        source = folder / "source"
        source.mkdir(parents=True)
        run(["tar", "-x", "-C", source], subprocess.check_output(["git", "-C", PROJECT, "archive", COMMIT]))
        run([source / "run", "build"])
        shutil.move(source / "build/inforce", folder)
        shutil.rmtree(source)

    return cached(f"released-{COMMIT}", build) / "inforce"
