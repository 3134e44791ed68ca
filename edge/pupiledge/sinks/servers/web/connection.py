"""One connection of a browser or a program: a request for one of our files, or a WebSocket."""

import json
import socket
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from http import HTTPStatus
from pathlib import Path
from typing import Any

import h11
from wsproto import ConnectionType, WSConnection, events
from wsproto.connection import ConnectionState
from wsproto.frame_protocol import CloseReason
from wsproto.utilities import ProtocolError

from pupiledge.sinks.base import Client
from pupiledge.sinks.servers import limits
from pupiledge.sinks.servers.connection import Connection, Dismissed, House
from pupiledge.sinks.servers.web.admission import Admission

_KINDS = {".html": "text/html", ".js": "text/javascript", "": "text/plain"}
_HEADERS = [
    ("Connection", "close"),
    ("Cache-Control", "no-cache"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
]


def framed(line: bytes) -> bytes:
    """A record as a text message, which is the same for all clients. It has 126 to 65,535 bytes, so one header serves.

    With cold caches, the library takes a fifth as long over this as tracking takes over the frame.
    """
    return b"\x81\x7e%b%b" % ((len(line) - 1).to_bytes(2), line[:-1])


class WebConnection(Connection):
    """A client gets nothing but records until it sends a command."""

    def __init__(self, peer: socket.socket, house: House, admission: Admission, files: Mapping[str, Path]) -> None:
        super().__init__(peer, house)
        self._admission, self._files = admission, files
        self._addresses = peer.getpeername()[0], peer.getsockname()[0]
        self._http, self._socket = h11.Connection(h11.SERVER), WSConnection(ConnectionType.SERVER)
        self._client: Client | None = None
        self._text, self._closing_code = "", CloseReason.POLICY_VIOLATION
        self._unanswered: deque[tuple[object, Future[dict[str, Any]]]] = deque()
        self._has_news = False

    def receive(self, data: bytes) -> int:
        if self._client is None:
            self._read_request(data)
            return 1
        self._socket.receive_data(data)
        return self._act_on_events()

    def pass_on(self, message: bytes) -> None:
        self.write(message)
        if self._unanswered or self._has_news:
            self._answer()

    def leave(self, cause: str) -> None:
        if self._client:
            self._client.close()
            if self._socket.state is ConnectionState.OPEN:
                code = self._closing_code if cause else CloseReason.GOING_AWAY
                self.write(self._socket.send(events.CloseConnection(code, cause)))

    def _read_request(self, data: bytes) -> None:
        try:
            self._http.receive_data(data)
            if not isinstance(request := self._http.next_event(), h11.Request):
                return
            target, headers = request.target.decode("ascii"), dict[str, str]()
            for name, value in request.headers:  # a repeated Origin thus becomes no site's
                key, text = name.decode(), value.decode("latin-1")
                headers[key] = f"{headers[key]}, {text}" if key in headers else text
            if request.method == b"GET" and "upgrade" in headers:
                self._open(request, self._admission.refusal(target, headers, *self._addresses))
            elif request.method == b"GET" and (file := self._files.get(target.partition("?")[0])):
                self._respond(HTTPStatus.OK, file.read_bytes(), file.suffix)  # they are public, and hold no secret
                raise Dismissed
            else:
                self._respond(HTTPStatus.NOT_FOUND, b"No such file.\n")
                raise Dismissed
        except (h11.ProtocolError, ProtocolError, UnicodeError):
            self._respond(HTTPStatus.BAD_REQUEST, b"That is no WebSocket request. This server has no TLS.\n")
            raise Dismissed(
                "dropped a connection that did not begin as a WebSocket does; use ws://, not wss://"
            ) from None

    def _open(self, request: h11.Request, refusal: str | None) -> None:
        status = HTTPStatus.FORBIDDEN
        if refusal is None:
            self._socket.initiate_upgrade_connection(list(request.headers), request.target)
            acceptance = self._socket.send(events.AcceptConnection())
            if self._house.admit(self):
                self._client, self.is_receiving = self._house.commands.client(self._note_change), True
                self.write(acceptance)
                self._socket.receive_data(self._http.trailing_data[0])
                self._act_on_events()
                return
            status, refusal = HTTPStatus.SERVICE_UNAVAILABLE, f"{limits.MOST_CLIENTS} are connected"
        self._respond(status, f"Refused: {refusal}.\n".encode())
        raise Dismissed(f"refused a client: {refusal}")

    def _respond(self, status: HTTPStatus, body: bytes, suffix: str = "") -> None:
        about = [("Content-Type", f"{_KINDS[suffix]}; charset=utf-8"), ("Content-Length", str(len(body)))]
        response = h11.Response(status_code=status, reason=status.phrase, headers=_HEADERS + about)
        self.write((self._http.send(response) or b"") + body)

    def _act_on_events(self) -> int:
        count = 0
        for event in self._socket.events():
            count += 1
            match event:
                case events.TextMessage():
                    self._text += event.data
                    if len(self._text.encode()) > limits.MESSAGE_BYTES:
                        self._closing_code = CloseReason.MESSAGE_TOO_BIG
                        raise Dismissed(f"dropped a client whose message was longer than {limits.MESSAGE_BYTES} bytes")
                    if event.message_finished:
                        count += self._command(self._text)
                        self._text = ""
                case events.BytesMessage():
                    self._closing_code = CloseReason.UNSUPPORTED_DATA
                    raise Dismissed("dropped a client that sent bytes; a command is JSON in a text message")
                case events.Ping():
                    self.write(self._socket.send(event.response()))
                case events.CloseConnection():  # also how the library reports a broken frame
                    self.write(self._socket.send(event.response()))
                    raise Dismissed
        return count

    def _command(self, text: str) -> int:
        """Gives how many more messages it counts for."""
        assert self._client
        try:
            command = json.loads(text)
        except (ValueError, RecursionError):
            command = None
        if not isinstance(command, dict) or not isinstance(command.get("id"), int | str | None):
            self._say(
                {"error": 'a command is a JSON object, such as {"mark": "text"}; its id is text or a whole number'}
            )
            return 0
        id = command.pop("id", None)
        self._unanswered.append((id, self._client.post(command)))
        self._answer()
        return limits.COSTLY_MESSAGES - 1 if command.get("do") in ("calibrate", "begin", "restore") else 0

    def _note_change(self, state: object) -> None:
        self._has_news = True  # called without the server's lock, so it is sent with the next record

    def _answer(self) -> None:
        assert self._client
        for _ in range(len(self._unanswered)):
            id, future = waiting = self._unanswered.popleft()
            named = {} if id is None else {"id": id}
            if not future.done():
                self._unanswered.append(waiting)
            elif error := future.exception():
                self._say(named | {"error": str(error)})
            elif named:
                self._say(named | {"state": future.result()})
        if self._has_news:
            self._has_news = False
            self._say({"state": self._client.state()})

    def _say(self, answer: Mapping[str, object]) -> None:
        if self._socket.state is ConnectionState.OPEN:
            self.write(self._socket.send(events.TextMessage(json.dumps(answer, separators=(",", ":")))))
