"""A loopback HTTP server whose answers a test scripts."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Answer:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Drop the connection after this many bytes of the body.
    cut: int | None = None
    # Keep it open instead, until the client gives up.
    stalls: bool = False


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        parts = urlsplit(self.path)
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(parts.path), query, self.headers, sent)
        self.server.requests.append(request)
        answer = self.server.respond(request) or Answer("Not found", 404)
        body = answer.body if isinstance(answer.body, bytes | str) else json.dumps(answer.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        for name, value in ({"Content-Length": len(body)} | answer.headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: answer.cut])
        self.close_connection = answer.cut is not None and not answer.stalls

    do_POST = do_GET

    def handle(self):
        # Some tests kill the client.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments):
        pass


@contextmanager
def serve(respond):
    """Yield a server with `url` and `requests`. `respond` gives an Answer, or None for 404."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.respond, server.requests = respond, []
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
