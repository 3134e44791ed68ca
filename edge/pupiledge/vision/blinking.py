"""Whether the lids are still enough for a gaze. A lid that moves drags the gaze by up to 20 degrees."""

from enum import Enum, auto

USUAL_S = 0.3  # the time constant of the usual gap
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


class Blinking:
    """Any phase ends when the lids are back at `usual`, or when they have rested."""

    __slots__ = ("_moved_to", "_phase", "_wait", "usual")

    def __init__(self) -> None:
        self._phase, self.usual, self._moved_to, self._wait = STILL, 0.0, 0.0, 0.0

    def is_still(self, gap: float, is_readable: bool, dt: float) -> bool:
        """`is_readable` says whether an eye is valid."""
        usual, phase = self.usual or gap, self._phase
        step = STEP * usual if STEP * usual > LEAST_STEP else LEAST_STEP
        if usual - gap < (step if phase is STILL else step / 2):
            self._phase, self.usual = STILL, usual + (gap - usual) * dt / (USUAL_S + dt)
            return True
        moved = gap - (usual if phase is STILL else self._moved_to)
        if not is_readable or moved > 2 * step or (moved <= -step and gap < DEEP * usual):
            self._phase, self._moved_to, self._wait = BLINKING, gap, RISEN_S
        elif moved <= -step and phase is not BLINKING:
            self._phase, self._moved_to, self._wait = FALLING, gap, FALLEN_S
        elif self._wait > dt:
            self._wait -= dt
        else:
            self._phase, self.usual = STILL, gap
        return self._phase is STILL
