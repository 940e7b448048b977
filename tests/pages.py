"""Runs the commands of a page of the manual, and holds what they print against what the page shows.

In a `console` block, a line that starts with `$` is a command, and `# exits N` gives its exit code. The lines after it
are its standard output, in which `...` stands for any lines. If none follow, the output is not compared.
"""

import contextlib
import re

from blackbox import Background, execute

from lab import programs
from lab.support import PROJECT, inforce_binary

# Times, ports, durations, UIDs, hashes, a canary's name, the runner's size, and an object's age beside its rule's.
VOLATILE = re.compile(
    r"\d{4}-?\d\d-?\d\dT[\d:.]+Z(-\w{6})?|(?<=0\.1:)\d+|[\d.]+ s\b|[0-9a-f-]{12,}|\d+ bytes|as old as|\d+s older than"
    r"|web-\w{14}-\w{5}"
)


def commands_of(page):
    for block in re.findall(r"^```console\n(.*?)^```", (PROJECT / page).read_text(), re.MULTILINE | re.DOTALL):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def steady(text):
    """Where a line breaks depends on the length of what varies."""
    return VOLATILE.sub("*", " ".join(text.split()))


def follow(page, plane, folder, **stand_ins):
    """Each stand-in is a pair: a text in the page's commands, and what takes its place in the lab."""
    for name in ("examples", "deploy"):
        (folder / name).symlink_to(PROJECT / name)
    (folder / "bin").mkdir()
    (folder / "bin/inforce").symlink_to(inforce_binary())
    path = f"{folder}/bin:{plane.programs}:{programs.helm().parent}:/usr/bin:/bin"
    environment = {"PATH": path, "KUBECONFIG": plane.kubeconfig, "HOME": folder}
    commands = list(commands_of(page))
    assert commands
    with contextlib.ExitStack() as background:
        for command, shown in commands:
            for text, stand_in in stand_ins.values():
                command = command.replace(text, str(stand_in))
            assert "/sys/" not in command and (
                "inforce gc" not in command or "--confirm" not in command or "--root" in command
            )
            if command.endswith("&"):
                daemon = background.enter_context(Background(["sh", "-c", f"exec {command[:-1]}"], environment, folder))
                daemon.wait_until_it_says("registered the webhook")
                continue
            outcome = execute(["sh", "-c", command], environment, cwd=folder)
            print(f"$ {command}\n{outcome.stdout}")
            assert outcome.code == int((re.findall(r"# exits (\d)", command) or [0])[0]), outcome
            pattern = ".*".join(re.escape(steady(part)) for part in re.split(r"(?m)^\.\.\.$", shown))
            assert not shown or re.fullmatch(pattern, steady(outcome.stdout)), f"{command}\n{outcome.stdout}"
