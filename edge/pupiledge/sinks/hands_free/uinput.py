"""This machine's pointer, through the kernel's uinput."""

import os

from pupiledge.errors import PupiledgeError
from pupiledge.sinks.hands_free.delivery import FULL_SCALE
from pupiledge.system.extras import require

NODE = "/dev/uinput"
GROUP = "pupiledge-uinput"
SET_UP = "run sudo firmware_scripts/install.sh --enable-mouse, or follow docs/guides/pointer.md"


def problem(node: str) -> tuple[str, str] | None:
    """What is wrong, and its cure."""
    try:
        require("evdev", "it")
    except PupiledgeError as error:
        cause, _, cure = str(error).rpartition(": ")
        return cause, cure
    if not os.path.exists(node):
        return f"there is no {node}", SET_UP
    if not os.access(node, os.R_OK | os.W_OK):
        return f"this user may not use {node}", f"{SET_UP}; then sudo usermod -aG {GROUP} $USER, and log in again"
    return None


class Uinput:
    """The kernel lets go of its buttons when it is closed, however the process ends."""

    def __init__(self, node: str) -> None:
        from evdev import AbsInfo, UInput, UInputError, ecodes

        class WriteOnly(UInput):
            def _find_device(self, *_: object) -> None:  # type: ignore[override]
                """evdev would try for 2 s to read its own events, which only the group `input` may do."""

        axis = AbsInfo(value=0, min=0, max=FULL_SCALE, fuzz=0, flat=0, resolution=0)
        # With just these three buttons, udev takes it for a mouse and the kernel does not take it for a joystick.
        buttons = [ecodes.BTN_LEFT, ecodes.BTN_RIGHT, ecodes.BTN_MIDDLE]
        events: dict = {ecodes.EV_KEY: buttons, ecodes.EV_ABS: [(ecodes.ABS_X, axis), (ecodes.ABS_Y, axis)]}
        try:
            self._device = WriteOnly(events, "pupiledge pointer", bustype=ecodes.BUS_VIRTUAL, devnode=node)
        except UInputError as error:
            raise OSError(0, str(error)) from error
        self._codes = (ecodes.EV_ABS, ecodes.ABS_X), (ecodes.EV_ABS, ecodes.ABS_Y), (ecodes.EV_KEY, ecodes.BTN_LEFT)

    def write(self, x: int, y: int, pressed: bool) -> None:
        for (kind, code), value in zip(self._codes, (x, y, pressed), strict=True):
            self._device.write(kind, code, value)
        self._device.syn()

    def close(self) -> None:
        self._device.close()
