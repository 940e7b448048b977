"""Makes a tarball, a .deb, a krew manifest and the Helm chart from a build. Usage: package.py BUILD OUT"""

import gzip
import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from help_pages import help_pages, output_of

PROJECT = Path(__file__).resolve().parent.parent
SUMMARY = "Check that what is declared is really in force"
DETAILS = "It checks pods' limits, admission rules, canary releases and retention, with evidence."


def man_page(binary: Path, version: str) -> str:
    lines = [f'.TH INFORCE 1 "" "inforce {version}"', ".SH NAME", f"inforce \\- {SUMMARY.lower()}"]
    lines += [".SH DESCRIPTION", DETAILS, "It also runs as", ".BR kubectl\\ inforce .", ".SH COMMANDS"]
    for command, text in help_pages(binary, []).items():
        plain = text.strip().replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")
        lines += [f".SS {command}", ".nf", *(f"\\&{line}" for line in plain.splitlines()), ".fi"]
    return "\n".join([*lines, ".SH SEE ALSO", "The manual in share/doc/inforce.", ""])


def archive(target: Path, folder: Path, *names: str) -> None:
    output_of("tar", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-czf", target, "-C", folder, *names)


def write_deb(root: Path, target: Path, version: str, architecture: str) -> None:
    control = {
        "Package": "inforce",
        "Version": version,
        "Architecture": architecture,
        "Maintainer": os.environ.get("INFORCE_MAINTAINER", "The inforce project"),
        "Section": "admin",
        "Priority": "optional",
        "Suggests": "openssh-client",
        "Description": f"{SUMMARY}\n {DETAILS}",
    }
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text("".join(f"{key}: {value}\n" for key, value in control.items()))
    output_of("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, target)


def sha256_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def krew_manifest(tarball: Path, version: str, architecture: str) -> str:
    site = os.environ.get("INFORCE_RELEASE_URL", tarball.parent.as_uri()).rstrip("/")
    in_go = {"armhf": "arm", "armel": "arm", "i386": "386", "ppc64el": "ppc64le"}
    platform = {
        "selector": {"matchLabels": {"os": "linux", "arch": in_go.get(architecture, architecture)}},
        "uri": f"{site}/{tarball.name}",
        "sha256": sha256_of(tarball),
        "files": [{"from": "bin/inforce", "to": "."}, {"from": "share/doc/inforce/LICENSE", "to": "."}],
        "bin": "inforce",
    }
    spec = {"version": f"v{version}", "shortDescription": SUMMARY, "description": DETAILS, "platforms": [platform]}
    plugin = {"apiVersion": "krew.googlecontainertools.github.com/v1alpha2", "kind": "Plugin"}
    return json.dumps(plugin | {"metadata": {"name": "inforce"}, "spec": spec}, indent=2) + "\n"


def main(build: Path, out: Path) -> None:
    os.umask(0o022)
    version = output_of(build / "inforce", "--version").split()[1]
    architecture = output_of("dpkg", "--print-architecture").strip()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / "root"
        output_of("cmake", "--install", build, "--prefix", root / "usr")
        (root / "usr/share/man/man1").mkdir(parents=True)
        page = man_page(build / "inforce", version).encode()
        (root / "usr/share/man/man1/inforce.1.gz").write_bytes(gzip.compress(page, mtime=0))
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        tarball = out / f"inforce-{version}-linux-{architecture}.tar.gz"
        archive(tarball, root / "usr", "bin", "share")
        write_deb(root, out / f"inforce_{version}_{architecture}.deb", version, architecture)
    archive(out / f"inforce-{version}.tgz", PROJECT / "deploy/helm", "inforce")
    (out / "inforce.yaml").write_text(krew_manifest(tarball, version, architecture))
    files = sorted(out.iterdir())
    (out / "SHA256SUMS").write_text("".join(f"{sha256_of(file)}  {file.name}\n" for file in files))
    print(*files, sep="\n")


main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute())
