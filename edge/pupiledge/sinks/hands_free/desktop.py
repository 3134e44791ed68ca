"""This machine's pointer and keys on Windows and macOS, through pynput."""

import ctypes
import sys
import time

from pupiledge.sinks.hands_free.delivery import KEY_HOLD_S, on_scale
from pupiledge.sinks.hands_free.key_names import Chord
from pupiledge.system.extras import lacking, require

MOVING_S = 0.02  # macOS presses where the pointer is, and it gets there a moment after it was sent
ALLOW = "allow your terminal in System Settings, under Privacy & Security and then Accessibility, and start it again"


def problem() -> tuple[str, str] | None:
    """What is wrong, and its cure."""
    if lack := lacking("pynput", "it"):
        return lack
    if sys.platform == "darwin":
        import HIServices  # as Quartz is, it is installed with pynput

        if not HIServices.AXIsProcessTrusted():  # its events would be dropped in silence
            return "macOS does not let this program control the computer", ALLOW
    return None


def _main_screen() -> tuple[int, int]:
    """Its size in the pointer's units, which pynput does not give. It changes when a tablet is turned."""
    if sys.platform == "win32":
        return ctypes.windll.user32.GetSystemMetrics(0), ctypes.windll.user32.GetSystemMetrics(1)
    import Quartz

    screen = Quartz.CGMainDisplayID()
    return Quartz.CGDisplayPixelsWide(screen), Quartz.CGDisplayPixelsHigh(screen)


class Mouse:
    hold_s = 0.0

    def __init__(self) -> None:
        library = require("pynput", "it").mouse
        self._mouse, self._button, self._is_pressed = library.Controller(), library.Button.left, False

    def write(self, place: complex, pressed: bool) -> None:
        width, height = _main_screen()
        if pressed:
            time.sleep(MOVING_S)
            self._mouse.press(self._button)
        elif self._is_pressed:
            self._mouse.release(self._button)
        else:
            self._mouse.position = on_scale(place, width - 1, height - 1)
        self._is_pressed = pressed

    def close(self) -> None:
        if self._is_pressed:
            self._mouse.release(self._button)


class Keyboard:
    hold_s = KEY_HOLD_S

    def __init__(self) -> None:
        library = require("pynput", "it").keyboard
        self._keyboard, self._named = library.Controller(), library.Key
        self._down: Chord = ()

    def write(self, chord: Chord, pressed: bool) -> None:
        for key in chord if pressed else reversed(self._down):
            self._keyboard.touch(key.name if len(key.name) == 1 else self._named[key.name], pressed)
        self._down = chord if pressed else ()

    def close(self) -> None:
        self.write((), False)
