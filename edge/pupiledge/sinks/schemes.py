"""The table of outputs. A new one is a module with a Destination in it, and a row here."""

import os
import pkgutil
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pupiledge.errors import UsageError
from pupiledge.sinks.destination import Destination


class Scheme(NamedTuple):
    form: str  # as the help and the error messages show it
    destination: str  # MODULE:CLASS, imported only when a DEST names the scheme


# A key is how a DEST begins ("udp:"), how its file's name ends (".csv"), or all that stands before its options ("-").
SCHEMES = {
    "-": Scheme("-", "pupiledge.sinks.standard_output:StandardOutput"),
    ".jsonl": Scheme("NAME.jsonl", "pupiledge.sinks.recording:JsonRecording"),
    ".csv": Scheme("NAME.csv", "pupiledge.sinks.recording:CsvRecording"),
    "udp:": Scheme("udp://HOST:PORT", "pupiledge.sinks.udp:UdpDestination"),
    "osc:": Scheme("osc://HOST:PORT", "pupiledge.sinks.udp:OscDestination"),
    "serial:": Scheme("serial:DEVICE", "pupiledge.sinks.serial_link:SerialDestination"),
    "vrchat:": Scheme("vrchat://HOST", "pupiledge.sinks.vrchat:VrchatDestination"),
    "opentrack:": Scheme("opentrack://HOST", "pupiledge.sinks.opentrack:OpentrackDestination"),
    "lsl:": Scheme("lsl:NAME", "pupiledge.sinks.lsl:LslDestination"),
    "ws:": Scheme("ws://HOST:PORT", "pupiledge.sinks.servers.web:WebDestination"),
    "opengaze:": Scheme("opengaze://HOST:PORT", "pupiledge.sinks.servers.opengaze:OpenGazeDestination"),
    "mouse:": Scheme("mouse:[gadget]", "pupiledge.sinks.hands_free:MouseDestination"),
    "keys:": Scheme("keys:[gadget]", "pupiledge.sinks.hands_free:KeysDestination"),
}


def _forms() -> str:
    *most, last = (scheme.form for scheme in SCHEMES.values())
    return f"{', '.join(most)} or {last}"


FORMS = _forms()


def _split(text: str) -> tuple[Scheme, str, str]:
    """The scheme, the address and the query."""
    place, _, query = text.partition("?")
    name, colon, address = place.partition(":")
    if not name.startswith(".") and (scheme := SCHEMES.get(name.lower() + colon)):
        return scheme, address, query
    if not address.startswith("//"):
        for path, _, query in ((text, "", ""), text.rpartition("?")):  # a file's name may hold a "?" itself
            if scheme := SCHEMES.get(os.path.splitext(path)[1].lower()):
                return scheme, path, query
    if re.match(r"/dev/(tty|cu\.)|(?i:com[0-9]+)($|\?)", text):
        raise UsageError(f"for a serial port write serial:{text}")
    raise UsageError(f"expected {_forms()}")


def parse_destination(text: str) -> Destination:
    """Touches no file, device or network. Raises UsageError, naming `text` and what is wrong with it."""
    try:
        if "\0" in text:
            raise UsageError("it contains a zero byte")
        scheme, address, query = _split(text)
        destination: type[Destination] = pkgutil.resolve_name(scheme.destination)
        return destination.parse(address, query)
    except UsageError as error:
        raise UsageError(f"destination {text!r}: {error}") from None


def parse_destinations(texts: Sequence[str]) -> list[Destination]:
    """Parse each, and refuse two that would write over each other."""
    destinations: dict[Hashable, Destination] = {}
    for destination in map(parse_destination, texts):
        if destination.place in destinations:
            raise UsageError(f"{destination} is named twice as a destination")
        destinations[destination.place] = destination
    return list(destinations.values())
