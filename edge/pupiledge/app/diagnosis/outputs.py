"""Whether each destination can be reached. Nothing is sent, and no port is opened, since that resets an Arduino."""

import glob
import grp
import os
import socket
import stat
from collections.abc import Iterator
from pathlib import Path

from pupiledge.app.diagnosis.systemd import unit_properties
from pupiledge.app.settings import Settings
from pupiledge.sinks import Destination, parse_destination
from pupiledge.sinks.serial_link import baud_shortfall
from pupiledge.sinks.udp import look_up
from pupiledge.sources.base import CAMERA_FPS
from pupiledge.system.finding import Finding

CONSOLES = Path("/proc/consoles")  # each line ends with a device's major:minor
HEADER_UART = "/dev/serial0"
_HEADER_NAMES = ("serial0", "ttyS0", "ttyAMA0")
_ENABLE_UART = "run sudo firmware_scripts/install.sh --enable-uart, and reboot"


def _usb_ports() -> list[str]:
    return sorted(glob.glob("/dev/serial/by-id/*") or glob.glob("/dev/ttyACM*") + glob.glob("/dev/ttyUSB*"))


def _is_console(device: str) -> bool:
    number = os.stat(device).st_rdev
    consoles = CONSOLES.read_text().split() if CONSOLES.exists() else []
    login = unit_properties(f"serial-getty@{os.path.basename(device)}.service")
    return f"{os.major(number)}:{os.minor(number)}" in consoles or login.get("ActiveState") == "active"


def _group_name(gid: int) -> str:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return str(gid)


def _port_problems(path: str) -> Iterator[tuple[str, str]]:
    """What is wrong, and its cure."""
    device = os.path.realpath(path)
    if not os.path.exists(device):
        others = f"; these are here: {', '.join(_usb_ports())}" if _usb_ports() else ""
        yield "no such port", _ENABLE_UART if os.path.basename(path) in _HEADER_NAMES else f"plug it in{others}"
        return
    if not stat.S_ISCHR(os.stat(device).st_mode):
        yield "not a serial port", "name a device such as /dev/serial0 or /dev/ttyACM0"
        return
    if os.path.basename(device) == "ttyAMA10":
        yield "this is the Pi 5's debug socket, not pins 8 and 10", f"{_ENABLE_UART}, then use serial:/dev/ttyAMA0"
    if _is_console(device):
        yield f"the Linux console is on {device}", _ENABLE_UART
    elif not os.access(device, os.R_OK | os.W_OK):
        group = _group_name(os.stat(device).st_gid)
        cure = f"run sudo usermod -aG {'dialout' if group == 'root' else group} $USER, and log in again"
        yield f"this user may not use {device}, whose group is {group}", cure


def _check_port(destination: Destination, fps: float) -> Iterator[Finding]:
    findings = [Finding("problem", str(destination), *problem) for problem in _port_problems(destination.target)]
    if shortfall := baud_shortfall(destination, fps):
        findings.append(Finding("problem", str(destination), shortfall))
    text = f"{os.path.realpath(destination.target)} at {destination.baud} baud"
    yield from findings or [Finding("ok", str(destination), text)]


def _check_route(destination: Destination) -> Finding:
    try:
        address = look_up(destination.target, destination.port)
    except OSError as error:
        cure = "check its spelling, or use the receiver's IP address"
        return Finding("problem", str(destination), f"the name does not resolve ({error.strerror})", cure)
    try:
        with socket.socket(address.family, socket.SOCK_DGRAM) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            if destination.interface:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, os.fsencode(destination.interface))
            probe.connect(address.sockaddr)  # only asks the routing table
    except OSError as error:
        return Finding("problem", str(destination), str(error.strerror), "check the network with ip address")
    return Finding("ok", str(destination), f"there is a route to {address.sockaddr[0]}")


def check_outputs(settings: Settings, *, configured: bool) -> Iterator[Finding]:
    """`configured` says that the settings come from a file, which is then expected to name an output."""
    destinations = [parse_destination(text) for text in settings.out or ()]
    if configured and not destinations:
        yield Finding("note", "outputs", "none is configured, so the service sends nothing", "set out in that file")
    for destination in destinations:
        if destination.kind == "serial":
            yield from _check_port(destination, settings.fps or CAMERA_FPS)
        elif destination.kind == "udp":
            yield _check_route(destination)
        elif os.path.isabs(folder := os.path.dirname(destination.target)) and not os.path.isdir(folder):
            yield Finding("problem", str(destination), f"there is no folder {folder}", "make it, or mount its disk")
    if all(destination.kind != "serial" for destination in destinations):
        ports = glob.glob(HEADER_UART) + _usb_ports()
        yield Finding("note", "serial ports", f"none is used; found {', '.join(ports) or 'none'}")
        for port in ports:
            yield from (Finding("note", f"serial:{port}", *problem) for problem in _port_problems(port))
