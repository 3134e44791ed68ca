"""What is known of one person in a stream: where they are, since when, and whether they stay there."""

from typing import Any

import numpy as np

from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.vision import timing
from pupiledge.vision.following import Track

STAY_SHIFT = 0.6  # eye distances, or about 4 cm: a slow walk covers ten times that in a stay's time
RETURN_REACH = 1.5  # eye distances from where they were lost; it doubles while they are waited for
# The ratios by which one person's eye distance may change. Whatever comes in front of a face squeezes its fit or draws
# it away, so just after a loss the narrower one holds.
SAME_SIZE, WIDEST_SAME_SIZE = 1.15, 1.3
LEAST_EVIDENCE = 0.75  # of their usual evidence, for a face to be theirs just after a loss; a half hidden one has less


class Person:
    """Times are the clock's."""

    before: EyeLine  # their line in the frame before

    def __init__(self, track: Track, now: float) -> None:
        self.id: int | None = None  # given when they are first reported
        self.sure = self._stayed_before = False  # whether they were ever beyond doubt a face, and stayed elsewhere
        self.arrived = self.seen = self._settled = now
        self.line = self._place = track.line  # now, and when they settled
        self._usual_length, self._usual_evidence = track.length, track.evidence
        self.sighted(track, now)

    def sighted(self, track: Track, now: float) -> None:
        self.track, self._counted = track, now
        self.memory: Any = None  # the caller's, for as long as they are followed without a break
        self._moved(now)

    def follow(self, frame: np.ndarray, now: float) -> bool:
        """False if they are lost in this frame."""
        track = self.track
        length, evidence = track.length, track.evidence
        if not track.follow(frame, now):
            return False
        if track.rests:  # the next whole fit makes up for any creeping
            self.before, self.line, self.seen = self.line, track.line, now
            return True
        if not _is_as_large(length, track.length, WIDEST_SAME_SIZE):
            return False
        held, self._counted = now - self._counted, now  # neither changes while they rest
        share = held / timing.USUAL_FACE_S if held < timing.USUAL_FACE_S else 1.0
        self._usual_length += (length - self._usual_length) * share
        self._usual_evidence += (evidence - self._usual_evidence) * share
        self._moved(now)
        return True

    def _moved(self, now: float) -> None:
        track = self.track
        line, shift = track.line, track.shift
        if shift(self._place, line) > STAY_SHIFT:
            self._stayed_before, self._place, self._settled = self.has_stayed, line, now
        self.before, self.line, self.seen = self.line, line, now
        self.size, self.sure = track.size, self.sure or track.sure

    @property
    def stays(self) -> bool:
        return self.seen - self._settled >= timing.STAY_S

    @property
    def has_stayed(self) -> bool:
        return self._stayed_before or self.stays

    def could_be(self, track: Track, now: float) -> bool:
        """The longer they have been out of sight, the more may have changed."""
        leeway = min((now - self.seen) / timing.WAIT_S, 1)
        is_near = self.line.near(track.line, RETURN_REACH * (1 + leeway))
        is_as_plain = track.evidence >= (1 - leeway) * LEAST_EVIDENCE * self._usual_evidence
        most = SAME_SIZE + (WIDEST_SAME_SIZE - SAME_SIZE) * leeway
        return is_near and is_as_plain and _is_as_large(self._usual_length, track.length, most)

    def is_back_as(self, other: "Person") -> bool:
        """Whether someone of their size has just appeared where they were last seen."""
        is_in_place = other.arrived == other.seen and self.line.near(other.line, RETURN_REACH)
        return is_in_place and _is_as_large(self._usual_length, other.line.length, WIDEST_SAME_SIZE)


def _is_as_large(length: float, other: float, most: float) -> bool:
    return length / most < other < length * most
