"""One client's socket, which is never waited for."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple

from pupiledge.sinks.base import Commands
from pupiledge.sinks.servers import limits


class House(NamedTuple):
    """What a server offers its connections."""

    commands: Commands
    admit: Callable[["Connection"], bool]  # makes it a client, unless there are too many
    tell: Callable[[str], None]  # in the log, which no client can flood


class Dismissed(Exception):
    """Ends a connection. The text is for the log, and is empty if nothing went wrong."""


class Connection(ABC):
    """A protocol is a subclass. The server's lock is held during every call."""

    is_receiving = False  # records

    def __init__(self, peer: socket.socket, house: House) -> None:
        self.socket, self._house = peer, house
        self.pace, self._held_since = limits.Pace(), inf
        self._is_deaf = self._has_stalled = False

    @abstractmethod
    def receive(self, data: bytes) -> int:
        """Act on what has come, and give the number of messages in it. Raises Dismissed."""

    @abstractmethod
    def pass_on(self, message: Any, /) -> None:
        """Called for each record once it is a client, in the frame loop."""

    @abstractmethod
    def leave(self, cause: str) -> None:
        """Called once, before the socket closes."""

    def read(self, now: float) -> bool:
        """Whether it has sent so much that it must wait until `pace.due`. Raises Dismissed."""
        if self._has_stalled:
            raise Dismissed("dropped a client that had stopped reading")
        try:
            data = self.socket.recv(limits.READ_BYTES)
        except BlockingIOError:
            return False
        except OSError:
            data = b""
        if not data:
            raise Dismissed
        cost = max(max(self.receive(data), 1) / limits.MESSAGES_PER_S, len(data) / limits.BYTES_PER_S)
        is_held = self.pace.spend(cost, now)
        self._held_since = min(self._held_since, now) if is_held else inf
        if self.pace.due - self._held_since > limits.FLOOD_S:
            rate = f"{limits.MESSAGES_PER_S} messages or {limits.BYTES_PER_S} bytes a second"
            raise Dismissed(f"dropped a client that kept sending more than {rate}")
        return is_held

    def write(self, data: bytes) -> None:
        """The system's buffer is the only queue, so a client that lets it fill has stalled."""
        if self._is_deaf or not data:
            return
        try:
            if self.socket.send(data) == len(data):
                return
            self._has_stalled = True
        except OSError as error:  # if it has left, its last marks may still be there to read
            self._has_stalled = isinstance(error, BlockingIOError)
        self._is_deaf = True
        if self._has_stalled:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)  # wakes the server's thread, which alone closes sockets

    def close(self) -> None:
        with self.socket, suppress(OSError):
            self.socket.recv(1 << 16)  # with bytes unread, closing is a reset, which can cost the client our last words
