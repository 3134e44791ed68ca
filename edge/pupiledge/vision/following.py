"""Following one face from a frame to the next, by the cheapest means that will do."""

from itertools import cycle
from math import inf
from typing import NamedTuple

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.following import Follower
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.model.parts import ONE_Q12, Model, Thresholds
from pupiledge.vision import timing
from pupiledge.vision.eyes import EyeFinder
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.searching import Sighting, sighting_of

STILL_SHIFT = 0.012  # eye distances in a frame; less is mostly noise, which must not be carried forwards
LID_SHIFT = 0.02  # eye widths. The corners move with the lids, so an anchor taken in a blink would skew the gaze


class Means(NamedTuple):
    """What the tracks of one model share."""

    faces: FaceFinder
    eyes: EyeFinder
    follower: Follower | None
    thresholds: Thresholds


def means_of(model: Model, engine: Engine) -> Means:
    """A model that cannot say whether an eye is shut gets a whole fit on every frame."""
    follower = engine.follower if "shut" in model.eye.scores else None
    return Means(FaceFinder(model, engine), EyeFinder(model, engine), follower, model.thresholds)


class Track:
    """One face's `eyes`, their `line` and their `look`. Its `size`, `evidence` and `sure` are of the last check."""

    eyes: EyePair
    _before: EyeLine  # the line of the frame before
    _anchor: bytes
    _anchor_gaps: int
    _run_left: int  # the frames that may still do without a whole fit

    def __init__(self, means: Means, frame: np.ndarray, sighting: Sighting, now: float) -> None:
        self._means, self._both_seen = means, -inf
        self._checked(sighting, now)
        self.line = eye_line(corners_of(sighting.eyes))
        self._fitted(frame, sighting.eyes)

    def follow(self, frame: np.ndarray, now: float) -> bool:
        """Move on to this frame. False if the face has gone."""
        if self._run_left and now < self._check_due and self._step(frame):
            return True
        eyes = self._whole_fit(frame, now)
        if eyes:
            self._fitted(frame, self._kept_together(eyes, now))
        return eyes is not None

    def _step(self, frame: np.ndarray) -> bool:
        """The eye cascade's last stages alone, from where the eyes are heading."""
        _, _, follower, thresholds = self._means
        assert follower
        last = self.line
        before = last if self._before.shift_to(last) < STILL_SHIFT else self._before
        eyes, line, look, longest_step = follower.follow(frame, self.eyes, last, before, self._anchor)
        if longest_step > thresholds.longest_step or not self._are_sure(eyes):
            return False
        if abs(eyes[0].gap + eyes[1].gap - self._anchor_gaps) > 2 * LID_SHIFT * ONE_Q12:
            return False
        self.eyes, self.line, self.look, self._before = eyes, line, look, last
        self._run_left -= 1
        return True

    def _whole_fit(self, frame: np.ndarray, now: float) -> EyePair | None:
        """The eye cascade. The face cascade joins it if an eye is lost, or if a check is due."""
        faces, finder, _, thresholds = self._means
        eyes = finder.fit(frame, self.line)
        line = eye_line(corners_of(eyes))
        if thresholds.refit_shift < self.line.shift_to(line) < 2 * thresholds.lost_shift:
            eyes = finder.fit(frame, line)
            line = eye_line(corners_of(eyes))
        holds = self.line.shift_to(line) < thresholds.lost_shift and eyes[0].presence > 0 < eyes[1].presence
        if holds and now < self._check_due:
            return eyes
        face = faces.fit(frame, self.line)
        if face is None:
            return None
        if not (holds and face.line.shift_to(line) < thresholds.lost_shift):
            eyes = finder.fit_on_face(frame, face)
        sighting = sighting_of(face, eyes, thresholds)
        self._checked(sighting, now)
        return eyes if sighting.evidence >= thresholds.keep_face else None

    def _kept_together(self, eyes: EyePair, now: float) -> EyePair:
        """The edge of whatever covers an eye draws its fit away, so at first that eye moves with the other."""
        if self.eyes[0].presence > 0 < self.eyes[1].presence:
            self._both_seen = now
        if (eyes[0].presence > 0) == (eyes[1].presence > 0) or now - self._both_seen > timing.WAIT_S:
            return eyes
        seen = eyes[1].presence > 0
        new, old, hidden = eyes[seen], self.eyes[seen], eyes[not seen]
        shift = (new.outer_x - old.outer_x, new.outer_y - old.outer_y)
        points = (at + by for at, by in zip(self.eyes[not seen].points, cycle(shift)))
        carried = hidden._make((*hidden[: hidden.first_point], *points))
        return (carried, new) if seen else (new, carried)

    def _checked(self, sighting: Sighting, now: float) -> None:
        self.size, self.evidence, self.sure = sighting.face.size, sighting.evidence, sighting.sure
        self._check_due = now + timing.FACE_CHECK_S

    def _fitted(self, frame: np.ndarray, eyes: EyePair) -> None:
        _, _, follower, thresholds = self._means
        self.eyes, self._before, self.line = eyes, self.line, eye_line(corners_of(eyes))
        self._anchor, self.look = follower.anchor(frame, eyes, self.line) if follower else (b"", b"")
        self._anchor_gaps = eyes[0].gap + eyes[1].gap
        self._run_left = thresholds.longest_run if follower and self._are_sure(eyes) else 0

    def _are_sure(self, eyes: EyePair) -> bool:
        """That they are open, and well fitted."""
        (right, left), least = eyes, self._means.thresholds.sure_eye * ONE_Q12
        return min(right.presence, right.accuracy, -right.shut, left.presence, left.accuracy, -left.shut) > least
