"""Whether the lids are still enough for a gaze. A lid that moves drags the gaze by up to 20 degrees."""

from enum import Enum, auto

USUAL_S = 0.4  # the time constant of the usual gap: longer than a blink, and shorter than a look
STEP = 0.06  # of the usual gap. A smaller fall drags the gaze by about a degree
LEAST_STEP = 0.012  # eye widths; a narrow eye's noise is less
DEEP = 0.4  # of the usual gap. Lids that fall further are nearly always blinking
FALLEN_S = 0.05  # lids that have fallen and then rest so long look down; in a blink they would have moved on
RISEN_S = 0.15  # after a blink they rise ever more slowly, so they must rest for longer


class Phase(Enum):
    STILL = auto()
    FALLING = auto()  # in a blink or a look down
    BLINKING = auto()  # they have gone deep, or are on their way back


STILL, FALLING, BLINKING = Phase


def towards(usual: float, latest: float, dt: float) -> float:
    """What is usual, after one more frame."""
    return usual + (latest - usual) * dt / (USUAL_S + dt)


class Blinking:
    """Any phase ends when the lids are back at their usual gap, or when they have rested."""

    __slots__ = ("_moved_to", "_phase", "_usual", "_wait")

    def __init__(self) -> None:
        self._phase, self._usual, self._moved_to, self._wait = STILL, 0.0, 0.0, 0.0

    def is_still(self, gap: float, is_valid: bool, is_shut: bool, dt: float) -> bool:
        """`is_valid` and `is_shut` say whether any eye is so. One of two shut eyes may seem open and valid."""
        usual, phase = self._usual or gap, self._phase
        step = STEP * usual if STEP * usual > LEAST_STEP else LEAST_STEP
        if usual - gap < (step if phase is STILL else step / 2):
            self._phase, self._usual = STILL, towards(usual, gap, dt)
            return True
        moved = gap - (usual if phase is STILL else self._moved_to)
        if not is_valid or moved > 2 * step or (gap < DEEP * usual and (is_shut or moved <= -step)):
            self._phase, self._moved_to, self._wait = BLINKING, gap, RISEN_S
        elif moved <= -step and phase is not BLINKING:
            self._phase, self._moved_to, self._wait = FALLING, gap, FALLEN_S
        elif self._wait > dt:
            self._wait -= dt
        else:
            self._phase, self._usual = STILL, gap
        return self._phase is STILL
