"""Asks the binary for the help of each of its commands."""

import re
import subprocess
from pathlib import Path


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def help_pages(binary: Path, words: list[str]) -> dict[str, str]:
    text = output_of(binary, *words, "--help")
    pages = {" ".join(["inforce", *words]): text}
    # After `remote NODE` come the same commands again.
    if words[-1:] != ["remote"]:
        for name in re.findall(r"^  (\S+)", text.partition("\nCommands:\n")[2], re.MULTILINE):
            pages |= help_pages(binary, [*words, name])
    return pages
