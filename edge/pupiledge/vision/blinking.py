"""Whether the lids are still enough for a gaze. A lid that moves drags the gaze by up to 20 degrees."""

USUAL_S = 0.4  # the time constant of the usual gap: longer than a blink, and shorter than a look
STEP = 0.06  # of the usual gap. A smaller fall drags the gaze by about a degree
LEAST_STEP = 0.012  # eye widths; a narrow eye's noise is less
DEEP = 0.4  # of the usual gap. Lids that fall further are nearly always blinking
FALLEN_S = 0.05  # lids that have fallen and then rest so long look down; in a blink they would have moved on
RISEN_S = 0.15  # after a blink they rise ever more slowly, so they must rest for longer


def towards(usual: float, latest: float, dt: float) -> float:
    """What is usual, after one more frame."""
    return usual + (latest - usual) * dt / (USUAL_S + dt)


class Blinking:
    """Lids that leave their usual gap are still again once they are back, or have rested since their last move."""

    __slots__ = ("_moved_to", "_usual", "_wait")

    def __init__(self) -> None:
        self._usual = self._moved_to = self._wait = 0.0  # the seconds that they must yet rest

    def is_still(self, gap: float, is_valid: bool, is_shut: bool, dt: float) -> bool:
        """`is_valid` and `is_shut` say whether any eye is so. One of two shut eyes may seem open and valid."""
        usual, wait = self._usual or gap, self._wait
        step = STEP * usual if STEP * usual > LEAST_STEP else LEAST_STEP
        if usual - gap < (step / 2 if wait else step):
            self._usual, self._wait = towards(usual, gap, dt), 0.0
            return True
        moved = gap - (self._moved_to if wait else usual)
        has_fallen, has_risen = moved <= -step, moved > 2 * step  # a rise costs a longer wait, so it must be clearer
        if not is_valid or has_risen or (gap < DEEP * usual and (is_shut or has_fallen)):
            self._moved_to, self._wait = gap, RISEN_S
        elif has_fallen:
            self._moved_to, self._wait = gap, max(wait - dt, FALLEN_S)
        elif wait > dt:
            self._wait = wait - dt
        else:
            self._usual, self._wait = gap, 0.0
        return not self._wait
