"""The pages' web server."""

import hmac
import ipaddress
import json
import re
import socket
import socketserver
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.system.access import is_own_host, lasting_secret, own_names
from pupiledge.viewers.preview.feed import MOST_PIXELS, Feed, Wish
from pupiledge.viewers.preview.guard import SECRET_NAME, is_from_own_page
from pupiledge.viewers.preview.visitors import Visitors

MAX_CONNECTIONS = 32  # a browser keeps up to six open
MAX_BODY_BYTES = 1024
FRAME_WAIT_S = 1.1  # longer than the slowest camera takes, and short enough to say within 2 s that frames have stopped
_FRAME = re.compile(
    r"frame(?:\?picture=(yes|no)(?:&after=([0-9]{1,18}))?(?:&pixels=([1-9][0-9]{0,8}))?"
    r"(?:&page=(?P<page>\w{1,16})&lead=(?P<lead>yes|no))?)?"
)
_GET = re.compile(rb"GET ([!-~]+) HTTP/1\.1\r\n")
_PAGES = Path(__file__).with_name("pages")
_TEXT = "text/plain; charset=utf-8"
_KINDS = {".html": "text/html; charset=utf-8", ".css": "text/css", ".js": "text/javascript"}
_FILES = {
    {"aim.html": ""}.get(path.name, path.name.removesuffix(".html")): path
    for path in _PAGES.iterdir()
    if path.suffix in _KINDS
}
_HEADERS = (
    "Cache-Control: no-store\r\n"
    "Content-Security-Policy: default-src 'self'; img-src data:; frame-ancestors 'none'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n"
)


def _wish(picture: str | None, after: str | None, pixels: str | None) -> Wish:
    return Wish(0 if picture == "no" else min(int(pixels or MOST_PIXELS), MOST_PIXELS), int(after or -1))


class _Handler(BaseHTTPRequestHandler):
    server: "Server"
    timeout = 10
    protocol_version = "HTTP/1.1"  # a page keeps its connection, and so its thread
    wbufsize = -1  # the headers and a short body go out as one
    disable_nagle_algorithm = True  # or a body would wait until its headers are acknowledged

    _head, _is_own = b"", False  # the last request's headers if it was a GET, and whether they passed the guard

    def parse_request(self) -> bool:
        """A page asks for every frame with the same headers, and reading them costs more than answering."""
        head, end, _ = cast(BufferedReader, self.rfile).peek().partition(b"\r\n\r\n")
        line = _GET.fullmatch(self.raw_requestline)  # type: ignore[attr-defined]
        if line and end and head + end == self._head:
            self.rfile.read(len(self._head))
            self.path = line[1].decode()
            return True
        if not super().parse_request():
            return False
        self._head = head + end if line and head.count(b"\n") + 1 == len(self.headers) else b""
        self._is_own = is_own_host(self.headers.get("Host", ""), self.server.own_names) and is_from_own_page(
            self.headers
        )
        return True

    def _allowed_path(self) -> str | None:
        """What follows the link's start. A request that may not be made is answered here."""
        root, path = self.server.root, self.path
        if self.server.is_closed:  # a kept connection must not outlast a reload that takes the pages away
            self.close_connection = True
        elif not self._is_own:
            self._answer(HTTPStatus.FORBIDDEN, b"Type or paste the link into the browser's address bar.\n")
        elif hmac.compare_digest(path[: len(root)].encode(), root.encode()):
            return path[len(root) :]
        else:
            self._answer(HTTPStatus.FORBIDDEN, b"Use the link that pupiledge printed last, to its final slash.\n")
        return None

    def do_GET(self) -> None:
        if (path := self._allowed_path()) is None:
            return
        if file := _FILES.get(path.partition("?")[0]):
            self._answer(HTTPStatus.OK, file.read_bytes(), _KINDS[file.suffix])
        elif not (asked := _FRAME.fullmatch(path)):
            self._answer(HTTPStatus.NOT_FOUND, b"No such page.\n")
        elif snapshot := self.server.feed.next_snapshot(FRAME_WAIT_S, _wish(*asked.groups()[:3])):
            facts, pixels = snapshot  # a line of JSON, then a byte per pixel: the Pi compresses nothing
            if asked["page"]:
                facts["calibration"] = self.server.visitors.state(asked["page"], asked["lead"] == "yes")
            self._answer(HTTPStatus.OK, json.dumps(facts).encode() + b"\n", "application/octet-stream", pixels)
        else:
            self._answer(HTTPStatus.NO_CONTENT, b"")

    def do_POST(self) -> None:
        if (path := self._allowed_path()) is None:
            return
        length = self.headers.get("Content-Length", "")
        if path != "calibration":
            self._answer(HTTPStatus.NOT_FOUND, b"No such action.\n")
        elif self.headers.get_content_type() != "application/json":  # which no other site's form can send
            self._answer(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, b"An action is JSON.\n")
        elif not (length.isdecimal() and len(length) < 9 and int(length) <= MAX_BODY_BYTES):
            self._answer(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, b"An action is at most %d bytes.\n" % MAX_BODY_BYTES)
        else:
            self._act(self.rfile.read(int(length)))

    def _act(self, body: bytes) -> None:
        try:
            answer = self.server.visitors.act(json.loads(body))
        except PupiledgeError as error:
            status = HTTPStatus.BAD_REQUEST if isinstance(error, UsageError) else HTTPStatus.CONFLICT
            self._answer(status, str(error).encode(errors="replace"))
        except TimeoutError:
            self._answer(HTTPStatus.SERVICE_UNAVAILABLE, b"The tracker is not answering.\n")
        except (ValueError, RecursionError):
            self._answer(HTTPStatus.BAD_REQUEST, b"That is no action.\n")
        else:
            self._answer(HTTPStatus.OK, json.dumps(answer).encode(), "application/json")

    def _answer(self, status: HTTPStatus, body: bytes, kind: str = _TEXT, pixels: bytes = b"") -> None:
        head = f"HTTP/1.1 {status} {status.phrase}\r\n{_HEADERS}Content-Type: {kind}\r\n"
        if status >= HTTPStatus.BAD_REQUEST:  # its body may be unread, and must not pass for the next request
            self.close_connection, head = True, f"{head}Connection: close\r\n"
        self.wfile.write(f"{head}Content-Length: {len(body) + len(pixels)}\r\n\r\n".encode() + body)
        self.wfile.write(pixels)  # apart, as joining them would copy the picture

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(socketserver.ThreadingTCPServer):  # not HTTPServer, which asks DNS for its own name
    """`root` is how every path must begin. On any address but loopback it holds the secret."""

    allow_reuse_address = sys.platform != "win32"  # there it would let a second run take a port that is in use
    timeout = 0  # handle_request is called when one is waiting, and must not block if that has gone
    daemon_threads = True
    is_closed = False
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, address: tuple[str, int], feed: Feed, visitors: Visitors) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.feed, self.visitors = feed, visitors
        self.own_names = own_names(address[0])
        self._places = threading.Semaphore(MAX_CONNECTIONS)
        super().__init__(address, _Handler)

    def server_activate(self) -> None:
        self.bound = ipaddress.ip_address(self.socket.getsockname()[0])
        self.root = "/" if self.bound.is_loopback else f"/{lasting_secret(SECRET_NAME)}/"
        super().server_activate()

    def server_close(self) -> None:
        self.is_closed = True
        super().server_close()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        except OSError:
            pass  # the browser has left
        finally:
            self._places.release()
