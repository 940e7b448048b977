"""What the real nodes showed, kept for the fast tests, the demo and the benchmarks. `./run record` makes it."""

import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path

from lab.support import Json

FOLDER = Path(__file__).parent / "recordings"


@dataclass
class Recording:
    node: str
    pods: list[Json]  # as the API server gave them
    metrics: str  # the kubelet's /metrics/cadvisor, whole
    configz: str
    tree: dict[str, str]  # the cgroup files that hold limits, by path

    @staticmethod
    def load(name: str) -> "Recording":
        return Recording(**json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes())))

    def save(self, name: str) -> None:
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(vars(self)).encode(), mtime=0))

    def pod(self, name: str) -> Json:
        return next(pod for pod in self.pods if pod["metadata"]["name"] == name)

    def write_tree(self, root: Path) -> Path:
        for path, content in self.tree.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(content)
        return root

    def rename(self, old: str, new: str) -> None:
        """Renames a UID or a container id in the evidence, in both drivers' spellings."""
        for before, after in ((old, new), (old.replace("-", "_"), new.replace("-", "_"))):
            self.metrics = self.metrics.replace(before, after)
            self.tree = {path.replace(before, after): content for path, content in self.tree.items()}

    def keep_only(self, name: str) -> None:
        """Drops the other pods' cgroups, which would be orphans. For the cgroupfs driver."""
        own = f"/pod{self.pod(name)['metadata']['uid']}"
        self.metrics = "".join(line for line in self.metrics.splitlines(True) if own in line or "/pod" not in line)
        self.tree = {path: text for path, text in self.tree.items() if own in path or "/pod" not in path}

    def follow_lifted_limits(self, root: Path) -> None:
        """Makes the metrics show as 0 each limit that is lifted in a copy of this cgroup v1 tree."""
        metrics = {
            "memory.limit_in_bytes": "memory_limit_bytes",
            "memory.memsw.limit_in_bytes": "memory_swap_limit_bytes",
            "cpu.cfs_quota_us": "cpu_quota",
        }
        for path in self.tree:
            cgroup, _, file = path.partition("/")[2].rpartition("/")
            if file in metrics and (root / path).read_text() == "-1\n":
                sample = rf'(container_spec_{metrics[file]}{{.*id="/{re.escape(cgroup)}".*}}) \S+'
                self.metrics = re.sub(sample, r"\1 0", self.metrics)
