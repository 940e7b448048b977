"""Runs the binary as a user would, in an environment that holds nothing of the developer's."""

import json
import os
import subprocess
from dataclasses import dataclass

from lab.support import inforce_binary


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def report(self):
        assert self.stdout.startswith("{"), self
        return json.loads(self.stdout)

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
    return {"PATH": os.environ["PATH"], "HOME": "/nonexistent"} | {name: str(value) for name, value in more.items()}


def execute(command, env=None, stdin="", cwd=None):
    environment = clean_environment(**(env or {}))
    done = subprocess.run(command, env=environment, input=stdin, cwd=cwd, capture_output=True, text=True, timeout=200)
    return Outcome(done.returncode, done.stdout, done.stderr)


def inforce(*arguments, **options):
    return execute([inforce_binary(), *arguments], **options)


def check(*arguments, kubeconfig=None, **options):
    flags = ["--kubeconfig", kubeconfig] if kubeconfig else []
    return inforce("limits", "check", "-o", "json", *flags, *arguments, **options)
