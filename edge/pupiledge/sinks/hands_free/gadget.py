"""Another computer's pointer, through the USB gadget that firmware_scripts/mouse/usb-gadget.sh makes."""

import os
import struct
from pathlib import Path

NODE = "/dev/pupiledge-mouse"  # udev's link to our own /dev/hidgN; another gadget could be a keyboard
GROUP = "pupiledge-gadget"
CONTROLLERS = Path("/sys/class/udc")
REPORT = struct.Struct("<BHH")  # buttons, x and y, as that script's descriptor says
SET_UP = "run sudo firmware_scripts/install.sh --enable-gadget, and reboot"
CABLE_CURE = "join the computer to a Zero's port marked USB, or a Pi 4's or 5's USB-C port, with a data cable"


def problem(node: str) -> tuple[str, str] | None:
    """What is wrong, and its cure."""
    path = Path(node)
    if not os.path.exists(path):
        if node != NODE:
            return f"there is no {node}", f"leave out device=, and {SET_UP}"
        if not any(CONTROLLERS.glob("*")):
            return "no USB port here can act as a device", f"on a Pi Zero, 3A+, 4 or 5, {SET_UP}"
        return f"there is no {node}", f"{SET_UP}; if it stays away, see journalctl -u pupiledge-gadget"
    if not (path.is_char_device() or path.is_fifo()):
        return f"{node} is not a device", "name one such as /dev/hidg0"
    if not os.access(node, os.W_OK):
        return f"this user may not use {node}", f"run sudo usermod -aG {GROUP} $USER, and log in again"
    return None


def has_host() -> bool:
    return any(state.read_text().strip() == "configured" for state in CONTROLLERS.glob("*/state"))


class Gadget:
    """It holds one report. Until the computer has collected that, a write raises BlockingIOError."""

    def __init__(self, node: str) -> None:
        self._descriptor = os.open(node, os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)

    def write(self, x: int, y: int, pressed: bool) -> None:
        os.write(self._descriptor, REPORT.pack(pressed, x, y))

    def close(self) -> None:
        os.close(self._descriptor)
