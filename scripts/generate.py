"""Writes the docs and the chart's roles that follow from the areas: generate.py BINARY [--check]."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from help_pages import help_pages, output_of

PROJECT = Path(__file__).resolve().parent.parent
CHART_PARTS = {"agent": "agent", "controller": "controller", "uninstall": "rollout uninstall"}
CHART_PARTS["monitor"] = "monitor -A --evidence agent"
CHART_PARTS["retention-controller"] = "controller --controllers retention --resource pods"
READING_VERBS = {"get", "list", "watch"}
# Some commands' rights depend on a flag. The table shows them for the first of these that the command is content with.
SAMPLE_FLAGS = ["", "-n inforce", "--audit pods", "--resource pods", "--policy examples/inforce-gc.yaml"]
SAMPLE_FLAGS += ["--in-cluster"]
# Nearly every command has these, so the reference gives them once.
CLUSTER_FLAGS = re.compile(r"\nCluster, as with kubectl:\n(?:  .*\n)+")
EXIT_CODES = re.compile(r"\nExit codes:.*", re.DOTALL)


def roles_of(binary: Path, arguments: str) -> list[dict[str, Any]] | None:
    command = [str(binary), "rbac", *arguments.split(), "-o", "json"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=PROJECT)
    return list(json.loads(done.stdout)["items"]) if done.returncode == 0 else None


def with_table(page: str, rows: list[list[str]]) -> str:
    """The page, with these rows in its first table."""
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return re.sub(r"(?<=---\|\n)(\|.*\n)+", lambda _: body, (PROJECT / page).read_text(), count=1)


def checks_page(binary: Path) -> str:
    checks = json.loads(output_of(binary, "explain", "-o", "json"))["checks"]
    rows = [[f"`{one['check']}`", one["summary"], one["basis"], one["blindSpot"]] for one in checks]
    return with_table("docs/checks.md", rows)


def rights_row(binary: Path, command: str) -> list[str] | None:
    for flags in SAMPLE_FLAGS:
        if roles := roles_of(binary, f"{command} {flags}"):
            rules = [rule for role in roles for rule in role["rules"]]
            pairs = {
                ((rule.get("resources") or rule["nonResourceURLs"])[0], v) for rule in rules for v in rule["verbs"]
            }
            read = sorted({name for name, verb in pairs if verb in READING_VERBS})
            written = [
                f"**{verb}** {', '.join(sorted(name for name, own in pairs if own == verb))}"
                for verb in sorted({verb for _, verb in pairs} - READING_VERBS)
            ]
            return [f"`{command} {flags}`".replace(" `", "`"), ", ".join(read), "; ".join(written) or "nothing"]
    return None


def rights_page(binary: Path) -> str:
    commands = [name.removeprefix("inforce ") for name in help_pages(binary, [])]
    return with_table("docs/rights.md", [row for command in commands if (row := rights_row(binary, command))])


def commands_page(binary: Path) -> str:
    pages = help_pages(binary, [])
    shared = CLUSTER_FLAGS.findall(pages["inforce check"])[0].strip()
    text = "# Commands\n\nThis is what `--help` prints for each command. Every command also takes these flags:\n\n"
    text += f"```\n{shared}\n```\n"
    for command, help_text in pages.items():
        own = CLUSTER_FLAGS.sub("", help_text if command == "inforce" else EXIT_CODES.sub("", help_text))
        text += f"\n## {command}\n\n```\n{re.sub(r' +$', '', own.strip(), flags=re.MULTILINE)}\n```\n"
    return text


def chart_rights(binary: Path, command: str) -> str:
    text = f"# Written by ./run generate, from `inforce rbac {command}`.\n"
    for role in roles_of(binary, f"{command} -n inforce") or []:
        text += "cluster:\n" if role["kind"] == "ClusterRole" else "namespace:\n"
        for rule in role["rules"]:
            if "--resource" in command and "delete" in rule["verbs"]:
                rule["verbs"].remove("delete")  # the chart's values say what may be deleted
        text += "".join(f"  - {json.dumps(rule)}\n" for rule in role["rules"])
    return text


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    files = {"docs/checks.md": checks_page(binary), "docs/rights.md": rights_page(binary)}
    files["docs/commands.md"] = commands_page(binary)
    for part, command in CHART_PARTS.items():
        files[f"deploy/helm/inforce/files/{part}-rights.yaml"] = chart_rights(binary, command)
    stale = [name for name, text in files.items() if (PROJECT / name).read_text() != text]
    if stale and "--check" in sys.argv:
        sys.exit(f"out of date: {', '.join(stale)}; run ./run generate")
    for name in stale:
        (PROJECT / name).write_text(files[name])


main()
