"""A UDP port or a serial port to read records from."""

import ipaddress
import select
import socket
import struct
import sys
from typing import Any, Protocol

from pupiledge.errors import PupiledgeError
from pupiledge.receiving.decoding import Received, StreamDecoder, decode_datagram
from pupiledge.sinks.addresses import look_up
from pupiledge.sinks.serial_link import SerialDestination
from pupiledge.sinks.udp import UdpDestination
from pupiledge.system.serial_port import open_port, warn_of_debug_socket

_LARGEST_DATAGRAM = 65_535


class Inlet(Protocol):
    def read(self, timeout: float) -> tuple[object, list[Received | None]]:
        """Who sent it, and what came within `timeout`: None for something damaged."""

    def close(self) -> None: ...


class UdpInlet:
    def __init__(self, place: UdpDestination) -> None:
        self._fields = place.fields
        try:
            family, sockaddr = look_up(place.target, place.port)
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
            if family == socket.AF_INET6:
                self._socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            host = ipaddress.ip_address(sockaddr[0])
            if host.is_multicast:
                self._join(host.packed, sockaddr, socket.if_nametoindex(place.interface) if place.interface else 0)
            else:
                self._socket.bind(sockaddr)
        except OSError as error:
            raise PupiledgeError(f"cannot listen on {place}: {error.strerror or error}") from error

    def _join(self, group: bytes, sockaddr: Any, interface: int) -> None:
        sharing = socket.SO_REUSEPORT if sys.platform == "darwin" else socket.SO_REUSEADDR
        self._socket.setsockopt(socket.SOL_SOCKET, sharing, 1)  # a group may have many listeners
        binds_to_group = self._socket.family == socket.AF_INET and sys.platform != "win32"
        self._socket.bind(sockaddr if binds_to_group else ("", sockaddr[1]))  # Windows wants this before the join
        if self._socket.family == socket.AF_INET:
            request = group + (struct.pack("=4xi", interface) if interface else bytes(4))  # ip_mreqn or ip_mreq
            self._socket.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, request)
        else:
            self._socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, group + struct.pack("=I", interface))

    def read(self, timeout: float) -> tuple[object, list[Received | None]]:
        if not select.select([self._socket], [], [], timeout)[0]:
            return None, []
        data, sender = self._socket.recvfrom(_LARGEST_DATAGRAM)
        return sender, [decode_datagram(data, self._fields)]

    def close(self) -> None:
        self._socket.close()


class SerialInlet:
    def __init__(self, place: SerialDestination) -> None:
        self._device = place.target
        warn_of_debug_socket(place.target)
        self._port = open_port(place.target, place.baud, exclusive=False)  # TX may be looped back to RX
        self._decoder = StreamDecoder(place.fields)

    def read(self, timeout: float) -> tuple[object, list[Received | None]]:
        try:
            data = self._port.read(timeout)
        except OSError as error:
            raise PupiledgeError(f"{self._device} was unplugged, or another program reads from it") from error
        return self._device, self._decoder.feed(data)

    def close(self) -> None:
        self._port.close()
