"""A datagram per record: unicast, broadcast or multicast, over IPv4 or IPv6."""

import os
import socket
import threading
from typing import Any, NamedTuple

from pupiledge.sinks.base import FIRST_TRY_S, RETRY_FIRST_S, RETRY_LONGEST_S, Trouble
from pupiledge.sinks.destination import Destination

REFRESH_S = 30.0  # a name may move to another address
LIVE_SEND_BUFFER = 4096  # bytes: while a link is away the kernel keeps a few datagrams, not seconds of them


class Address(NamedTuple):
    family: socket.AddressFamily
    sockaddr: Any


def look_up(host: str, port: int, flags: int = 0) -> Address:
    """IPv4 if the host has it, since that is what most receivers bind. Can block for seconds; raises OSError."""
    answers = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM, flags=flags)
    family, _, _, _, sockaddr = min(answers, key=lambda answer: answer[0] != socket.AF_INET)
    return Address(family, sockaddr)


class UdpSink:
    failed = False

    def __init__(self, destination: Destination, *, live: bool) -> None:
        self._destination = destination
        self._live = live
        self._trouble = Trouble(destination)
        self._socket: socket.socket | None = None
        self._address: Address | None = None
        self._closed = threading.Event()
        try:
            self._address = look_up(destination.target, destination.port, socket.AI_NUMERICHOST)
        except OSError:
            tried = threading.Event()
            threading.Thread(target=self._keep_resolving, args=(tried,), name="pupiledge-resolver", daemon=True).start()
            tried.wait(FIRST_TRY_S)

    def _keep_resolving(self, tried: threading.Event) -> None:
        retry = RETRY_FIRST_S
        while not self._closed.is_set():
            try:
                self._address = look_up(self._destination.target, self._destination.port)
                pause, retry = REFRESH_S, RETRY_FIRST_S
            except OSError as error:
                if self._address is None:  # otherwise the last answer is the best guess
                    self._trouble.report(f"cannot resolve the name ({error.strerror}); still trying", lost=0)
                pause, retry = retry, min(2 * retry, RETRY_LONGEST_S)
            tried.set()
            self._closed.wait(pause)

    def _open(self, family: socket.AddressFamily) -> socket.socket:
        """Never connected: a connected socket fails every second send while nobody listens."""
        self._socket = sender = socket.socket(family, socket.SOCK_DGRAM)
        sender.setblocking(False)
        if self._live:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, LIVE_SEND_BUFFER)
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
