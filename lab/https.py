"""A small HTTPS server on loopback, for stand-ins."""

import contextlib
import ssl
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lab.pki import KeyPair


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    body = b""

    def reply(self, body: bytes, status: int = 200, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body)), "Content-Type": "text/plain"} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def takes_gzip(self) -> bool:
        return "gzip" in self.headers.get("Accept-Encoding", "")

    def log_message(self, format: str, *args: object) -> None:
        pass


Responder = Callable[[Handler], None]


@contextlib.contextmanager
def https_server(pair: KeyPair, respond: Responder) -> Iterator[int]:
    """Serves requests on a loopback port, which it yields."""

    class Delegate(Handler):
        def do_GET(self) -> None:
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            respond(self)

        do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

        def handle(self) -> None:
            with contextlib.suppress(OSError):  # clients hang up, on purpose too
                super().handle()

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pair.certificate, pair.key)
    with Server(("127.0.0.1", 0), Delegate) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
