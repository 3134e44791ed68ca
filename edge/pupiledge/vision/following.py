"""Following one face from a frame to the next, by the cheapest means that will do."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from math import exp, inf
from typing import NamedTuple

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.fits import places_in
from pupiledge.engine.kernels.following import Follower
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.engine.kernels.measuring import MEASURED, Measures
from pupiledge.model.parts import Model, Thresholds
from pupiledge.vision import timing
from pupiledge.vision.eyes import EyeFinder, one_eye
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.searching import Sighting, sighting_of

STILL_SHIFT = 0.012  # eye distances in a frame; less is mostly noise, which must not be carried forwards
LID_SHIFT = 0.02  # eye widths. The corners move with the lids, so an anchor taken in a blink would skew the gaze


class Means(NamedTuple):
    """What the tracks of one model share."""

    faces: FaceFinder
    eyes: EyeFinder
    follower: Follower | None
    measure: Callable[[EyePair, tuple[int, ...]], tuple[Measures, Measures]]
    thresholds: Thresholds


def means_of(model: Model, engine: Engine) -> Means:
    """A model that cannot say whether an eye is shut gets a whole fit on every frame."""
    follower = engine.follower if "shut" in model.eye.scores else None
    measure = partial(engine.measure, places_in(one_eye(model)[0], MEASURED))
    return Means(FaceFinder(model, engine), EyeFinder(model, engine), follower, measure, model.thresholds)


class Track:
    """One face's `eyes` with their `measures` and `look`, and their `line` with its `length`.

    Its `size`, `evidence` and `sure` are of the last check. It `rests` if a step has moved it no more than noise does.
    """

    eyes: EyePair
    _before: EyeLine  # the line from which the eyes are heading on
    _anchor: bytes
    _anchor_gaps: float
    _run_left: int  # the frames that may still do without a whole fit

    def __init__(self, means: Means, frame: np.ndarray, sighting: Sighting, now: float) -> None:
        self._faces, self._finder, self._follower, self._measure, self._thresholds = means
        self._shape, self._both_seen = frame.shape, -inf
        self._sure_confidence, self._surely_open = 1 / (1 + exp(-means.thresholds.sure_eye)), -means.thresholds.sure_eye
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
        follower, last = self._follower, self.line
        assert follower
        eyes, line, look, step, shift, length = follower.follow(frame, self.eyes, last, self._before, self._anchor)
        right, left = measures = self._measure(eyes, self._shape)
        lid_shift = (right[3] + left[3] - self._anchor_gaps) * 0.5
        if step > self._thresholds.longest_step or abs(lid_shift) > LID_SHIFT or not self._are_sure(right, left):
            return False
        self.eyes, self.measures, self.look, self.line, self.length = eyes, measures, look, line, length
        self.rests = shift < STILL_SHIFT
        self._before = line if self.rests else last
        self._run_left -= 1
        return True

    def _whole_fit(self, frame: np.ndarray, now: float) -> EyePair | None:
        """The eye cascade. The face cascade joins it if an eye is lost, or if a check is due."""
        faces, finder, thresholds = self._faces, self._finder, self._thresholds
        eyes = finder.fit(frame, self.line)
        line = eye_line(corners_of(eyes))
        shift = self.line.shift_to(line)
        if thresholds.refit_shift < shift < 2 * thresholds.lost_shift:
            eyes = finder.fit(frame, line)
            line = eye_line(corners_of(eyes))
            shift = self.line.shift_to(line)
        holds = shift < thresholds.lost_shift and eyes[0].presence > 0 < eyes[1].presence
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
        follower, last, line = self._follower, self.line, eye_line(corners_of(eyes))
        self.eyes, self.line, self.length, self.rests = eyes, line, line.length, False
        right, left = self.measures = self._measure(eyes, self._shape)
        self._before = line if last.shift_to(line) < STILL_SHIFT else last
        self._anchor, self.look = follower.anchor(frame, eyes, line) if follower else (b"", b"")
        self._anchor_gaps = right[3] + left[3]
        self._run_left = self._thresholds.longest_run if follower and self._are_sure(right, left) else 0

    def _are_sure(self, right: Measures, left: Measures) -> bool:
        """That they are open, and well fitted."""
        (_, _, right_shut, _, right_confidence, _), (_, _, left_shut, _, left_confidence, _) = right, left
        return right_confidence > self._sure_confidence < left_confidence and right_shut < self._surely_open > left_shut
