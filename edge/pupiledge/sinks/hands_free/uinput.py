"""This machine's pointer and keys on Linux, through the kernel's uinput."""

import os

from pupiledge.sinks.hands_free.delivery import FULL_SCALE, KEY_HOLD_S, on_scale
from pupiledge.sinks.hands_free.key_names import Chord
from pupiledge.system.extras import lacking

NODE = "/dev/uinput"
GROUP = "pupiledge-uinput"
SET_UP = "run sudo firmware_scripts/install.sh --enable-mouse, or follow docs/guides/pointer.md"


def problem() -> tuple[str, str] | None:
    """What is wrong, and its cure."""
    if lack := lacking("evdev", "it"):
        return lack
    if not os.path.exists(NODE):
        return f"there is no {NODE}", SET_UP
    if not os.access(NODE, os.R_OK | os.W_OK):
        return f"this user may not use {NODE}", f"{SET_UP}; then sudo usermod -aG {GROUP} $USER, and log in again"
    return None


class Uinput:
    """The kernel lets go of its buttons and keys when it is closed, however the process ends."""

    hold_s = 0.0

    def __init__(self, name: str, events: dict) -> None:
        from evdev import UInput, UInputError, ecodes

        class WriteOnly(UInput):
            def _find_device(self, *_: object) -> None:  # type: ignore[override]
                """evdev would try for 2 s to read its own events, which only the group `input` may do."""

        try:
            self._device = WriteOnly(events, name, bustype=ecodes.BUS_VIRTUAL, devnode=NODE)
        except UInputError as error:
            raise OSError(0, str(error)) from error

    def close(self) -> None:
        self._device.close()


class Mouse(Uinput):
    def __init__(self) -> None:
        from evdev import AbsInfo, ecodes

        axis = AbsInfo(value=0, min=0, max=FULL_SCALE, fuzz=0, flat=0, resolution=0)
        # With just these three buttons, udev takes it for a mouse and the kernel does not take it for a joystick.
        buttons = [ecodes.BTN_LEFT, ecodes.BTN_RIGHT, ecodes.BTN_MIDDLE]
        axes = [(ecodes.ABS_X, axis), (ecodes.ABS_Y, axis)]
        super().__init__("pupiledge pointer", {ecodes.EV_KEY: buttons, ecodes.EV_ABS: axes})
        self._codes = (ecodes.EV_ABS, ecodes.ABS_X), (ecodes.EV_ABS, ecodes.ABS_Y), (ecodes.EV_KEY, ecodes.BTN_LEFT)

    def write(self, place: complex, pressed: bool) -> None:
        for (kind, code), value in zip(self._codes, (*on_scale(place), pressed), strict=True):
            self._device.write(kind, code, value)
        self._device.syn()


class Keyboard(Uinput):
    hold_s = KEY_HOLD_S

    def __init__(self) -> None:
        from evdev import ecodes

        # udev takes it for a keyboard only if it has all of the first keys.
        super().__init__(
            "pupiledge keys", {ecodes.EV_KEY: [*range(ecodes.KEY_ESC, ecodes.KEY_DELETE + 1), ecodes.KEY_LEFTMETA]}
        )

    def write(self, chord: Chord, pressed: bool) -> None:
        from evdev import ecodes

        for key in chord if pressed else reversed(chord):
            self._device.write(ecodes.EV_KEY, ecodes.ecodes[f"KEY_{key.linux}"], pressed)
            self._device.syn()
