"""Watches: resuming, bookmarks, expiry, backoff and silence."""

import contextlib
import itertools
import json
import time
import urllib.parse

import pytest
from blackbox import Background

from lab.control_plane import control_plane
from lab.relay import Relay
from lab.support import inforce_binary, wait_for


def maps_of(namespace):
    return f"/api/v1/namespaces/{namespace}/configmaps"


@contextlib.contextmanager
def watching(kubeconfig, namespace, seconds=50):
    command = [inforce_binary().with_name("client_probe"), "watch", namespace, str(seconds)]
    with Background(command, {"KUBECONFIG": kubeconfig}) as probe:
        probe.wait_until_it_says("listed\n")
        yield probe


def create(plane, namespace, name):
    plane.ensure_namespace(namespace)
    return plane.api.create(maps_of(namespace), {"metadata": {"name": name}})


def said(probe):
    return [line.strip() for line in probe.stdout]


def watch_versions(gateway):
    queries = [urllib.parse.parse_qs(path.partition("?")[2]) for path, _ in gateway.requests]
    return [query["resourceVersion"][0] for query in queries if "watch" in query]


def test_each_change_comes_once_across_ended_and_broken_watches(each_version, name):
    plane = each_version.plane
    create(plane, name, "first")
    with (
        contextlib.closing(Relay(plane.port)) as relay,
        watching(plane.kubeconfig_through(relay.port), name, 2) as probe,
    ):
        for number in range(12):
            create(plane, name, f"map-{number}")
            if number in (1, 10):
                relay.cut()
            time.sleep(0.3)
        plane.api.patch(f"{maps_of(name)}/first", {"data": {"a": "b"}})
        plane.api.delete(f"{maps_of(name)}/first")
        probe.wait_until_it_says("deleted first")
    added = [f"added map-{number}" for number in range(12)]
    assert said(probe) == ["listing", "added first", "listed", *added, "modified first", "deleted first"]


def test_a_silent_connection_is_given_up(plane, name):
    with (
        contextlib.closing(Relay(plane.port)) as relay,
        watching(plane.kubeconfig_through(relay.port), name, 2) as probe,
    ):
        create(plane, name, "before")
        probe.wait_until_it_says("added before")
        relay.silence()
        create(plane, name, "after")
        probe.wait_until_it_says("added after", seconds=20)
    assert said(probe) == ["listing", "listed", "added before", "added after"]
    assert "gone silent" in probe.stderr[0]


@pytest.mark.parametrize("version", ["1.22.4", "1.34.3"])
def test_an_expired_watch_lists_again(version):
    with (
        control_plane(version) as plane,
        contextlib.closing(Relay(plane.port)) as relay,
        watching(plane.kubeconfig_through(relay.port), "shop") as probe,
    ):
        relay.ports = []
        relay.cut()
        create(plane, "shop", "missed")
        # A new server's cache starts from now, and holds no earlier event.
        relay.ports = [plane.add_api_server().port]
        probe.wait_until_it_says("listed\n", times=2)
    assert said(probe) == ["listing", "listed", "listing", "added missed", "listed"]
    assert any("too old resource version" in line for line in probe.stderr)


def test_a_bookmark_moves_the_version_on_and_is_not_handed_over(gateway, name):
    bookmark = {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "987654321"}}}
    gateway.faults = [None, lambda request: request.reply(json.dumps(bookmark).encode() + b"\n")]
    gateway.faults += [lambda request: request.reply(b"", 500)] * 20
    with watching(gateway.kubeconfig(), name) as probe:
        wait_for("a second watch", lambda: len(watch_versions(gateway)) > 1)
    assert "allowWatchBookmarks=true" in gateway.requests[1][0]
    assert (watch_versions(gateway)[1], said(probe)) == ("987654321", ["listing", "listed"])


@pytest.mark.parametrize(("status", "body"), [(500, b""), (200, b""), (200, b'{"type": "ADDED", "obj\n')])
def test_failing_watches_back_off(gateway, name, status, body):
    arrivals = []
    gateway.faults = [None] + [lambda request: (arrivals.append(time.monotonic()), request.reply(body, status))] * 20
    with watching(gateway.kubeconfig(), name) as probe:
        wait_for("five watches", lambda: len(arrivals) >= 5)
    gaps = [later - earlier for earlier, later in itertools.pairwise(arrivals)]
    assert all(gap >= least for gap, least in zip(gaps, (0.1, 0.2, 0.4, 0.8), strict=False))
    assert (len(set(watch_versions(gateway))), said(probe)) == (1, ["listing", "listed"])
