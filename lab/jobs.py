"""A stand-in for the kubelet that runs the pods of Jobs, each as the built binary under its own ServiceAccount."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Iterator

from lab.api import ApiError
from lab.control_plane import ControlPlane, kubeconfig
from lab.support import Json, inforce_binary
from lab.watch import watching

LONGEST_RUN = 120


@contextlib.contextmanager
def running_jobs(plane: ControlPlane, namespace: str) -> Iterator[list[str]]:
    """Gives what they print."""
    outputs: list[str] = []
    processes: list[subprocess.Popen[str]] = []
    home = f"/api/v1/namespaces/{namespace}"

    def run(pod: Json) -> None:
        name = pod["metadata"]["name"]
        token = plane.api.create(f"{home}/serviceaccounts/{pod['spec']['serviceAccountName']}/token", {"spec": {}})
        config = kubeconfig(plane.cluster, {"token": token["status"]["token"]})
        path = plane.workspace.write(f"{name}.kubeconfig", json.dumps(config))
        command = [inforce_binary(), "--kubeconfig", path, *pod["spec"]["containers"][0]["args"]]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        processes.append(process)
        outputs.append(process.communicate(timeout=LONGEST_RUN)[0])
        with contextlib.suppress(ApiError, OSError):
            phase = "Failed" if process.returncode else "Succeeded"
            container = {key: pod["spec"]["containers"][0][key] for key in ("name", "image")} | {"imageID": ""}
            container |= {"ready": False, "restartCount": 0, "state": {"terminated": {"exitCode": process.returncode}}}
            plane.api.patch(
                f"{home}/pods/{name}/status", {"status": {"phase": phase, "containerStatuses": [container]}}
            )

    def on_event(kind: str, pod: Json) -> None:
        if kind == "ADDED" and pod["spec"]["restartPolicy"] == "Never":
            threading.Thread(target=run, args=(pod,), daemon=True).start()

    with watching(plane.api, f"{home}/pods", on_event):
        try:
            yield outputs
        finally:
            for process in processes:
                process.kill()
