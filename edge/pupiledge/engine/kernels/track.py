"""One person's eyes from frame to frame: their fits, the head's direction, and the sample that is read from them.

It is one kernel because between a camera's frames the caches go cold, and each step through Python then costs as much
as a stage of the cascade. What it may do by itself is set by `Limits`; every other case it leaves to its caller.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels.directions import head_direction
from pupiledge.engine.kernels.fits import Fitter
from pupiledge.engine.kernels.following import EyeFollower
from pupiledge.engine.kernels.lines import EyePair, corners_of, eye_line
from pupiledge.engine.kernels.readout import Readout, Rules
from pupiledge.records.sample import Appearance, Sample


class Limits(NamedTuple):
    """Shifts are in eye distances."""

    sure_q12: int  # how sure each score of an eye must be for the next frame to start from its points
    scorings: int  # eyes that have been scored so often need a whole fit
    still_shift: float  # in a frame
    unchanged_s: float  # with smoothing, how long eyes that look the same keep their scores, or their whole sample
    quick_head_shift: float  # the head is read again at once after this,
    usual_head_shift: float  # after this if it was last read `usual_head_s` ago,
    usual_head_s: float
    still_head_s: float  # and after this long in any case


class Track:
    """With no `follower`, every frame needs a whole fit."""

    def __init__(
        self,
        rules: Rules,
        limits: Limits,
        follower: EyeFollower | None,
        fit_head: Fitter | None,
        eyes: EyePair,
        smoothing: bool,
    ) -> None:
        self._limits, self._follower, self._fit_head, self._model = limits, follower, fit_head, rules.fingerprint
        self._readout, self._unchanged_s = Readout(rules, smoothing), limits.unchanged_s * smoothing
        self.eyes = eyes
        self.line = self._before = self._head_line = eye_line(corners_of(eyes))
        self._is_still, self._scorings = False, 0
        self._look = self._anchor = self._scored = b""
        self._scored_at = self._head_t = self._rests_until = -inf
        self._turn: complex | None = None
        self._sample: Sample | None = None

    def fitted(self, frame: np.ndarray, t: float, eyes: EyePair) -> None:
        """Go on from a whole fit."""
        self._move(eyes)
        if self._follower:
            self._look = self._scored = self._follower.look(frame, eyes, self.line)
            self._anchor = self._follower.anchor(frame, eyes, self.line) if self._are_sure(eyes) else b""
            self._scored_at, self._scorings = t, 0

    def follow(self, frame: np.ndarray, t: float) -> bool:
        """False if a whole fit is needed."""
        anchor, self._anchor = self._anchor, b""
        if not (anchor and self._follower):
            return False
        scored = self._scored if 0 <= t - self._scored_at < self._unchanged_s else b""
        before = self.line if self._is_still else self._before
        if not (followed := self._follower.follow(frame, self.eyes, self.line, before, anchor, scored)):
            return False
        eyes, look, is_scored = followed
        if is_scored:
            if not self._are_sure(eyes):
                return False
            self._scored, self._scored_at, self._scorings = look, t, self._scorings + 1
        self._move(eyes)
        self._look, self._anchor = look, anchor if self._scorings < self._limits.scorings else b""
        return True

    def read(self, frame: np.ndarray, t: float, id: int, focal_share: float, eyes: EyePair | None) -> Sample:
        """`focal_share` is the focal length in the frame's longer sides. `eyes` may stand in for the track's own."""
        if self._fit_head and self._is_head_due(t):
            self._turn, self._head_line, self._head_t = head_direction(self._fit_head, frame, self.line), self.line, t
        self._shape, self._focal_share, self._had_stand_in = frame.shape[:2], focal_share, bool(eyes)
        reading = self._readout.read(
            eyes or self.eyes, self.line, self._turn, self._shape, max(self._shape) * focal_share, t
        )
        left, right, corners, gaze, head, remembered = reading
        appearance, self._rests_until = None, -inf
        if self._follower and gaze and gaze.valid and right.valid and left.valid:
            earlier = self._sample.appearance or () if self._sample else ()
            self._look = self._look or self._follower.look(frame, self.eyes, self.line)
            appearance = Appearance((self._look, *earlier[:remembered]))
            if remembered and self._is_still:  # a gaze that remembers no frame is following a glance
                self._rests_until = t + self._unchanged_s
        self._sample = Sample(True, left, right, corners, id, gaze, head, (), appearance, None, (), self._model)
        return self._sample

    def carry(self, frame: np.ndarray, t: float) -> Sample | None:
        """The last sample itself if the eyes rest, else `follow` and `read` as before. None if that will not do."""
        if not (self._follower and self._sample and self._sample.id and frame.shape[:2] == self._shape):
            return None
        if t < self._rests_until and self._follower.is_unchanged(frame, self.eyes, self.line, self._look):
            return self._sample
        if self._had_stand_in or not self.follow(frame, t):
            return None
        return self.read(frame, t, self._sample.id, self._focal_share, None)

    def _move(self, eyes: EyePair) -> None:
        self.eyes, self._before, self.line = eyes, self.line, eye_line(corners_of(eyes))
        self._is_still, self._rests_until = self._before.shift_to(self.line) < self._limits.still_shift, -inf

    def _are_sure(self, eyes: EyePair) -> bool:
        return all(min(eye.presence, eye.accuracy, -eye.shut) > self._limits.sure_q12 for eye in eyes)

    def _is_head_due(self, t: float) -> bool:
        age, limits = t - self._head_t, self._limits
        longest = limits.usual_head_shift if age > limits.usual_head_s else limits.quick_head_shift
        return not 0 < age < limits.still_head_s or self._head_line.shift_to(self.line) > longest
