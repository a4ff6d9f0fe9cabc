"""A small HTTP server for pages on this machine. It answers a fixed set of routes, and no files.

Any web site can make a browser send requests to loopback. `Host` gives away one that came through
a foreign name, and `Origin` one that a foreign page sent.

Any account on the machine can connect as well, so every request needs the server's token. It is a
parameter of the URL, and never a cookie, which a browser would send to all ports of the host.
"""

from __future__ import annotations

import json
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl

from spex.errors import SpexError
from spex_viewer.pages import static

MAX_REQUEST_BYTES = 4 << 20
_NAMES = ("127.0.0.1", "localhost")
_NO_TOKEN = "this needs the token that spex printed when it started"


class Request(NamedTuple):
    parameters: dict[str, str]  # of the URL
    body: dict[str, Any]  # the JSON object of a POST


class Refusal(Exception):
    """Raised by a route, to answer with this status and `{"error": message}`."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Locked(Exception):
    """The token is missing or wrong."""


# A str is sent as HTML, and anything else as JSON. A SpexError is a refusal with status 400.
Route = Callable[[Request], object]


class LoopbackServer(ThreadingHTTPServer):
    """Routes are named like "GET /" and "POST /run". In a `with` block it serves from a thread."""

    def __init__(
        self,
        routes: Mapping[str, Route],
        port: int = 0,
        *,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """`headers` go with every answer, refusals too."""
        self.routes, self.headers = routes, dict(headers or {})
        try:
            super().__init__((_NAMES[0], port), _Handler)
        except (OSError, OverflowError) as error:
            reason = getattr(error, "strerror", error)
            raise SpexError(f"cannot listen on port {port}: {reason}") from None
        self.port: int = self.socket.getsockname()[1]
        self.token = token or secrets.token_urlsafe(16)
        self.url = f"http://{_NAMES[0]}:{self.port}/?token={self.token}"

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer would also look its own name up.

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer
    timeout = 30

    def do_GET(self) -> None:
        try:
            status, answer = 200, self._answer()
        except _Locked:
            wants_page = self.command == "GET" and self.path.partition("?")[0] == "/"
            status, answer = 403, static("locked.html") if wants_page else {"error": _NO_TOKEN}
        except Refusal as refusal:
            status, answer = refusal.status, {"error": str(refusal)}
        except SpexError as error:
            status, answer = 400, {"error": str(error)}
        except Exception as error:
            status, answer = 500, {"error": f"internal error: {error!r}"}
        kind = "text/html" if isinstance(answer, str) else "application/json"
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        with suppress(ConnectionError):  # the tab was closed
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("Referrer-Policy", "same-origin")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("X-Frame-Options", "DENY")
            for name, value in self.server.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def _answer(self) -> object:
        hosts = [f"{name}:{self.server.port}" for name in _NAMES]
        host = self.headers.get("Host", "").lower()
        if host not in hosts:
            raise Refusal(403, f"this server answers only as {' or '.join(hosts)}")
        if self.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise Refusal(403, "this server answers only its own page")
        path, _, query = self.path.partition("?")
        parameters = dict(parse_qsl(query))
        token = parameters.pop("token", "").strip()
        if not secrets.compare_digest(token.encode(), self.server.token.encode()):
            raise _Locked
        route = self.server.routes.get(f"{self.command} {path}")
        if route is None:
            raise Refusal(404, "there is no such page")
        body = self._json_body() if self.command == "POST" else {}
        return route(Request(parameters, body))

    def _json_body(self) -> dict[str, Any]:
        # A form on a foreign page cannot send this type.
        if self.headers.get_content_type() != "application/json":
            raise Refusal(415, "the request must be application/json")
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            raise Refusal(413, f"a request may have at most {MAX_REQUEST_BYTES >> 20} MB")
        with suppress(ValueError, RecursionError):
            if isinstance(body := json.loads(self.rfile.read(int(length))), dict):
                return body
        raise Refusal(400, "the request must be a JSON object")

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
