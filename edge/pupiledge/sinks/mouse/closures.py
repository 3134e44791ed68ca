"""What the user means by keeping their eyes shut. It takes no wink, and one eye is enough."""

from enum import Enum, auto
from math import inf

from pupiledge.records.sample import LONG_BLINK, SHUT, Sample

HOLD_S = 2.0  # eyes that stay shut this much longer than a long blink ask for a pause
OPEN_S = 0.2  # a valid gaze must last this long to end a closure, so that a flutter does not
UNSEEN_S = 0.6  # in all; with more time in which the eyes are neither shut nor valid, something was in the way
PAIR_S = 2.0  # between the two long blinks of a pair
FACING = 30.0  # degrees from the camera, within which the gaze must be after each of them


class Closure(Enum):
    BEGUN = auto()  # a long blink has been reached, and the eyes are still shut
    SINGLE = auto()  # they have opened after it
    PAIR = auto()  # likewise, and it closely followed another
    HELD = auto()  # they have stayed shut


class ClosureWatcher:
    """For one person, while their face stays in view."""

    def __init__(self) -> None:
        self.since: float | None = None  # when the eyes shut, during a long blink
        self._t = self._told = self._blind = self._pair_until = -inf
        self._unseen = 0.0

    def step(self, sample: Sample, t: float) -> Closure | None:
        dt, self._t = t - self._t, t
        if self.since is None:
            for event in sample.events:
                if event.kind == LONG_BLINK:
                    self.since, self._told, self._blind, self._unseen = event.start, t, t, 0.0
                    return Closure.BEGUN
            return None
        gaze = sample.gaze
        if gaze and gaze.valid:
            if t - self._blind < OPEN_S + dt / 2:
                return None
            return self._opened(self.since, max(abs(gaze.yaw), abs(gaze.pitch)) < FACING)
        self._blind = t
        if not any(eye and eye.state == SHUT for eye in (sample.left, sample.right)):
            self._unseen += dt
        if t - self._told < HOLD_S:
            return None
        self.since, self._pair_until = None, -inf
        return Closure.HELD

    def _opened(self, since: float, facing: bool) -> Closure | None:
        second, self.since, self._pair_until = since < self._pair_until, None, -inf
        if self._unseen > UNSEEN_S:
            return None
        if facing and second:
            return Closure.PAIR
        if facing:
            self._pair_until = self._blind + PAIR_S
        return Closure.SINGLE
