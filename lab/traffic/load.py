"""Steady requests to a proxy, bounded in number and in time."""

import collections
import contextlib
import http.client
import itertools
import threading
import time
from collections.abc import Iterator, Sequence

from lab.traffic.traefik import PORT, Traefik

Answers = collections.Counter[tuple[int, str]]


def sample(proxy: Traefik, host: str, count: int = 200, path: str = "/", **headers: str) -> collections.Counter[str]:
    """Who answers so many requests: an image, or else the proxy's status."""
    answers = (proxy.get(host, path, headers) for _ in range(count))
    return collections.Counter(text if status in (200, 500) else str(status) for status, text in answers)


@contextlib.contextmanager
def steady_load(
    proxies: Sequence[Traefik], host: str, rate: float = 100, most_seconds: float = 600
) -> Iterator[Answers]:
    """Yields the answers so far, by status and text. A status of 0 stands for none."""
    answers: Answers = collections.Counter()
    is_over = threading.Event()

    def send() -> None:
        start = time.monotonic()
        connections = [http.client.HTTPConnection(proxy.address, PORT, timeout=10) for proxy in proxies]
        for number, connection in zip(range(int(rate * most_seconds)), itertools.cycle(connections), strict=False):
            if (
                is_over.wait(max(start + number / rate - time.monotonic(), 0))
                or time.monotonic() > start + most_seconds
            ):
                break
            try:
                connection.request("GET", "/", headers={"Host": host})
                reply = connection.getresponse()
                answers[reply.status, reply.read().decode()] += 1
            except (OSError, http.client.HTTPException):
                answers[0, ""] += 1
                connection.close()
        for connection in connections:
            connection.close()

    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    try:
        yield answers
    finally:
        is_over.set()
        thread.join()


def failures(answers: Answers) -> int:
    return sum(count for (status, _), count in list(answers.items()) if status != 200)
