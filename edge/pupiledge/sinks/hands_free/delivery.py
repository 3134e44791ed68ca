"""Getting moves and whole clicks to a device that may be busy, asleep or away, without holding up a frame."""

import threading
import time
from collections import deque
from collections.abc import Callable
from math import inf
from typing import Protocol

from pupiledge.errors import PupiledgeError
from pupiledge.sinks.base import Trouble

FULL_SCALE = 32767
FRESH_S = 0.25  # a move or a click that has waited longer is left out: the screen may show something else by now
BUSY_S = 0.002  # the first pause for a device that still holds the last report
AWAY_S = 0.05


class Device(Protocol):
    def write(self, x: int, y: int, pressed: bool) -> None: ...
    def close(self) -> None: ...


def _units(place: complex) -> tuple[int, int]:
    return round(place.real * FULL_SCALE), round(place.imag * FULL_SCALE)


class Delivery:
    """A thread writes, so a release follows its press at once even if no further frame comes.

    Places are x + yj, each from 0 to 1. `connect` opens the device again after an error, or raises PupiledgeError.
    """

    def __init__(self, name: str, connect: Callable[[], Device], device: Device | None) -> None:
        self._connect, self._device, self._trouble = connect, device, Trouble(name)
        self._moves: deque[tuple[complex, float]] = deque(maxlen=1)
        self._clicks: deque[tuple[complex, float]] = deque(maxlen=8)
        self._work, self._end = threading.Event(), inf
        self.move(0.5 + 0.5j)  # also lifts a button that a killed run has left down
        self._thread = threading.Thread(target=self._run, name="pupiledge-mouse", daemon=True)
        self._thread.start()

    def move(self, place: complex) -> None:
        self._moves.append((place, time.monotonic() + FRESH_S))
        self._work.set()

    def click(self, place: complex) -> None:
        self._clicks.append((place, time.monotonic() + FRESH_S))
        self._work.set()

    def close(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._work.set()
        self._thread.join(seconds + 2 * AWAY_S)

    def _run(self) -> None:
        while self._end == inf or self._clicks or self._moves:
            if self._clicks:
                self._click(*self._clicks.popleft())
            elif self._moves:
                place, stale = self._moves.popleft()
                self._write(*_units(place), False, stale)
            else:
                self._work.wait()
                self._work.clear()
        self._disconnect()

    def _click(self, place: complex, stale: float) -> None:
        # The move before it shows that the computer is collecting reports, so no press lies in wait for a sleeping
        # one. It is one unit off, since a repeated place is ignored, and another mouse may have moved the pointer.
        x, y = _units(place)
        if self._write(x ^ 1, y, False, stale) and self._write(x, y, True, stale):
            self._write(x, y, False, inf)

    def _write(self, x: int, y: int, pressed: bool, stale: float) -> bool:
        pause, cause = BUSY_S, "the computer is not taking the mouse's reports, perhaps because it sleeps"
        while time.monotonic() < min(stale, self._end):
            try:
                self._device = self._device or self._connect()
                self._device.write(x, y, pressed)
            except BlockingIOError:
                pass
            except PupiledgeError as error:
                cause = str(error)
            except OSError as error:
                cause = "no computer is plugged in" if isinstance(error, BrokenPipeError) else str(error.strerror)
                self._disconnect()
            else:
                self._trouble.delivered()
                return True
            time.sleep(pause)
            pause = min(2 * pause, AWAY_S)
        self._trouble.report(f"{cause}; still trying")
        return False

    def _disconnect(self) -> None:
        if self._device:
            self._device.close()
            self._device = None
