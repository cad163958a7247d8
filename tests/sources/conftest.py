"""A local web server, and a network in which nothing else can be reached."""

import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from taxo_platform.sources import download


@dataclass
class Site:
    port: int = 0
    # For each path, the (status, headers, body) of its next answers. The last one repeats.
    answers: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    # For each host name, the address of its next look-ups. The last one repeats.
    names: dict = field(default_factory=lambda: {"files.test": ["127.0.0.1"], "other.test": ["127.0.0.1"]})
    connections: list = field(default_factory=list)

    def url(self, path, host="files.test", user=""):
        return f"http://{user}{host}:{self.port}{path}"


def _next(queue):
    return queue.pop(0) if len(queue) > 1 else queue[0]


@pytest.fixture
def site(monkeypatch):
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append((self.path, dict(self.headers)))
            status, headers, body = _next(site.answers.get(self.path.partition("?")[0], [(404, {}, b"")]))
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    site.port = server.server_address[1]
    real_connect = socket.socket.connect

    def resolve(host, port, *_, **__):
        if host not in site.names and not host[0].isdigit():
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        address = _next(site.names.get(host, [host]))
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port))]

    def connect(sock, address):
        # Even if the guard under test fails, no connection goes anywhere but to this server.
        site.connections.append(address[0])
        if address != ("127.0.0.1", site.port):
            raise ConnectionRefusedError
        real_connect(sock, address)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", connect)
    monkeypatch.setattr(download, "RETRY_WAITS", (0, 0))
    monkeypatch.setenv("no_proxy", "*")
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    yield site
    server.shutdown()
    server.server_close()
