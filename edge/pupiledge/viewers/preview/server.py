"""The preview's web server. It shows a face, so it answers its own page and nobody else's."""

import contextlib
import getpass
import ipaddress
import json
import logging
import socket
import socketserver
import threading
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pupiledge.errors import PupiledgeError
from pupiledge.loop import View
from pupiledge.system.systemd import supervised
from pupiledge.viewers.preview.feed import Feed

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 16
FRAME_WAIT_S = 2.0
_FILES = {
    "/": ("page.html", "text/html; charset=utf-8"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _is_own_request(headers: Message, own_names: set[str]) -> bool:
    """A foreign Host is a site that has pointed its name at this machine. The other headers name who is asking."""
    host = headers.get("Host", "")
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name not in own_names:
            ipaddress.ip_address(name)
        askers = [urlsplit(headers[header]).netloc for header in ("Origin", "Referer") if header in headers]
    except ValueError:
        return False
    return headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin") and all(asker == host for asker in askers)


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"
    timeout = 10

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not _is_own_request(self.headers, self.server.own_names):
            self._answer(HTTPStatus.FORBIDDEN, b"Type this machine's address into the browser's address bar.\n")
        elif path in _FILES:
            name, kind = _FILES[path]
            self._answer(HTTPStatus.OK, Path(__file__).with_name(name).read_bytes(), kind)
        elif path != "/frame":
            self._answer(HTTPStatus.NOT_FOUND, b"No such page.\n")
        elif snapshot := self.server.feed.next_snapshot(FRAME_WAIT_S):
            facts, pixels = snapshot  # a line of JSON, then a byte per pixel: the Pi compresses nothing
            self._answer(HTTPStatus.OK, json.dumps(facts).encode() + b"\n" + pixels, "application/octet-stream")
        else:
            self._answer(HTTPStatus.NO_CONTENT, b"")

    def _answer(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the browser has left
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(socketserver.ThreadingTCPServer):  # not HTTPServer, which asks DNS for its own name
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, address: tuple[str, int], feed: Feed) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.feed = feed
        machine = socket.gethostname().lower()
        self.own_names = {"localhost", address[0].lower(), machine, f"{machine}.local"}
        self._places = threading.Semaphore(MAX_CONNECTIONS)
        super().__init__(address, _Handler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        finally:
            self._places.release()


class Preview:
    """Serves from the moment it is made. While nobody looks, its thread sleeps and `show` returns at once."""

    def __init__(self, address: tuple[str, int]) -> None:
        self._feed = Feed()
        try:
            self._server = _Server(address, self._feed)
        except OSError as error:
            raise PupiledgeError(
                f"the preview cannot listen on {address[0]}:{address[1]}: {error.strerror}; choose another "
                "with --preview-address"
            ) from error
        host, self.port = self._server.socket.getsockname()[:2]
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="pupiledge preview", daemon=True)
        self._thread.start()
        self._announce(host)

    def _announce(self, host: str) -> None:
        machine, bound = socket.gethostname(), ipaddress.ip_address(host)
        place = machine if bound.is_unspecified else f"[{host}]" if bound.version == 6 else host
        if not bound.is_loopback:
            log.warning("preview at http://%s:%d/ for anyone who can reach this machine", place, self.port)
            return
        user = "USER"
        if not supervised():  # the service's own user cannot log in
            with contextlib.suppress(KeyError, OSError):
                user = getpass.getuser()
        log.info("preview at http://%s:%d/", place, self.port)
        tunnel = f"ssh -L {self.port}:{place}:{self.port} {user}@{machine}"
        log.info("from another computer, run %s and open http://localhost:%d/", tunnel, self.port)

    def _serve(self) -> None:
        while not self._closed:
            self._server.handle_request()

    def show(self, view: View) -> None:
        self._feed.show(view)

    def close(self) -> None:
        self._closed = True
        with contextlib.suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)  # wakes the thread
        self._thread.join(0.2)
        self._server.server_close()
