"""What the user means by keeping their eyes shut. It takes no wink, and one eye is enough."""

from enum import Enum, auto
from math import inf

from pupiledge.records.sample import CLOSURE, LONG_BLINK, SHUT, Sample

HOLD_S = 2.0  # eyes that stay shut this much longer than a long blink ask for a pause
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
        self._t = self._told = self._pair_until = -inf
        self._unseen, self._opened_at = 0.0, inf

    def step(self, sample: Sample, t: float) -> Closure | None:
        dt, self._t = t - self._t, t
        if self.since is None:
            for event in sample.events:
                if event.kind == LONG_BLINK:
                    self.since, self._told, self._unseen, self._opened_at = event.start, t, 0.0, inf
                    return Closure.BEGUN
            return None
        for event in sample.events:
            if event.kind == CLOSURE:
                self._opened_at = event.start + event.duration
        gaze = sample.gaze
        if gaze and gaze.valid:
            is_facing = max(abs(gaze.yaw), abs(gaze.pitch)) < FACING
            return self._opened(self.since, is_facing) if self._opened_at < inf else None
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
            self._pair_until = self._opened_at + PAIR_S
        return Closure.SINGLE
