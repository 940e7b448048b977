"""Just enough of a Kubernetes client to set a scene, independent of the one under test."""

import http.client
import json
import select
import ssl
import threading
import time
from pathlib import Path

from lab.support import Json, LabError


class ApiError(LabError):
    def __init__(self, request: str, status: int, body: bytes) -> None:
        super().__init__(f"{request}: HTTP {status}: {body.decode(errors='replace')[:1000]}")
        self.status = status
        self.message = str(json.loads(body)["message"]) if body.startswith(b'{"kind":"Status"') else str(self)


class Api:
    def __init__(self, port: int, authority: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=authority)
        self.authorization = {"Authorization": f"Bearer {token}"}
        self._thread = threading.local()

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=120)

    def request(
        self, method: str, path: str, body: Json | None = None, content_type: str = "application/json"
    ) -> bytes:
        if not hasattr(self._thread, "connection"):
            self._thread.connection = self.connect()
        connection: http.client.HTTPSConnection = self._thread.connection
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # the server has dropped it while it was idle
        headers = self.authorization | {"Content-Type": content_type}
        for tries_left in reversed(range(5)):
            try:
                connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
                reply = connection.getresponse()
                content = reply.read()
            except (OSError, http.client.HTTPException):
                connection.close()
                raise
            # So the server turns away a request that comes just as a changed CRD's old storage is torn down.
            if reply.status != 503 or b"apiserver is shutting down" not in content or not tries_left:
                break
            time.sleep(int(reply.headers["Retry-After"]))
        if reply.status >= 300:
            raise ApiError(f"{method} {path}", reply.status, content)
        return content

    def get(self, path: str) -> Json:
        return dict(json.loads(self.request("GET", path)))

    def find(self, path: str) -> Json | None:
        try:
            return self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def create(self, path: str, body: Json) -> Json:
        return dict(json.loads(self.request("POST", path, body)))

    def replace(self, path: str, body: Json) -> Json:
        return dict(json.loads(self.request("PUT", path, body)))

    def patch(self, path: str, body: Json) -> Json:
        return dict(json.loads(self.request("PATCH", path, body, "application/strategic-merge-patch+json")))

    def merge(self, path: str, body: Json) -> Json:
        return dict(json.loads(self.request("PATCH", path, body, "application/merge-patch+json")))

    def delete(self, path: str, *, missing_ok: bool = False) -> None:
        try:
            self.request("DELETE", path)
        except ApiError as error:
            if error.status != 404 or not missing_ok:
                raise
