"""When and where to click."""

from collections import deque
from math import inf

from pupiledge.records.sample import DWELL, Sample

LONGEST_BLIND_S = 0.45  # a blink does not end a dwell
LEAVING_AREAS = 1.5  # how far the pointer must go from a dwell's click before there can be another
FALLING_S = 0.2  # lids on their way down may drag the pointer for this long before the eyes count as shut
FINDING_S = 0.7  # after a start, the pointer may take this long to come to the first place of rest
TRAIL_S = 0.02  # between the places that are remembered
TRAIL = 50


class Dwelling:
    """The pointer itself must rest: the eyes reach a target well before a head has brought the pointer there.

    The tracker's dwells tell how long it must rest, so that `--dwell` sets both.
    """

    def __init__(self, area: float) -> None:
        self._area, self._needed = area, inf
        self._t = self._since = -inf
        self._rest = 0j
        self._spent: complex | None = None
        self._started = inf

    def interrupt(self) -> None:
        self._t = -inf

    def start_afresh(self) -> None:
        """The first place of rest gets no click: the user is finding the pointer there, and has not chosen it."""
        self._t, self._needed, self._started = -inf, inf, inf

    def is_due(self, sample: Sample, aim: complex, place: complex, t: float) -> bool:
        """For a frame with a valid gaze, in which the user aims at the screen."""
        for event in sample.events:
            if event.kind == DWELL:  # one that is reached during a blink is told late
                self._needed = min(self._needed, event.duration)
        if t - self._started < FINDING_S:
            self._spent, self._started = place, min(self._started, t)
        elif self._spent is not None and abs(place - self._spent) > LEAVING_AREAS * self._area:
            self._spent = None
        if abs(place - self._rest) > self._area or t - self._t > LONGEST_BLIND_S:
            self._rest, self._since = place, t
        self._t = t
        if self._spent is not None or t - self._since < self._needed or abs(aim - place) > LEAVING_AREAS * self._area:
            return False
        self._spent = place
        return True


class Trail:
    """Where the pointer has lately been while the user aimed it with a valid gaze."""

    def __init__(self) -> None:
        self._places: deque[tuple[float, complex]] = deque(maxlen=TRAIL)

    def add(self, place: complex, t: float) -> None:
        if not self._places or t - self._places[-1][0] >= TRAIL_S:
            self._places.append((t, place))

    def clear(self) -> None:
        self._places.clear()

    def before_closing(self, shut_at: float) -> complex | None:
        """None if the user was not aiming just then."""
        lately = (place for t, place in reversed(self._places) if 0 <= shut_at - FALLING_S - t < LONGEST_BLIND_S)
        return next(lately, None)
