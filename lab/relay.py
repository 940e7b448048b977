"""A TCP relay on loopback: a round-robin load balancer, or a link that can be slowed, silenced and cut."""

import collections
import contextlib
import itertools
import queue
import socket
import threading
import time


class Relay:
    def __init__(self, *ports: int) -> None:
        """Each connection goes to the next of `ports` that answers."""
        self.ports = list(ports)
        self.delay = 0.0  # seconds, on the way back
        self.delayed: set[socket.socket] = set()  # if any, the delay is on these alone
        self.bytes_back: collections.Counter[socket.socket] = collections.Counter()
        self._turns = itertools.count()
        self._open: set[socket.socket] = set()
        self._silenced: set[socket.socket] = set()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def silence(self) -> None:
        """The present connections stay open and carry nothing more, as after a lost route."""
        self._silenced |= self._open

    def cut(self) -> None:
        for connection in list(self._open):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=(client, next(self._turns)), daemon=True).start()

    def _dial(self, turn: int) -> socket.socket:
        ports = list(self.ports)
        for offset in range(len(ports)):
            with contextlib.suppress(OSError):
                return socket.create_connection(("127.0.0.1", ports[(turn + offset) % len(ports)]))
        raise ConnectionRefusedError

    def _serve(self, client: socket.socket, turn: int) -> None:
        with client, contextlib.suppress(OSError), self._dial(turn) as server:
            self._open |= {client, server}
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            upstream = threading.Thread(target=self._carry, args=(client, server, False), daemon=True)
            upstream.start()
            self._carry(server, client, True)
            upstream.join()
            self._open -= {client, server}

    def _carry(self, source: socket.socket, target: socket.socket, is_way_back: bool) -> None:
        under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        deliverer = threading.Thread(target=self._deliver, args=(under_way, target), daemon=True)
        deliverer.start()
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                self.bytes_back[target] += len(data) if is_way_back else 0
                is_delayed = is_way_back and (not self.delayed or target in self.delayed)
                under_way.put((time.monotonic() + (self.delay if is_delayed else 0), data))
        under_way.put((0, b""))
        deliverer.join()

    def _deliver(self, under_way: queue.SimpleQueue[tuple[float, bytes]], target: socket.socket) -> None:
        with contextlib.suppress(OSError):
            for due, data in iter(under_way.get, (0, b"")):
                time.sleep(max(0, due - time.monotonic()))
                if target not in self._silenced:
                    target.sendall(data)
            if target not in self._silenced:
                target.shutdown(socket.SHUT_RDWR)
