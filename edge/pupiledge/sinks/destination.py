"""The DEST of `--out`, checked without touching a file, device or network."""

import ipaddress
import os
import re
from typing import Literal, NamedTuple

from pupiledge.errors import UsageError

DEFAULT_BAUD = 115_200
_FORMS = "-, NAME.jsonl, NAME.csv, udp://HOST:PORT, osc://HOST:PORT or serial:DEVICE"
_FILE_FORMATS = {".jsonl": "json", ".csv": "csv"}
_ADDRESS = re.compile(r"//(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/\[\]]+)):(?P<port>[0-9]{1,5})/?")
_HOST_NAME = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?", re.ASCII)


class Destination(NamedTuple):
    kind: Literal["stdout", "file", "udp", "serial"]  # OSC is "udp" in the format "osc"
    format: str  # "json", "csv", "lines", "binary" or "osc"
    target: str = ""  # a path, a host or a device
    port: int = 0
    baud: int = DEFAULT_BAUD
    ttl: int = 1  # of multicast datagrams
    interface: str | None = None

    def __str__(self) -> str:
        if self.kind == "udp":
            host = f"[{self.target}]" if ":" in self.target else self.target
            return f"{'osc' if self.format == 'osc' else 'udp'}://{host}:{self.port}"
        return {"stdout": "standard output", "file": self.target, "serial": f"serial:{self.target}"}[self.kind]


def _options(query: str, *allowed: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        name = name.lower()
        if name not in allowed:
            raise UsageError(f"unknown option {name!r}; this output takes {', '.join(allowed)}")
        if name in options:
            raise UsageError(f"{name} is given twice")
        if not value:
            raise UsageError(f"{name} needs a value")
        options[name] = value
    return options


def _format(options: dict[str, str], *choices: str) -> str:
    chosen = options.get("format", choices[0]).lower()
    if chosen not in choices:
        raise UsageError(f"format must be {' or '.join(choices)}, not {chosen!r}")
    return chosen


def _integer(name: str, text: str, lowest: int, highest: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or not lowest <= int(text) <= highest:
        raise UsageError(f"{name} must be a whole number from {lowest} to {highest}, not {text!r}")
    return int(text)


def _network(scheme: str, address: str, query: str) -> Destination:
    match = _ADDRESS.fullmatch(address)
    if match is None:
        raise UsageError(f"write {scheme}://HOST:PORT, with an IPv6 address in square brackets")
    host = match["ipv6"] or match["host"]
    if match["ipv6"] or re.fullmatch(r"[0-9.]+", host):
        try:
            ipaddress.ip_address(host)
            host.encode("idna")  # as the socket module will, zone and all
        except ValueError:
            raise UsageError(f"{host} is not an IP address") from None
    elif len(host) > 253 or not _HOST_NAME.fullmatch(host):
        raise UsageError(f"{host!r} is not a host name")
    options = _options(query, *(("format",) if scheme == "udp" else ()), "ttl", "interface")
    return Destination(
        "udp",
        "osc" if scheme == "osc" else _format(options, "json", "binary"),
        host,
        port=_integer("the port", match["port"], 1, 65535),
        ttl=_integer("ttl", options.get("ttl", "1"), 0, 255),
        interface=options.get("interface"),
    )


def _serial(device: str, query: str) -> Destination:
    if not device.strip("/"):
        raise UsageError("name the device, as in serial:/dev/serial0")
    options = _options(query, "baud", "format")
    baud = _integer("baud", options.get("baud", str(DEFAULT_BAUD)), 300, 12_000_000)
    return Destination("serial", _format(options, "lines", "binary"), re.sub("^/+", "/", device), baud=baud)


def _parse(text: str) -> Destination:
    if "\0" in text:
        raise UsageError("it contains a zero byte")
    place, _, query = text.partition("?")
    scheme, colon, rest = place.partition(":")
    scheme = scheme.lower()
    if place == "-":
        return Destination("stdout", _format(_options(query, "format"), "json", "csv"))
    if colon and scheme in ("udp", "osc"):
        return _network(scheme, rest, query)
    if colon and scheme == "serial":
        return _serial(rest, query)
    suffix = os.path.splitext(text)[1].lower()
    if suffix in _FILE_FORMATS and not rest.startswith("//"):
        return Destination("file", _FILE_FORMATS[suffix], os.path.expanduser(text))
    raise UsageError(f"for a serial port write serial:{text}" if text.startswith("/dev/tty") else f"expected {_FORMS}")


def parse_destination(text: str) -> Destination:
    """Raises UsageError, naming `text` and what is wrong with it."""
    try:
        return _parse(text)
    except UsageError as error:
        raise UsageError(f"destination {text!r}: {error}") from None
