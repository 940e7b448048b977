"""The lab itself: where its programs come from, and that it cleans up."""

import contextlib
import functools
import hashlib
import os
import signal
import subprocess
import sys
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from lab import programs
from lab.control_plane import control_plane
from lab.support import PROJECT, LabError, wait_for


@pytest.fixture
def releases(plane, tmp_path, monkeypatch):
    """A loopback copy of the makers' release sites, laid out as they are, and a machine with no conda."""
    arch = {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]
    kubernetes, etcd = tmp_path / f"site/v1.34.3/bin/linux/{arch}", tmp_path / "site" / programs.ETCD_RELEASE
    kubernetes.mkdir(parents=True)
    etcd.mkdir()
    for name in programs.KUBERNETES_PROGRAMS:
        (kubernetes / name).symlink_to(plane.programs / name)
        (kubernetes / f"{name}.sha256").write_text(hashlib.sha256((kubernetes / name).read_bytes()).hexdigest())
    archive = etcd / f"etcd-{programs.ETCD_RELEASE}-linux-{arch}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
        tar.add(plane.programs / "etcd", archive.name.replace(".tar.gz", "/etcd"))
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    (etcd / "SHA256SUMS").write_text(f"{'0' * 64}  etcd-darwin.zip\n{digest}  {archive.name}\n")

    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for variable in ("INFORCE_KUBE_RELEASES", "INFORCE_ETCD_RELEASES"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("INFORCE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("INFORCE_KUBE_BIN", raising=False)
        monkeypatch.setattr("shutil.which", lambda name: None)
        yield kubernetes
        server.shutdown()


def test_without_conda_the_programs_come_from_their_makers(releases, tmp_path, capsys):
    with control_plane("1.34.3") as plane:
        assert plane.programs.is_relative_to(tmp_path)
        assert plane.api.get("/version")["gitVersion"] == "v1.34.3"
    assert "Will download" in capsys.readouterr().err
    programs.kubernetes("1.34.3")
    assert capsys.readouterr().err == ""


def test_a_download_with_the_wrong_checksum_is_refused(releases, tmp_path):
    (releases / "kube-apiserver.sha256").write_text("0" * 64)
    with pytest.raises(LabError, match="SHA-256"):
        programs.kubernetes("1.34.3")
    assert not list((tmp_path / "cache").rglob("kube-apiserver"))


def test_a_named_folder_comes_first_and_must_hold_the_right_version(plane, monkeypatch):
    monkeypatch.setenv("INFORCE_KUBE_BIN", str(plane.programs))
    assert programs.kubernetes("1.34.3") == plane.programs
    with pytest.raises(LabError, match=r"holds v1\.34\.3"):
        programs.kubernetes("1.22.4")


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@pytest.mark.parametrize("way_out", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_the_lab_leaves_nothing_behind(way_out):
    with subprocess.Popen(
        [sys.executable, "-m", "lab", "1.29.4"], cwd=PROJECT, stdout=subprocess.PIPE, text=True
    ) as lab:
        folder = Path(lab.stdout.readline().strip().partition("=")[2]).parent
        children = Path(f"/proc/{lab.pid}/task/{lab.pid}/children").read_text().split()
        was_there = (folder / "kubeconfig").exists()
        lab.send_signal(way_out)
        lab.wait(30)
    assert was_there and len(children) == 4
    wait_for("the lab to be gone", lambda: not folder.exists() and not any(map(is_running, children)), seconds=20)
