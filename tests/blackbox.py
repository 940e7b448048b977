"""Runs the binary as a user would, in an environment that holds nothing of the developer's."""

import functools
import json
import os
import subprocess
import threading
from dataclasses import dataclass

import jsonschema

from lab.support import PROJECT, inforce_binary, wait_for

# Every report that any test reads is held to it.
REPORT_SCHEMA = jsonschema.Draft7Validator(json.loads((PROJECT / "docs/report.schema.json").read_text()))


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @functools.cached_property
    def report(self):
        assert self.stdout.startswith("{"), self
        report = json.loads(self.stdout)
        if report.get("schema") == "inforce.report/v1":
            REPORT_SCHEMA.validate(report | {"findings": report["findings"][:200]})
        return report

    def findings(self, verdict=None):
        return [finding for finding in self.report["findings"] if verdict in (None, finding["verdict"])]

    def drift(self):
        """As (pod, container or None, check, actual)."""
        return {
            (f["object"]["name"], f["object"].get("container"), f["check"].removeprefix("limits/"), f.get("actual"))
            for f in self.findings("drift")
        }

    def assert_in_force(self, at_least=1):
        assert (self.code, self.findings()) == (0, []), self
        assert self.report["summary"]["inForce"] >= at_least

    def assert_error(self, *texts):
        assert (self.code, self.stdout) == (2, ""), self
        assert self.stderr.startswith("error: ") and self.stderr.count("\n") == 1, self.stderr
        for text in texts:
            assert text in self.stderr


INCIDENT_DRIFT = {
    ("web", None, "memory-limit", 134217728),
    ("web", None, "cpu-limit", 500),
    ("web", "nginx", "memory-limit", 134217728),
    ("web", "nginx", "memory-swap", 134217728),
    ("web", "nginx", "cpu-limit", 500),
}


def clean_environment(**more):
    kept = {name: value for name, value in os.environ.items() if name == "PATH" or name.endswith("SAN_OPTIONS")}
    return kept | {"HOME": "/nonexistent"} | {name: str(value) for name, value in more.items()}


def execute(command, env=None, stdin="", cwd=None):
    environment = clean_environment(**(env or {}))
    done = subprocess.run(command, env=environment, input=stdin, cwd=cwd, capture_output=True, text=True, timeout=200)
    return Outcome(done.returncode, done.stdout, done.stderr)


class Background:
    """A program that runs while the test goes on. It is killed when the `with` block ends."""

    def __init__(self, command, env=None, cwd=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=clean_environment(**(env or {})), cwd=cwd, text=True, **pipes)
        self.stdout, self.stderr = [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=(pipe,), daemon=True)
            for lines, pipe in ((self.stdout, self.process.stdout), (self.stderr, self.process.stderr))
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.finish()
        print(*self.stdout[-50:], *self.stderr[-50:], sep="")

    def wait_until_it_says(self, text, times=1, seconds=60):
        wait_for(repr(text), lambda: "".join(self.stdout + self.stderr).count(text) >= times, seconds, every=0.01)

    def finish(self):
        self.process.wait(200)
        for reader in self._readers:
            reader.join()
        return Outcome(self.process.returncode, "".join(self.stdout), "".join(self.stderr))


def inforce(*arguments, **options):
    return execute([inforce_binary(), *arguments], **options)


def check(*arguments, kubeconfig=None, **options):
    flags = ["--kubeconfig", kubeconfig] if kubeconfig else []
    return inforce("limits", "check", "-o", "json", *flags, *arguments, **options)
