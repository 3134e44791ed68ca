"""A datagram per record: unicast, broadcast or multicast, over IPv4 or IPv6."""

import os
import socket
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

from pupiledge.errors import UsageError
from pupiledge.sinks.addresses import Address, look_up, read_address, url_of
from pupiledge.sinks.base import FIRST_TRY_S, RETRY_LONGEST_S, Run, Sink, Trouble
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.query import read_choice, read_fields, read_integer, read_options
from pupiledge.system.finding import Finding
from pupiledge.system.retrying import keep_trying

REFRESH_S = 30.0  # a name may move to another address
LIVE_SEND_BUFFER = (
    4096  # bytes, up to 30 fps: while a link is away the kernel keeps a few datagrams, not seconds of them
)


@dataclass(frozen=True)
class UdpDestination(Destination):
    """Another protocol over UDP is a subclass with its own `scheme`, `formats` and perhaps `default_port`."""

    port: int
    ttl: int = 1  # of multicast datagrams
    interface: str | None = None

    kind = "udp"
    scheme: ClassVar[str] = "udp"
    formats: ClassVar[tuple[str, ...]] = ("json", "binary")
    default_port: ClassVar[int | None] = None
    set_up: ClassVar[str] = ""  # what must be done in the receiving program, which no sender can check

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        host, port = read_address(cls.scheme, address, cls.default_port)
        options = read_options(query, *(("format", "fields") if len(cls.formats) > 1 else ()), "ttl", "interface")
        format = read_choice(options, "format", *cls.formats)
        if "fields" in options and format != "binary":
            raise UsageError("JSON has every field; to choose some, add format=binary")
        if "interface" in options and sys.platform != "linux":
            raise UsageError("interface works only on Linux; without it, the routing table chooses")
        return cls(
            format,
            host,
            fields=read_fields(options),
            port=port,
            ttl=read_integer("ttl", options.get("ttl", "1"), 0, 255),
            interface=options.get("interface"),
        )

    def __str__(self) -> str:
        return url_of(self.scheme, self.target, self.port)

    def open(self, run: Run) -> Sink:
        return UdpSink(self, live=run.live, fps=run.fps)

    def check(self, fps: float) -> Iterator[Finding]:
        try:
            address = look_up(self.target, self.port)
        except OSError as error:
            cure = "check its spelling, or use the receiver's IP address"
            yield Finding("problem", str(self), f"the name does not resolve ({error.strerror})", cure)
            return
        try:
            with socket.socket(address.family, socket.SOCK_DGRAM) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
                if self.interface:
                    probe.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, os.fsencode(self.interface))
                probe.connect(address.sockaddr)  # only asks the routing table
        except OSError as error:
            tool = {"win32": "ipconfig", "darwin": "ifconfig"}.get(sys.platform, "ip address")
            yield Finding("problem", str(self), str(error.strerror), f"check the network with {tool}")
        else:
            yield Finding("ok", str(self), f"there is a route to {address.sockaddr[0]}")
            if self.set_up:
                yield Finding("note", str(self), "UDP does not tell whether anything listens", self.set_up)


class OscDestination(UdpDestination):
    scheme = "osc"
    formats = ("osc",)


class UdpSink(Sink):
    def __init__(self, destination: UdpDestination, *, live: bool, fps: float | None) -> None:
        self._destination = destination
        self._live = live
        self._buffer = round(LIVE_SEND_BUFFER * max((fps or 0) / 30, 1))  # a faster camera rides out as long a pause
        self._trouble = Trouble(destination)
        self._socket: socket.socket | None = None
        self._address: Address | None = None
        self._closed = threading.Event()
        try:
            self._address = look_up(destination.target, destination.port, socket.AI_NUMERICHOST)
        except OSError:
            tried = threading.Event()
            resolving = (lambda: self._resolve(tried), self._closed, RETRY_LONGEST_S, REFRESH_S)
            threading.Thread(target=keep_trying, args=resolving, name="pupiledge-resolver", daemon=True).start()
            tried.wait(FIRST_TRY_S)

    def _resolve(self, tried: threading.Event) -> bool:
        try:
            self._address = look_up(self._destination.target, self._destination.port)
        except OSError as error:
            if self._address is None:  # otherwise the last answer is the best guess
                self._trouble.report(f"cannot resolve the name ({error.strerror}); still trying", lost=0)
            return False
        finally:
            tried.set()
        return True

    def _open(self, family: socket.AddressFamily) -> socket.socket:
        """Never connected: a connected socket fails every second send while nobody listens."""
        self._socket = sender = socket.socket(family, socket.SOCK_DGRAM)
        sender.setblocking(False)
        if self._live:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, self._buffer)
        if family == socket.AF_INET:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            sender.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, self._destination.ttl)
        else:
            sender.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, self._destination.ttl)
        if self._destination.interface:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, os.fsencode(self._destination.interface))
        return sender

    def _drop_socket(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None

    def send(self, data: bytes) -> None:
        address = self._address
        if address is None:
            self._trouble.count_loss()
            return
        if self._socket is not None and self._socket.family != address.family:
            self._drop_socket()
        try:
            (self._socket or self._open(address.family)).sendto(data, address.sockaddr)
        except BlockingIOError:
            self._trouble.report("the receiver is away or the network is slow; records are left out")
        except OSError as error:
            self._drop_socket()  # its interface may come back under another index
            self._trouble.report(f"cannot send ({error.strerror}); still trying")
        else:
            self._trouble.delivered()

    def close(self, deadline: float) -> None:
        self._closed.set()
        self._drop_socket()
