"""What the destinations that listen share: their address, their port and what `doctor` says of it."""

import errno
import ipaddress
import logging
import socket
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sinks.addresses import look_up, url_of
from pupiledge.sinks.base import Run, Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.servers import limits
from pupiledge.sinks.servers.connection import Connection, House
from pupiledge.sinks.servers.server import Server
from pupiledge.system.finding import Finding

log = logging.getLogger(__name__)

Protocol = tuple[Callable[[socket.socket, House], Connection], Callable[[Any], Any]]  # as `Server` takes them


def _cure(error: OSError) -> str:
    if error.errno == errno.EADDRINUSE:
        return "stop the program that listens there, perhaps another pupiledge, or choose another port"
    if error.errno == errno.EACCES:
        return "choose a port from 1024 up"
    return "name an address of this machine, such as 127.0.0.1, or 0.0.0.0 for all of them"


@dataclass(frozen=True)
class ServerDestination(Destination):
    port: int  # 0 for any that is free

    takes_commands = True
    on_a_network: ClassVar[str]  # what the user should know if other machines can reach it

    def __str__(self) -> str:
        return url_of(self.kind, self.target, self.port)

    @property
    def place(self) -> Hashable:
        return ("tcp", self.target.lower(), self.port) if self.port else self

    @property
    def exclusive(self) -> Hashable:
        return ("tcp", self.port) if self.port else None

    @abstractmethod
    def _protocol(self, run: Run) -> Protocol: ...

    def _more_news(self, host: str, port: int) -> Iterator[str]:
        """For the log and for `doctor`."""
        yield from ()

    def _bound(self) -> socket.socket:
        family, address = look_up(self.target, self.port)
        listener = socket.create_server(address, family=family, backlog=limits.MOST_STRANGERS + limits.MOST_CLIENTS)
        listener.setblocking(False)
        return listener

    def _listen(self) -> socket.socket:
        listener = self._bound()
        host, port = listener.getsockname()[:2]
        log.info("listening on %s", url_of(self.kind, host, port))
        for news in self._more_news(host, port):
            log.info("%s", news)
        if not ipaddress.ip_address(host).is_loopback:
            log.warning("%s: %s", self, self.on_a_network)
        return listener

    def open(self, run: Run) -> Sink:
        if run.commands is None:
            raise UsageError(f"{self} serves a running tracker, so it goes only with track and calibrate")
        protocol, listener = self._protocol(run), None
        try:
            listener = self._listen()
        except OSError as error:
            if not run.patient:
                raise PupiledgeError(f"{self}: {_cause(error)}; {_cure(error)}") from error
            log.warning("%s: %s; still trying", self, _cause(error))  # at boot, the address may be yet to come
        return Server(str(self), listener, self._listen, run.commands, *protocol)

    def check(self, fps: float) -> Iterator[Finding]:
        try:
            with self._bound() as listener:
                host, port = listener.getsockname()[:2]
        except OSError as error:
            if error.errno == errno.EADDRINUSE:  # as it is whenever the service runs
                yield Finding("note", str(self), "the port is in use", f"unless that is this tracker, {_cure(error)}")
            else:
                yield Finding("problem", str(self), _cause(error), _cure(error))
            return
        yield Finding("ok", str(self), "the port is free")
        yield from (Finding("note", str(self), news) for news in self._more_news(host, port))
        if not ipaddress.ip_address(host).is_loopback:
            yield Finding("note", str(self), self.on_a_network)


def _cause(error: OSError) -> str:
    return f"cannot listen there ({str(error.strerror).partition(' (while')[0]})"
