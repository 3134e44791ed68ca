"""Whether each destination can be reached. Nothing is sent."""

import glob
from collections.abc import Iterator

from pupiledge.app.settings import Settings
from pupiledge.sinks import parse_destination
from pupiledge.sinks.serial_checks import HEADER_UART, port_problems
from pupiledge.sinks.serial_link import SerialDestination
from pupiledge.sources.base import CAMERA_FPS
from pupiledge.system.finding import Finding
from pupiledge.system.serial_port import ports


def _unused_ports() -> Iterator[Finding]:
    found = glob.glob(HEADER_UART) + ports.attached_ports()
    yield Finding("note", "serial ports", f"none is used; found {', '.join(found) or 'none'}")
    for port in found:
        yield from (Finding("note", f"serial:{port}", *problem) for problem in port_problems(port))


def check_outputs(settings: Settings, *, configured: bool) -> Iterator[Finding]:
    """`configured` says that the settings come from a file, which is then expected to name an output."""
    destinations = [parse_destination(text) for text in settings.out or ()]
    if configured and not destinations:
        yield Finding("note", "outputs", "none is configured, so the service sends nothing", "set out in that file")
    for destination in destinations:
        yield from destination.check(settings.fps or CAMERA_FPS)
    if not any(isinstance(destination, SerialDestination) for destination in destinations):
        yield from _unused_ports()
