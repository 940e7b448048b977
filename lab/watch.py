"""Follows a resource on a thread of its own, so that no state between two looks is missed."""

import contextlib
import http.client
import json
import socket
import threading
from collections.abc import Callable, Iterator

from lab.api import Api
from lab.support import Json, LabError


@contextlib.contextmanager
def watching(api: Api, path: str, on_event: Callable[[str, Json], None]) -> Iterator[None]:
    """What exists comes first, as ADDED. A watch that ends is resumed, or else begun anew."""
    is_over = threading.Event()
    sockets: list[socket.socket] = []
    listed = api.get(path)
    for item in listed["items"]:
        on_event("ADDED", item)

    def follow() -> None:
        version = listed["metadata"]["resourceVersion"]
        while not is_over.is_set():
            with (
                contextlib.suppress(OSError, ValueError, LabError, http.client.HTTPException),
                contextlib.closing(api.connect()) as connection,
            ):
                connection.request("GET", f"{path}?watch=true&resourceVersion={version}", headers=api.authorization)
                sockets.append(connection.sock)
                reply = connection.getresponse()
                while reply.status == 200 and not is_over.is_set() and (line := reply.readline()):
                    event = json.loads(line)
                    version = event["object"]["metadata"].get("resourceVersion", "")
                    if event["type"] != "ERROR":
                        on_event(event["type"], event["object"])
            is_over.wait(0.1)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        for one in sockets:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(one, socket.SHUT_RDWR)
        thread.join(5)
