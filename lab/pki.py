"""A throwaway certificate authority."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from lab.support import run

_NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]


@dataclass(frozen=True)
class KeyPair:
    certificate: Path
    key: Path


class Authority:
    def __init__(self, folder: Path, name: str = "ca", days: int = 30) -> None:
        self._folder = folder
        self._days = days
        self._own = self._make(name, ["-subj", f"/CN=inforce-lab-{name}"])
        self.certificate = self._own.certificate

    def server(self, *names: str) -> KeyPair:
        """`names` are as in a subjectAltName, such as IP:127.0.0.1 or DNS:localhost."""
        return self._issue("/CN=server", "extendedKeyUsage=serverAuth", f"subjectAltName={','.join(names)}")

    def client(self, user: str, *groups: str) -> KeyPair:
        return self._issue(f"/CN={user}" + "".join(f"/O={group}" for group in groups), "extendedKeyUsage=clientAuth")

    def _issue(self, subject: str, *extensions: str) -> KeyPair:
        arguments = ["-subj", subject, "-CA", str(self._own.certificate), "-CAkey", str(self._own.key)]
        for extension in ("basicConstraints=critical,CA:FALSE", *extensions):
            arguments += ["-addext", extension]
        return self._make(secrets.token_hex(4), arguments)

    def _make(self, name: str, arguments: list[str]) -> KeyPair:
        pair = KeyPair(self._folder / f"{name}.crt", self._folder / f"{name}.key")
        files = ["-keyout", str(pair.key), "-out", str(pair.certificate)]
        run(["openssl", "req", "-x509", *_NEW_KEY, "-days", str(self._days), *files, *arguments])
        return pair
