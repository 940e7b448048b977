"""A real kubelet, containerd, systemd and kernel, in an emulated QEMU guest that can reach only the API server."""

import contextlib
import fcntl
import json
import shutil
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lab.control_plane import ControlPlane, control_plane, feature_gates, kubeconfig
from lab.guest_image import IMAGE, guest_image
from lab.support import Json, LabError, cache_root, run, say
from lab.workspace import free_port

_ADDRESS = "10.0.2.15"
_API_SERVER = "10.0.2.100:6443"


@dataclass(frozen=True)
class NodeKind:
    name: str
    version: str
    cgroup_version: int
    driver: str


KINDS = {
    "v1": NodeKind("node-v1", "1.29.4", 1, "cgroupfs"),
    "v2": NodeKind("node-v2", "1.34.3", 2, "systemd"),
}


class Node:
    def __init__(self, kind: NodeKind, plane: ControlPlane) -> None:
        self.kind = kind
        self.name = kind.name
        self.plane = plane
        # With these, inforce on the node reads the node's own tree.
        self.tree_flags = f"--node {kind.name} --cgroup-root /sys/fs/cgroup --kubeconfig /lab/admin.kubeconfig"
        self._ssh_port = free_port()
        self._folder = plane.workspace.path
        self.ssh_config = plane.workspace.write(
            "ssh_config",
            f"Host {self.name}\nHostName 127.0.0.1\nPort {self._ssh_port}\nUser root\n"
            f"IdentityFile {self._folder}/id\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n"
            f"StrictHostKeyChecking accept-new\nUserKnownHostsFile {self._folder}/known_hosts\nLogLevel ERROR\n"
            "KexAlgorithms curve25519-sha256\nConnectTimeout 60\nServerAliveInterval 15\nServerAliveCountMax 8\n",
        )

    def ssh(self, command: str, stdin: bytes = b"") -> str:
        try:
            return run(self._ssh_command(command), stdin)
        except LabError as error:
            error.add_note(f"The console of {self.name}:\n{self.plane.workspace.log_of('qemu')}")
            raise

    def try_ssh(self, command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(self._ssh_command(command), stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def install(self, program: Path) -> None:
        """Puts `program` on the node's PATH."""
        self.ssh(f"install /dev/stdin /usr/local/bin/{program.name}", program.read_bytes())

    def reconfigure_kubelet(self, changes: Json) -> None:
        self.ssh("cat > /lab/kubelet.json", json.dumps(self._kubelet_config() | changes).encode())
        self.ssh("systemctl stop kubelet && rm -f /var/lib/kubelet/cpu_manager_state && systemctl start kubelet")
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.plane.workspace.wait_for(f"{self.name} to be Ready", self._is_ready, seconds=400, every=1)

    def let_pods_reach_the_api_server(self) -> None:
        """What kube-proxy would do for the Service `kubernetes`."""
        self.ssh(
            f"iptables -t nat -A PREROUTING -p tcp -d 10.96.0.1 --dport 443 -j DNAT --to {_API_SERVER} && "
            "iptables -t nat -A POSTROUTING -o eth0 -s 10.244.0.0/24 -j MASQUERADE"
        )

    def route(self, service: str, pod: str) -> None:
        """Leads the API server's calls of one address and port to another, which is a pod's on this node."""
        port = self.plane.proxy.routes[service] = free_port()
        tunnel: list[str | Path] = ["ssh", "-F", self.ssh_config, "-N", "-L", f"127.0.0.1:{port}:{pod}", self.name]
        self.plane.workspace.start(f"tunnel-{port}", tunnel)

        def is_open() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        self.plane.workspace.wait_for("the tunnel", is_open)

    def kubelet_get(self, path: str) -> bytes:
        return self.plane.api.request("GET", f"/api/v1/nodes/{self.name}/proxy/{path}")

    def _ssh_command(self, command: str) -> list[str | Path]:
        return ["ssh", "-F", self.ssh_config, self.name, command]

    def _kubelet_config(self) -> Json:
        return {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "cgroupDriver": self.kind.driver,
            "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
            "authentication": {"x509": {"clientCAFile": "/lab/ca.crt"}},
            "tlsCertFile": "/lab/serving.crt",
            "tlsPrivateKeyFile": "/lab/serving.key",
            "staticPodPath": "/etc/kubernetes/manifests",
            "featureGates": feature_gates(self.kind.version),
            "makeIPTablesUtilChains": False,
            "resolvConf": "",
        }

    def _containerd_config(self) -> str:
        cri = 'plugins."io.containerd.grpc.v1.cri"'
        text = f'version = 2\n[{cri}]\nsandbox_image = "{IMAGE}"\n[{cri}.cni]\nbin_dir = "/usr/lib/cni"\n'
        for runtime in ("runc", "crun"):
            text += (
                f'[{cri}.containerd.runtimes.{runtime}]\nruntime_type = "io.containerd.runc.v2"\n'
                f'[{cri}.containerd.runtimes.{runtime}.options]\nBinaryName = "{runtime}"\n'
                f"SystemdCgroup = {json.dumps(self.kind.driver == 'systemd')}\n"
            )
        return text

    def _make_second_disk(self, image: Path) -> Path:
        plane, files = self.plane, self._folder / "second-disk"
        files.mkdir()
        run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", self._folder / "id"])
        serving = plane.authority.server(f"IP:{_ADDRESS}")
        client = plane.authority.client(f"system:node:{self.name}", "system:nodes")
        copies = {
            "kubelet": plane.programs / "kubelet",
            "boot.sh": Path(__file__).parent / "guest/boot.sh",
            "busybox.tar": image / "busybox.tar",
            "id.pub": self._folder / "id.pub",
            "ca.crt": plane.authority.certificate,
            "serving.crt": serving.certificate,
            "serving.key": serving.key,
            "client.crt": client.certificate,
            "client.key": client.key,
        }
        for name, source in copies.items():
            shutil.copy(source, files / name)
        cluster = {
            "server": f"https://{_API_SERVER}",
            "certificate-authority": "ca.crt",
            "tls-server-name": "kubernetes",
        }
        network = {
            "type": "ptp",
            "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]},
        }
        documents = {
            "kubelet.json": self._kubelet_config(),
            "kubelet.kubeconfig": kubeconfig(cluster, {"client-certificate": "client.crt", "client-key": "client.key"}),
            "admin.kubeconfig": kubeconfig(cluster, {"token": plane.token}),
            "cni.json": {"cniVersion": "0.4.0", "name": "lab", "plugins": [network]},
        }
        for name, document in documents.items():
            (files / name).write_text(json.dumps(document))
        (files / "containerd.toml").write_text(self._containerd_config())
        disk = self._folder / "second.ext4"
        run(["/sbin/mke2fs", "-q", "-t", "ext4", "-d", files, disk, "256M"])
        shutil.rmtree(files)
        return disk

    def _boot(self) -> None:
        image, kubelet_port = guest_image(), free_port()
        self.plane.proxy.routes[f"{_ADDRESS}:10250"] = kubelet_port
        # With panic=-1 and -no-reboot, a kernel's panic ends QEMU, so that nothing waits for a dead guest.
        kernel_flags = (
            f"root=/dev/vda rw console=ttyS0 quiet mitigations=off net.ifnames=0 systemd.hostname={self.name} "
            f"systemd.unified_cgroup_hierarchy={self.kind.cgroup_version - 1} panic=-1"
        )
        network = (
            f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{self._ssh_port}-:22,"
            f"hostfwd=tcp:127.0.0.1:{kubelet_port}-:10250,"
            f"guestfwd=tcp:{_API_SERVER}-cmd:socat - TCP:127.0.0.1:{self.plane.port}"
        )
        say(f"Booting {self.name}: Kubernetes {self.kind.version}, cgroup v{self.kind.cgroup_version} (about a minute)")
        self.plane.workspace.start(
            "qemu",
            [
                "qemu-system-x86_64",
                *("-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio"),
                *("-accel", "tcg", "-smp", "3", "-m", "3072"),
                *("-kernel", image / "vmlinuz", "-initrd", image / "initrd.img", "-append", kernel_flags),
                *("-drive", f"file={image / 'root.ext4'},format=raw,if=virtio,snapshot=on"),
                *("-drive", f"file={self._make_second_disk(image)},format=raw,if=virtio"),
                *("-netdev", network, "-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"),
            ],
        )
        self.wait_until_ready()
        self.plane.workspace.wait_for("sshd", lambda: self.try_ssh("true").returncode == 0, seconds=400, every=1)

    def _is_ready(self) -> bool:
        node = self.plane.api.find(f"/api/v1/nodes/{self.name}") or {}
        conditions = {
            condition["type"]: condition["status"] for condition in node.get("status", {}).get("conditions", [])
        }
        if conditions.get("Ready") != "True":
            return False
        try:
            return b"container_spec_" in self.kubelet_get("metrics/cadvisor")
        except LabError:
            return False


@contextlib.contextmanager
def real_node(kind: NodeKind, api_server_flags: Json | None = None) -> Iterator[Node]:
    cache_root().mkdir(parents=True, exist_ok=True)
    with open(cache_root() / "guest.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise LabError("another lab node is running; only one runs at a time") from error
        with control_plane(kind.version, api_server_flags=api_server_flags) as plane:
            node = Node(kind, plane)
            node._boot()
            yield node
