"""Getting moves and whole presses to a device that may be busy, asleep or away, without holding up a frame."""

import threading
import time
from collections import deque
from collections.abc import Callable
from math import inf
from typing import Generic, Protocol, TypeVar

from pupiledge.errors import PupiledgeError
from pupiledge.sinks.base import Trouble

FULL_SCALE = 32767
FRESH_S = 0.25  # a move or a press that has waited longer is left out: the screen may show something else by now
BUSY_S = 0.002  # the first pause for a device that still holds the last report
AWAY_S = 0.05
KEY_HOLD_S = 0.08  # programs for switches take a shorter press for a bounce

What = TypeVar("What", contravariant=True)  # a place as x + yj in fractions of the screen, or keys


class Device(Protocol[What]):
    hold_s: float  # how long a press lasts

    def write(self, what: What, pressed: bool) -> None: ...
    def close(self) -> None: ...


def on_scale(place: complex, width: int = FULL_SCALE, height: int = FULL_SCALE) -> tuple[int, int]:
    """From 0 to each of those. A place beside the screen is at its edge."""
    return round(min(max(place.real, 0), 1) * width), round(min(max(place.imag, 0), 1) * height)


class Delivery(Generic[What]):
    """A thread writes, so a release follows its press even if no further frame comes.

    `connect` opens the device again after an error, or raises PupiledgeError. `first` is written at the start, which
    also lifts what a killed run has left down.
    """

    def __init__(
        self, name: str, connect: Callable[[], Device[What]], device: Device[What] | None, first: What
    ) -> None:
        self._connect, self._device, self._trouble = connect, device, Trouble(name)
        self._moves: deque[tuple[What, float]] = deque(maxlen=1)
        self._presses: deque[tuple[What, What, float]] = deque(maxlen=8)
        self._work, self._end = threading.Event(), inf
        self.move(first)
        self._thread = threading.Thread(target=self._run, name=f"pupiledge-{name}", daemon=True)
        self._thread.start()

    def move(self, what: What) -> None:
        self._moves.append((what, time.monotonic()))
        self._work.set()

    def press(self, what: What, lead: What) -> None:
        """`lead` is written first. It shows that reports are collected, so no press awaits a sleeping computer."""
        self._presses.append((what, lead, time.monotonic()))
        self._work.set()

    def close(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._work.set()
        self._thread.join(seconds + 2 * AWAY_S)

    def _run(self) -> None:
        held = 0.0  # presses that come in a row wait for each other, which does not make them stale
        while self._end == inf or self._presses or self._moves:
            if self._presses:
                what, lead, asked = self._presses.popleft()
                held += self._press(what, lead, asked + held + FRESH_S)
            elif self._moves:
                what, asked = self._moves.popleft()
                self._write(what, False, asked + held + FRESH_S)
            else:
                held = 0.0
                self._work.wait()
                self._work.clear()
        self._disconnect()

    def _press(self, what: What, lead: What, stale: float) -> float:
        """Returns how long it was held."""
        if not (self._write(lead, False, stale) and self._write(what, True, stale) and self._device):
            return 0.0
        hold_s = self._device.hold_s if self._end == inf else 0.0
        time.sleep(hold_s)
        self._write(what, False, inf)
        return hold_s

    def _write(self, what: What, pressed: bool, stale: float) -> bool:
        pause, cause = BUSY_S, "the computer is not taking its reports, perhaps because it sleeps"
        while time.monotonic() < min(stale, self._end):
            try:
                self._device = self._device or self._connect()
                self._device.write(what, pressed)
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
