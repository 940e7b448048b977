"""What the real nodes showed, kept for the fast tests, the demo and the benchmarks. `./run record` makes it."""

import gzip
import json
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
