"""A listening socket and its connections.

The frame loop writes each record to the sockets itself, because waking a thread costs as much as tracking a frame. The
server's one thread sleeps until somebody connects or sends something.
"""

import logging
import selectors
import socket
import threading
import time
from collections.abc import Callable
from math import inf
from typing import Any

from pupiledge.sinks.base import RETRY_LONGEST_S, Commands, Sink
from pupiledge.sinks.servers import limits
from pupiledge.sinks.servers.connection import Connection, Dismissed, House

log = logging.getLogger(__name__)

LINE_S, LINES_AT_ONCE = 10.0, 10  # in the log
CLOSING_S = 5.0  # the thread may be looking up a name


class Server(Sink):
    """`listen` is tried again and again if there is no `listener` yet. `prepare` is run once for each message."""

    is_idle, audience = True, 0

    def __init__(
        self,
        name: str,
        listener: socket.socket | None,
        listen: Callable[[], socket.socket],
        commands: Commands,
        connect: Callable[[socket.socket, House], Connection],
        prepare: Callable[[Any], Any],
    ) -> None:
        self._name, self._listener, self._listen, self._connect = name, listener, listen, connect
        self._prepare, self._house = prepare, House(commands, self._admit, self._tell)
        self._turn = threading.Lock()
        self._clients: list[Connection] = []
        self._strangers: list[Connection] = []
        self._resting: dict[Connection | None, float] = {None: -inf}  # not read until then; None is the listener
        self._arrivals, self._lines, self._last_line = limits.Pace(), limits.Pace(LINE_S * LINES_AT_ONCE), ""
        self._selector = selectors.DefaultSelector()
        self._closing, self._closed = socket.socketpair()  # closing the first wakes the thread
        self._selector.register(self._closed, selectors.EVENT_READ)
        self._thread = threading.Thread(target=self._serve, name="pupiledge server", daemon=True)
        self._thread.start()

    def send(self, message: Any) -> None:
        prepared = self._prepare(message)
        with self._turn:
            for client in self._clients:
                client.pass_on(prepared)

    def close(self, deadline: float) -> None:
        self._closing.close()
        self._thread.join(CLOSING_S)

    def _shut_down(self) -> None:
        with self._turn:
            if self._listener:
                self._listener.close()
            for connection in self._clients + self._strangers:
                self._dismiss(connection, "")
            self._selector.close()
            self._closed.close()

    def _serve(self) -> None:
        while True:
            wait = min(self._resting.values()) - time.monotonic() if self._resting else None
            ready = [key for key, _ in self._selector.select(wait and max(wait, 0))]
            if any(key.fileobj is self._closed for key in ready):
                return self._shut_down()
            now = time.monotonic()
            for key in ready:
                with self._turn:
                    if key.data is None:
                        self._accept(now)
                    elif key.data.socket.fileno() >= 0:  # unless it has just made room for another
                        self._read(key.data, now)
                    self.is_idle = not self._clients
                    self.audience = sum(client.is_receiving for client in self._clients)
            for rested in [each for each, until in self._resting.items() if until <= now]:
                self._resume(rested)

    def _resume(self, rested: Connection | None) -> None:
        try:
            self._listener = self._listener or self._listen()
        except OSError:
            self._resting[None] = time.monotonic() + RETRY_LONGEST_S
        else:
            del self._resting[rested]
            self._selector.register(rested.socket if rested else self._listener, selectors.EVENT_READ, rested)

    def _accept(self, now: float) -> None:
        assert self._listener
        try:
            peer, _ = self._listener.accept()
            peer.setblocking(False)
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # frees the place of a machine that is gone
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, limits.BACKLOG_BYTES)
            connection = self._connect(peer, self._house)
        except OSError:
            pass  # it has left already, or we are out of descriptors
        else:
            self._strangers.append(connection)
            self._selector.register(peer, selectors.EVENT_READ, connection)
            if len(self._strangers) > limits.MOST_STRANGERS:
                self._dismiss(self._strangers[0], "")
        if self._arrivals.spend(1 / limits.CONNECTIONS_PER_S, now):
            self._selector.unregister(self._listener)
            self._resting[None] = self._arrivals.due

    def _read(self, connection: Connection, now: float) -> None:
        try:
            if connection.read(now):
                self._selector.unregister(connection.socket)
                self._resting[connection] = connection.pace.due
        except Dismissed as cause:
            self._dismiss(connection, str(cause))
        except Exception as error:  # whatever a client's bytes bring about, the other clients must not pay
            self._dismiss(connection, f"dropped a client after an unforeseen {type(error).__name__}")

    def _admit(self, connection: Connection) -> bool:
        if len(self._clients) >= limits.MOST_CLIENTS:
            return False
        self._strangers.remove(connection)
        self._clients.append(connection)
        self.is_idle = False  # before it is answered, so that it misses no record
        return True

    def _dismiss(self, connection: Connection, cause: str) -> None:
        if self._resting.pop(connection, None) is None:
            self._selector.unregister(connection.socket)
        (self._clients if connection in self._clients else self._strangers).remove(connection)
        if cause:
            self._tell(cause)
        connection.leave(cause)
        connection.close()

    def _tell(self, words: str) -> None:
        now = time.monotonic()
        if words != self._last_line and self._lines.due <= now:
            self._lines.spend(LINE_S, now)
            self._last_line = words
            log.warning("%s: %s", self._name, words)
