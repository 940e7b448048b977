"""The disk, kernel and container image that the lab's nodes boot from."""

import hashlib
import io
import json
import tarfile
from pathlib import Path

from lab.support import Json, cached, run, say

IMAGE = "lab.invalid/busybox:1"

_PACKAGES = (
    "systemd,systemd-sysv,dbus,udev,linux-image-cloud-amd64,containerd,runc,crun,containernetworking-plugins,"
    "iproute2,iptables,busybox-static,openssh-server,procps,kmod,sudo"
)
_RECIPE = Path(__file__).parent / "guest/make-disk.sh"


def guest_image() -> Path:
    """Returns a folder with root.ext4, vmlinuz, initrd.img and busybox.tar."""

    def build(folder: Path) -> None:
        say(f"Will build the nodes' Debian 12 disk with mmdebstrap (1.2 GB, about two minutes) in {folder}")
        folder.mkdir()
        packed = folder / "root.tar"
        run(["mmdebstrap", "--variant=minbase", "--arch=amd64", f"--include={_PACKAGES}", "bookworm", packed])
        run(["fakeroot", "bash", _RECIPE, folder])
        _write_container_image((folder / "busybox").read_bytes(), folder / "busybox.tar")

    recipe = hashlib.sha256(_PACKAGES.encode() + _RECIPE.read_bytes()).hexdigest()[:12]
    return cached(f"guest-{recipe}", build)


def _tar(files: dict[str, bytes], links: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
        for name, target in links.items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            tar.addfile(entry)
    return packed.getvalue()


def _write_container_image(busybox: bytes, target: Path) -> None:
    """There is no registry, so one image, in `docker save` format, serves as both sandbox and workload."""
    layer = _tar({"bin/busybox": busybox}, {f"bin/{name}": "busybox" for name in ("sh", "sleep", "true")})
    config: Json = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], "Cmd": ["sh", "-c", "trap exit TERM; sleep 1000000 & wait"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]
    files = {"manifest.json": json.dumps(manifest).encode(), "config.json": json.dumps(config).encode()}
    target.write_bytes(_tar(files | {"layer.tar": layer}, {}))
