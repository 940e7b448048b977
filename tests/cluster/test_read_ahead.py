"""The next page of pods is asked for while the one at hand still arrives, and no report changes for it."""

import gzip
import re
import threading

import pytest
from blackbox import check

from lab.recording import Recording


class Pages:
    """Shortens the real server's pages, and holds back the first one's last byte until the second has been sent."""

    def __init__(self, gateway):
        self.gateway = gateway
        self.first_sizes = [1]  # one for each try; all but the last break off
        self.second_replies = []  # each takes the place of the server's, once
        self.second_is_sent = threading.Event()
        self.overlapped = False
        gateway.intercept(self.respond)

    def respond(self, request):
        if "/pods?" not in request.path:
            return False
        is_first = "continue=" not in request.path and bool(self.first_sizes)
        request.path = re.sub(r"limit=\d+", f"limit={self.first_sizes.pop(0) if is_first else 1}", request.path)
        if is_first:
            self.send_first(request)
            return True
        try:
            request.reply(*(self.second_replies.pop(0) if self.second_replies else self.gateway.forward(request)))
        finally:
            self.second_is_sent.set()
        return True

    def send_first(self, request):
        body = self.gateway.forward(request)[0]
        request.reply(body[:-1], headers={"Content-Length": str(len(body))})
        self.overlapped = self.second_is_sent.wait(20)
        if self.first_sizes:
            request.close_connection = True
        else:
            request.wfile.write(body[-1:])

    def asked(self):
        return ["next" if "continue=" in path else "first" for path, _ in self.gateway.requests if "/pods?" in path]

    def limits(self):
        return [int(limit) for path, _ in self.gateway.requests for limit in re.findall(r"/pods\?limit=(\d+)", path)]


@pytest.fixture
def pages(kubelets, gateway, name):
    kubelets.replay(Recording.load("v2"), ["best-effort", "burstable", "guaranteed"], name, name)
    return Pages(gateway)


def assert_all_pods_are_judged_once(pages, name):
    def summary(kubeconfig):
        return check("-n", name, kubeconfig=kubeconfig).report["summary"]

    expected = summary(pages.gateway.plane.kubeconfig)
    assert expected["inForce"] > 0
    assert summary(pages.gateway.kubeconfig()) == expected
    assert pages.overlapped


def test_a_page_that_overtakes_the_one_before_it_is_kept_for_its_turn(pages, name):
    assert_all_pods_are_judged_once(pages, name)
    assert pages.asked() == ["first", "next", "next"]
    assert pages.limits() == [500, 500, 1250]


def test_the_page_after_one_that_broke_off_is_dropped(pages, name):
    pages.first_sizes = [2, 1]
    assert_all_pods_are_judged_once(pages, name)
    assert pages.asked() == ["first", "next", "first", "next", "next"]


def test_a_list_that_has_expired_ahead_starts_over(pages, name):
    pages.second_replies = [(b"", 410)]
    assert_all_pods_are_judged_once(pages, name)
    assert pages.asked() == ["first", "next", "first", "next", "next"]


@pytest.mark.parametrize(("status", "tries"), [(500, 1), (503, 3)])
def test_a_page_that_is_refused_ahead_is_asked_for_again_in_its_turn_and_none_grows(pages, name, status, tries):
    pages.second_replies = [(b"", status)] * tries
    assert_all_pods_are_judged_once(pages, name)
    assert pages.limits() == [500] * (tries + 3)


def test_a_page_that_is_too_large_ahead_is_asked_for_again_shorter(pages, name):
    pages.second_replies = [(b" " * (64 << 20),)]
    assert_all_pods_are_judged_once(pages, name)
    assert pages.limits()[:3] == [500, 500, 62]


def test_one_pod_that_never_ends_is_given_up(gateway):
    def field(number, value):
        return bytes([number * 8 + 2, len(value)]) + value

    start = b"k8s\0" + field(1, field(2, b"PodList")) + b"\x12\xff\xff\xff\xff\x0f"
    reply = gzip.compress(start + field(9, b"x" * 126) * (1 << 20), 1)
    gateway.intercept(lambda request: not request.reply(reply, headers={"Content-Encoding": "gzip"}))
    check(kubeconfig=gateway.kubeconfig()).assert_error("larger than 64 MiB")
