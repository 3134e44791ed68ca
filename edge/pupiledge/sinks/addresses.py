"""The HOST:PORT of a destination on the network."""

import ipaddress
import re
import socket
from typing import Any, NamedTuple

from pupiledge.errors import UsageError
from pupiledge.sinks.query import read_integer

_ADDRESS = re.compile(r"//(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/\[\]]+))(?::(?P<port>[0-9]{1,5}))?/?")
_HOST_NAME = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?", re.ASCII)


class Address(NamedTuple):
    family: socket.AddressFamily
    sockaddr: Any


def look_up(host: str, port: int, flags: int = 0) -> Address:
    """IPv4 if the host has it, since that is what most receivers bind. Can block for seconds; raises OSError."""
    answers = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM, flags=flags)
    family, _, _, _, sockaddr = min(answers, key=lambda answer: answer[0] != socket.AF_INET)
    return Address(family, sockaddr)


def _check_host(host: str, *, bracketed: bool) -> None:
    if bracketed or re.fullmatch(r"[0-9.]+", host):
        try:
            ipaddress.ip_address(host)
            host.encode("idna")  # as the socket module will, zone and all
        except ValueError:
            raise UsageError(f"{host} is not an IP address") from None
    elif len(host) > 253 or not _HOST_NAME.fullmatch(host):
        raise UsageError(f"{host!r} is not a host name")


def read_address(scheme: str, address: str, default_port: int | None, lowest_port: int = 1) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(address)
    if match is None or not (match["port"] or default_port):
        form = "HOST[:PORT]" if default_port else "HOST:PORT"
        raise UsageError(f"write {scheme}://{form}, with an IPv6 address in square brackets")
    host = match["ipv6"] or match["host"]
    _check_host(host, bracketed=bool(match["ipv6"]))
    return host, read_integer("the port", match["port"] or str(default_port), lowest_port, 65535)


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
