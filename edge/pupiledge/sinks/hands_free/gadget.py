"""Another computer's pointer and keys, through the USB gadget that firmware_scripts/mouse/usb-gadget.sh makes."""

import os
import struct
from pathlib import Path
from typing import NamedTuple

from pupiledge.sinks.hands_free.delivery import KEY_HOLD_S, on_scale
from pupiledge.sinks.hands_free.key_names import FIRST_MODIFIER, Chord


class Function(NamedTuple):
    node: str  # udev's link to our own /dev/hidgN, whose number could be another gadget's
    group: str
    option: str  # of the installer


MOUSE = Function("/dev/pupiledge-mouse", "pupiledge-gadget", "--enable-gadget")
RELATIVE = MOUSE._replace(node="/dev/pupiledge-relative")
KEYBOARD = Function("/dev/pupiledge-keyboard", "pupiledge-keyboard", "--enable-keyboard")
CONTROLLERS = Path("/sys/class/udc")
CABLE_CURE = "join the computer to a Zero's port marked USB, or a Pi 4's or 5's USB-C port, with a data cable"
LONGEST_STEP = 127


def problem(function: Function, node: str) -> tuple[str, str] | None:
    """What is wrong, and its cure."""
    path, set_up = Path(node), f"run sudo firmware_scripts/install.sh {function.option}, and reboot"
    if not os.path.exists(path):
        if node != function.node:
            return f"there is no {node}", f"leave out device=, and {set_up}"
        if not any(CONTROLLERS.glob("*")):
            return "no USB port here can act as a device", f"on a Pi Zero, 3A+, 4 or 5, {set_up}"
        return f"there is no {node}", f"{set_up}; if it stays away, see journalctl -u pupiledge-gadget"
    if not (path.is_char_device() or path.is_fifo()):
        return f"{node} is not a device", "name one such as /dev/hidg0"
    if not os.access(node, os.W_OK):
        return f"this user may not use {node}", f"run sudo usermod -aG {function.group} $USER, and log in again"
    return None


def has_host() -> bool:
    return any(state.read_text().strip() == "configured" for state in CONTROLLERS.glob("*/state"))


class Gadget:
    """It holds one report. Until the computer has collected that, a write raises BlockingIOError.

    The reports are as that script's descriptors say.
    """

    hold_s = 0.0

    def __init__(self, node: str) -> None:
        self._descriptor = os.open(node, os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)

    def close(self) -> None:
        os.close(self._descriptor)


class Mouse(Gadget):
    def write(self, place: complex, pressed: bool) -> None:
        os.write(self._descriptor, struct.pack("<BHH", pressed, *on_scale(place)))


class RelativeMouse(Gadget):
    """`counts` is what it sends across the screen and down it. It goes on past the edges, which only the host knows."""

    def __init__(self, node: str, counts: tuple[float, float]) -> None:
        super().__init__(node)
        self._counts = counts
        self._sent: tuple[int, int] | None = None

    def write(self, place: complex, pressed: bool) -> None:
        goal = round(place.real * self._counts[0]), round(place.imag * self._counts[1])
        while True:
            x, y = self._sent or goal
            across, down = (min(max(way, -LONGEST_STEP), LONGEST_STEP) for way in (goal[0] - x, goal[1] - y))
            os.write(self._descriptor, struct.pack("<Bbb", pressed, across, down))
            self._sent = x + across, y + down
            if self._sent == goal:
                return


class Keyboard(Gadget):
    hold_s = KEY_HOLD_S

    def write(self, chord: Chord, pressed: bool) -> None:
        usages = [key.usage for key in chord if pressed]
        modifiers = sum(1 << (usage - FIRST_MODIFIER) for usage in usages if usage >= FIRST_MODIFIER)
        keys = bytes(usage for usage in usages if usage < FIRST_MODIFIER)
        os.write(self._descriptor, struct.pack("Bx6s", modifiers, keys))
