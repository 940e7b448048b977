"""A CONNECT proxy that maps registered addresses to loopback ports, and refuses all others."""

import contextlib
import socket
import threading
from pathlib import Path


class ConnectProxy:
    def __init__(self, unix_socket: Path | None = None) -> None:
        """Listens on `unix_socket`, or else on a loopback port."""
        self.routes: dict[str, int] = {}
        self.requests: list[str] = []
        if unix_socket:
            self._listener = socket.create_server(str(unix_socket), family=socket.AF_UNIX, backlog=256)
        else:
            self._listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            head = b""
            while not head.endswith(b"\r\n\r\n"):
                if not (byte := client.recv(1)):
                    return
                head += byte
            self.requests.append(head.decode())
            port = self.routes.get(head.split()[1].decode().lower())
            if port is None:
                client.sendall(b"HTTP/1.1 502 No route to host\r\nContent-Length: 0\r\n\r\n")
                return
            with socket.create_connection(("127.0.0.1", port)) as server:
                server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                upstream = threading.Thread(target=_relay, args=(client, server), daemon=True)
                upstream.start()
                _relay(server, client)
                upstream.join()


def _relay(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
