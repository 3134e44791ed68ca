"""What the user means by keeping their eyes shut. It takes no wink, and one eye is enough."""

from collections import deque
from enum import Enum, auto
from itertools import pairwise
from math import inf
from statistics import median

from pupiledge.records.sample import BLIND_GAP_S, CLOSURE, HIDDEN, LONG_BLINK, SHUT, Gaze, Sample
from pupiledge.sinks.hands_free.turning import NECK_M

HOLD_S = 2.0  # eyes that stay shut this much longer than a long blink ask for a pause
DOZE_S = 9.0  # and eyes that may only be looking down, this much longer
UNSEEN_S = 0.6  # in all; with more time in which the eyes are neither shut nor valid, something was in the way
PAIR_S = 2.0  # between the two long blinks of a pair
FACING = 30.0  # degrees from the camera, within which the gaze must be after each of them
FACING_UP = 45.0  # a screen may reach further above a camera, and no lap lies that way
BEFORE_S = 0.7  # the time before a closure in which the eyes are taken as they usually are
BOWED = 5.0  # degrees. Shut lids make the head seem to nod by less, and a look at the lap takes it further
MET, MET_GAP = 0.3, 0.04  # the narrower of two shut eyes reads as under this share of its open gap, or these eye widths
SLIP = 1.1  # as a ratio
MEMORY_S, MEMORY = 0.03, 400  # between the samples that are kept; so many outlast the longest long blink


class Closure(Enum):
    BEGUN = auto()  # a long blink has been reached, and the eyes are still shut
    SINGLE = auto()  # they have opened after it
    PAIR = auto()  # likewise, and it closely followed another
    HELD = auto()  # they have stayed shut


def is_facing(gaze: Gaze | None) -> bool:
    return gaze is not None and gaze.valid and abs(gaze.yaw) < FACING and -FACING_UP < gaze.pitch < FACING


def seems_shut(sample: Sample) -> bool:
    is_looking = sample.gaze and sample.gaze.valid
    return not is_looking and any(eye and eye.state == SHUT for eye in (sample.left, sample.right))


def lid_gaps(sample: Sample) -> list[float]:
    return [eye.gap or 0.0 for eye in (sample.left, sample.right) if eye and eye.state != HIDDEN] or [0.0]


def _bow(before: list[Sample], during: list[Sample]) -> float:
    """In degrees, by the head's angle or by the swing of the eyes, whichever is more."""
    then, now = ([sample.head for sample in samples if sample.head] for samples in (before, during))
    if not (then and now):
        return 0.0
    nod = median(head.pitch for head in now) - median(head.pitch for head in then)
    sinking = median(head.elevation for head in then) - median(head.elevation for head in now)
    return max(nod, sinking * then[-1].distance / NECK_M)


def _looks_down(before: list[Sample], during: list[Sample]) -> bool:
    """Narrow eyes that look at the lap seem shut. But the head goes with them, or else the lids do not quite meet."""
    usual, gap = median(max(lid_gaps(sample)) for sample in before), median(min(lid_gaps(sample)) for sample in during)
    return _bow(before, during) > BOWED or gap > max(MET * usual, MET_GAP)


class ClosureWatcher:
    """For one person."""

    def __init__(self) -> None:
        self.since: float | None = None  # when the eyes shut, during a long blink
        self._t = self._told = self._pair_until = self._next_kept = -inf
        self._unseen, self._opened_at, self._is_doubtful = 0.0, inf, False
        self._kept: deque[tuple[float, Sample]] = deque(maxlen=MEMORY)

    def before(self, start: float) -> list[Sample]:
        """The last samples with a valid gaze, if there were any just before that time."""
        return [sample for t, sample in self._kept if 0 < start - t < BEFORE_S and sample.gaze and sample.gaze.valid]

    def has_slipped(self, start: float) -> bool:
        """Whether the distance has leapt since just before then. An eye that slips onto a rim seems to wink."""
        distances = [sample.head.distance for t, sample in self._kept if t > start - BEFORE_S and sample.head]
        return bool(distances) and max(distances) > SLIP * min(distances)

    def awaits_pair(self, sample: Sample, t: float) -> bool:
        """Whether a second long blink may still follow the last."""
        return t < self._pair_until or not (sample.gaze and sample.gaze.valid)

    def is_stale(self, t: float) -> bool:
        """Whether the eyes have gone unseen for a while since a second long blink was last awaited."""
        return t > self._pair_until + UNSEEN_S

    def is_wished(self) -> bool:
        """Whether a long blink is under way, and is not just a look down."""
        return self.since is not None and not self._is_doubtful

    def lose_sight(self) -> None:
        """A long blink that is under way can no longer click or resume, but may still be held for a pause."""
        self._kept.clear()
        self._unseen, self._opened_at, self._pair_until, self._next_kept = inf, -inf, -inf, -inf

    def step(self, sample: Sample, t: float) -> Closure | None:
        dt, self._t = t - self._t, t
        if t >= self._next_kept:
            self._next_kept = t + MEMORY_S
            self._kept.append((t, sample))
        if self.since is None:
            for event in sample.events:
                if event.kind == LONG_BLINK:
                    return self._begin(event.start, sample, t)
            return None
        for event in sample.events:
            if event.kind == CLOSURE:
                self._opened_at = event.start + event.duration
        gaze = sample.gaze
        if gaze and gaze.valid:
            return self._opened(self.since, is_facing(gaze)) if self._opened_at < inf else None
        if not seems_shut(sample):
            self._unseen += dt
        if t - self._told < (DOZE_S if self._is_doubtful else HOLD_S):
            return None
        self.since, self._pair_until = None, -inf
        return Closure.HELD

    def _begin(self, start: float, sample: Sample, t: float) -> Closure:
        # Eyes that look at the lap may be unreadable for a while before they seem shut.
        seen = (then for then, kept in reversed(self._kept) if then < start and kept.gaze and kept.gaze.valid)
        before = self.before((last_seen := next(seen, start)) + MEMORY_S)
        # A gap in the frames puts off the long blink, but must not put off the pause.
        steps = (later - then for (then, _), (later, _) in pairwise(self._kept) if then >= last_seen)
        self._told = t - sum(step for step in steps if step >= BLIND_GAP_S)
        self.since, self._unseen, self._opened_at = start, 0.0, inf
        during = [sample, *(kept for then, kept in self._kept if then > start)]
        self._is_doubtful = bool(before) and _looks_down(before, during)
        return Closure.BEGUN

    def _opened(self, since: float, facing: bool) -> Closure | None:
        second, self.since, self._pair_until = since < self._pair_until, None, -inf
        if self._unseen > UNSEEN_S or self._is_doubtful:
            return None
        if facing and second:
            return Closure.PAIR
        if facing:
            self._pair_until = self._opened_at + PAIR_S
        return Closure.SINGLE
