import contextlib
import http.client
import itertools
import json
import ssl

import pytest

from lab.control_plane import VERSIONS, control_plane, kubeconfig
from lab.https import https_server
from lab.recording import Recording
from lab.replay import replayed_kubelets

_numbers = itertools.count()


@pytest.fixture(scope="session")
def clusters():
    """Starts each version's control plane, with its stand-in kubelets, when a test first asks for it."""
    started = {}
    with contextlib.ExitStack() as cleanup:

        def cluster(version):
            if version not in started:
                plane = cleanup.enter_context(control_plane(version))
                started[version] = cleanup.enter_context(replayed_kubelets(plane))
            return started[version]

        yield cluster


@pytest.fixture
def kubelets(clusters):
    return clusters("1.34.3")


@pytest.fixture
def plane(kubelets):
    return kubelets.plane


@pytest.fixture(params=VERSIONS)
def each_version(request, clusters):
    return clusters(request.param)


@pytest.fixture
def name():
    """For this test's own namespace, node or user."""
    return f"test-{next(_numbers)}"


@pytest.fixture
def files(tmp_path):
    """Writes a recording's files, as a user would have saved them."""

    def write(recording_name):
        recording = Recording.load(recording_name)
        items = [{"apiVersion": "v1", "kind": "Pod"} | pod for pod in recording.pods]
        (tmp_path / "pods.json").write_text(json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=4))
        (tmp_path / "metrics.txt").write_text(recording.metrics)
        recording.write_tree(tmp_path / "cgroup")
        return recording

    return write


class Gateway:
    """Stands before the real API server, as Rancher does, and shows faults that the server can't be made to show."""

    def __init__(self, plane):
        self.plane = plane
        self.url = ""
        self.prefix = ""
        self.faults = []  # each answers one request in place of the server; None lets one through
        self.requests = []
        self._decide = lambda _: False

    def intercept(self, decide):
        """From now on `decide` sees each request, and returns True if it has answered it."""
        self._decide = decide

    def forward(self, request):
        """Returns the server's body, status and content type, as `reply` takes them."""
        tls = ssl.create_default_context(cafile=self.plane.authority.certificate)
        with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", self.plane.port, context=tls)) as connection:
            headers = {name: request.headers.get(name, "") for name in ("Authorization", "Content-Type", "Accept")}
            connection.request(request.command, request.path.removeprefix(self.prefix), request.body or None, headers)
            reply = connection.getresponse()
            return reply.read(), reply.status, {"Content-Type": reply.getheader("Content-Type", "")}

    def respond(self, request):
        self.requests.append((request.path, request.headers))
        if self._decide(request):
            return
        if self.faults and (fault := self.faults.pop(0)):
            fault(request)
        elif request.path.startswith(f"{self.prefix}/"):
            request.reply(*self.forward(request))
        else:
            request.reply(b"", 404)

    def kubeconfig(self):
        config = kubeconfig(self.plane.cluster | {"server": self.url}, {"token": self.plane.token})
        return self.plane.workspace.write("gateway.kubeconfig", json.dumps(config))


@pytest.fixture
def gateway(plane):
    gateway = Gateway(plane)
    with https_server(plane.authority.server("IP:127.0.0.1"), gateway.respond) as port:
        gateway.url = f"https://127.0.0.1:{port}"
        yield gateway
