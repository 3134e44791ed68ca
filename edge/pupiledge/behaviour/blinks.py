"""Telling a blink: both lids come down together, from where this person usually holds them, and soon rise again."""

from math import exp, inf
from typing import NamedTuple

from pupiledge.records.sample import HIDDEN, OPEN, SHUT, Event, Eye

LONGEST_BLINK_S = 1.0
LONGEST_PAUSE_S = 0.3  # between frames; across a longer one, nothing can be said of the lids
USUAL_S = 0.5  # the time constant of the usual gap and of its noise
SHORTEST_LOOK_S = 0.21  # eyes that look down rest there for longer than this, and lids that blink do not
SHORTEST_WINK_S = 0.35
LONGEST_PARTIAL_S = 0.45  # of a blink that shuts neither eye
NOISES = 6.0  # a blink that shuts no eye must be this many times deeper than the lids' usual change in a frame
# Shares of the usual gap.
MOVING = 0.88  # under this the lids are on their way
PARTIAL = 0.85  # a quick blink may never shut the eyes, but takes both under this
SQUINTING = 0.55  # the open eye of a wink stays over this
NEARLY_SHUT = 0.45
REOPENED = 0.55  # lids that have risen this far are open, although they may stay lower than they were
FIRST_NOISE = 0.04
LOOKING_DOWN = 0.6  # in a downward look the pupils sink by more than this share of what the gap loses


class _Lids(NamedTuple):
    """One frame of a dip."""

    dt: float
    mean: float  # shares of the usual gap
    wider: float
    shut: int  # how many eyes are; a hidden eye follows the other
    looks_down: bool


class BlinkWatcher:
    """For one person, from when they are found until they are lost."""

    def __init__(self) -> None:
        self._t = self._since = -inf  # the last frame's time, and when the dip began
        self._usual_right = self._usual_left = 0.0  # gaps; 0 until the eye has been seen open
        self._mean, self._noise, self._v = 1.0, FIRST_NOISE, 0.0  # `_v` is the pupils' before the dip
        self._dip: list[_Lids] = []

    def events(self, right: Eye, left: Eye, t: float) -> tuple[Event, ...]:
        """A blink is told on the frame in which it ends."""
        dt, self._t = t - self._t, t
        sees_right = right.state != HIDDEN and self._usual_right > 0
        sees_left = left.state != HIDDEN and self._usual_left > 0
        if not (0 < dt < LONGEST_PAUSE_S and (sees_right or sees_left)):
            self._start_afresh(right, left)
            return ()
        rights = (right.gap or 0.0) / self._usual_right if sees_right else (left.gap or 0.0) / self._usual_left
        lefts = (left.gap or 0.0) / self._usual_left if sees_left else rights
        first, second = right if sees_right else left, left if sees_left else right
        shut, mean, v = (first.state == SHUT) + (second.state == SHUT), (rights + lefts) / 2, (first.v + second.v) / 2
        if self._dip or shut or mean < MOVING:
            looks_down = v - self._v > LOOKING_DOWN * (1 - mean) * max(self._usual_right, self._usual_left)
            return self._follow_dip(_Lids(dt, mean, max(rights, lefts), shut, looks_down), right, left, t)
        share = 1 - exp(-dt / USUAL_S)
        self._noise += (abs(mean - self._mean) - self._noise) * share
        self._mean, self._v = mean, self._v + (v - self._v) / 2
        if right.state == OPEN:
            self._usual_right += ((right.gap or 0.0) - self._usual_right) * (share if sees_right else 1)
        if left.state == OPEN:
            self._usual_left += ((left.gap or 0.0) - self._usual_left) * (share if sees_left else 1)
        return ()

    def _start_afresh(self, right: Eye, left: Eye) -> None:
        self._dip, self._mean, self._v = [], 1.0, (right.v + left.v) / 2
        self._usual_right, self._usual_left = ((eye.gap or 0.0) * (eye.state == OPEN) for eye in (right, left))

    def _follow_dip(self, lids: _Lids, right: Eye, left: Eye, t: float) -> tuple[Event, ...]:
        dip, now = self._dip, t - lids.dt / 2
        if not dip:
            self._since = now
        has_shut = any(frame.shut for frame in dip)
        if lids.shut and not has_shut and now - self._since > SHORTEST_LOOK_S:  # a blink from a downward look
            self._since = now
        # The eyes rest, look down, squint or wink: this is now usual.
        if now - self._since >= (LONGEST_BLINK_S if lids.shut or has_shut else LONGEST_PARTIAL_S):
            self._start_afresh(right, left)
            return ()
        if not dip or lids.shut or lids.mean < min(MOVING, REOPENED + min(frame.mean for frame in dip)):
            dip.append(lids)
            return ()
        if lids.mean < MOVING:
            self._start_afresh(right, left)
        self._dip = []
        return (Event("blink", self._since, now - self._since),) if self._is_blink(dip) else ()

    def _is_blink(self, dip: list[_Lids]) -> bool:
        lowest, wider, shut = min(f.mean for f in dip), min(f.wider for f in dip), max(f.shut for f in dip)
        if shut == 2 or (shut and wider < SQUINTING):
            return True
        if not shut and min(dip, key=lambda frame: frame.mean).looks_down:
            return False
        time_down = sum(frame.dt for frame in dip if frame.mean < (1 + lowest) / 2)
        if shut or min(2 * frame.mean - frame.wider for frame in dip) < NEARLY_SHUT:  # the narrower eye
            return wider < PARTIAL and time_down < SHORTEST_WINK_S
        return wider < PARTIAL and time_down < SHORTEST_LOOK_S and 1 - lowest > NOISES * self._noise
