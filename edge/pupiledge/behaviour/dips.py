"""One stretch of frames in which the lids are lower than usual, and what it was."""

from math import inf
from typing import NamedTuple

from pupiledge.behaviour.times import EventTimes
from pupiledge.records.sample import BLINK, WINK_LEFT, WINK_RIGHT, Event

SHORTEST_LOOK_S = 0.21  # eyes that look down rest there for longer than this, and lids that blink do not
LONGEST_UNEVEN_S = 0.35  # of a blink that shuts only one eye
LONGEST_PARTIAL_S = 0.45  # of a blink that shuts neither eye
LONGEST_MISS_S = 0.15  # eyes that have long been shut may seem hidden for so long
NOISES = 6.0  # a blink that shuts no eye must be this many times deeper than the lids' usual change in a frame
MOST_COVERED = 0.5  # of the frames; with more, a hand came over one eye, and the other may be its edge
LEAST_SHUT = 0.75  # of the frames of a long blink
# Shares of the usual gap.
MOVING = 0.88  # under this the lids are on their way
PARTIAL = 0.85  # a quick blink may never shut the eyes, but takes both under this
SQUINTING = 0.55  # the open eye of a wink stays over this
NEARLY_SHUT = 0.45
TOGETHER = 0.33  # lids that stay down and over this are looking down, however shut they seem
REOPENED = 0.55  # lids that have risen this far are open, although they may stay lower than they were


class Lids(NamedTuple):
    """One frame of a dip. An eye that is not seen follows the other."""

    t: float
    dt: float
    right: float  # shares of the usual gap
    left: float
    right_shut: bool
    left_shut: bool
    covered: bool  # an eye that was seen before the dip is now hidden
    looks_down: bool

    @property
    def mean(self) -> float:
        return (self.right + self.left) / 2

    @property
    def shut(self) -> int:
        return self.right_shut + self.left_shut


class Dip:
    """Its times lie halfway between two frames."""

    def __init__(self, first: Lids) -> None:
        self.since = first.t - first.dt / 2
        self.shut_until = -inf  # when an eye was last shut
        self.both_shut_since = inf
        self._frames: list[Lids] = []
        self._lowest = inf

    def is_over(self, lids: Lids) -> bool:
        return bool(self._frames) and not lids.shut and lids.mean >= min(MOVING, REOPENED + self._lowest)

    def add(self, lids: Lids) -> None:
        now = lids.t - lids.dt / 2
        if lids.shut:
            if self.shut_until == -inf and now - self.since > SHORTEST_LOOK_S:  # a blink from a downward look
                self.since = now
            self.shut_until = now + lids.dt
        if lids.shut == 2:
            self.both_shut_since = min(self.both_shut_since, now)
        self._frames.append(lids)
        self._lowest = min(self._lowest, lids.mean)

    def outlasts_a_miss(self, t: float) -> bool:
        return self.shut_until - self.both_shut_since > SHORTEST_LOOK_S and t - self.shut_until < LONGEST_MISS_S

    @property
    def is_closure(self) -> bool:
        """Whether the lids have been together ever since both eyes shut."""
        frames = [frame for frame in self._frames if frame.t > self.both_shut_since]
        together = sum(frame.shut == 2 and frame.mean < TOGETHER and not frame.covered for frame in frames)
        return together >= LEAST_SHUT * len(frames)

    def event(self, end: float, times: EventTimes, noise: float) -> tuple[Event, ...]:
        """`noise` is the lids' usual change in a frame."""
        frames = self._frames
        if sum(frame.covered for frame in frames) > MOST_COVERED * len(frames):
            return ()
        kind = BLINK if self._is_blink(noise) else self._wink(times.wink)
        return (Event(kind, self.since, end - self.since),) if kind else ()

    def _is_blink(self, noise: float) -> bool:
        frames, lowest = self._frames, self._lowest
        wider, shut = min(max(f.right, f.left) for f in frames), max(f.shut for f in frames)
        time_down = sum(frame.dt for frame in frames if frame.mean < (1 + lowest) / 2)
        if lowest > TOGETHER and time_down > LONGEST_PARTIAL_S:
            return False
        if shut == 2 or (shut and wider < SQUINTING and time_down < 2 * LONGEST_UNEVEN_S):
            return True
        if not shut and min(frames, key=lambda frame: frame.mean).looks_down:
            return False
        if shut or min(min(frame.right, frame.left) for frame in frames) < NEARLY_SHUT:
            return wider < PARTIAL and time_down < LONGEST_UNEVEN_S
        return wider < PARTIAL and time_down < SHORTEST_LOOK_S and 1 - lowest > NOISES * noise

    def _wink(self, shortest: float) -> str | None:
        """One eye was shut, and the other never was and stayed more than twice as wide."""
        frames = [frame for frame in self._frames if frame.shut]
        rights, lefts = (sum(values) for values in zip((0, 0), *((f.right, f.left) for f in frames), strict=True))
        if not frames or sum(frame.dt for frame in frames) + frames[0].dt / 2 < shortest:
            return None
        if not any(frame.left_shut for frame in frames) and lefts > 2 * rights:
            return WINK_RIGHT
        return WINK_LEFT if not any(frame.right_shut for frame in frames) and rights > 2 * lefts else None
