"""What is wrong with a serial port. It is not opened, since that resets an Arduino."""

import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from pupiledge.system.serial_port import DEBUG_SOCKET, DEBUG_SOCKET_CURE, ENABLE_UART, is_debug_socket, ports
from pupiledge.system.systemd import unit_properties

CONSOLES = Path("/proc/consoles")  # each line ends with a device's major:minor
HEADER_UART = "/dev/serial0"
_HEADER_NAMES = ("serial0", "ttyS0", "ttyAMA0")


def _is_console(device: str) -> bool:
    number = os.stat(device).st_rdev
    consoles = CONSOLES.read_text().split() if CONSOLES.exists() else []
    login = unit_properties(f"serial-getty@{os.path.basename(device)}.service")
    return f"{os.major(number)}:{os.minor(number)}" in consoles or login.get("ActiveState") == "active"


def _group_name(gid: int) -> str:
    import grp

    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return str(gid)


def port_problems(path: str) -> Iterator[tuple[str, str]]:
    """What is wrong, and its cure."""
    device, attached = ports.real_name(path), ports.attached_ports()
    if not (device in attached if sys.platform == "win32" else os.path.exists(device)):
        others = f"; these are here: {', '.join(attached)}" if attached else ""
        yield "no such port", ENABLE_UART if os.path.basename(path) in _HEADER_NAMES else f"plug it in{others}"
        return
    if sys.platform == "win32":  # only opening it would tell more
        return
    if not stat.S_ISCHR(os.stat(device).st_mode):
        yield "not a serial port", "name a device such as /dev/serial0 or /dev/ttyACM0"
        return
    if is_debug_socket(device):
        yield DEBUG_SOCKET, DEBUG_SOCKET_CURE
    if _is_console(device):
        yield f"the Linux console is on {device}", ENABLE_UART
    elif not os.access(device, os.R_OK | os.W_OK):
        group = _group_name(os.stat(device).st_gid)
        cure = f"run sudo usermod -aG {'dialout' if group == 'root' else group} $USER, and log in again"
        yield f"this user may not use {device}, whose group is {group}", cure
