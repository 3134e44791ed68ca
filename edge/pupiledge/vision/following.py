"""Following one face from a frame to the next, by the cheapest means that will do."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from math import exp, inf
from typing import NamedTuple

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.fits import packed, places_in
from pupiledge.engine.kernels.following import Followed, Follower
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.engine.kernels.measuring import MEASURED, PRESENCE, Measures
from pupiledge.model.parts import Model, Thresholds
from pupiledge.vision import timing
from pupiledge.vision.eyes import EyeFinder, one_eye
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.searching import Sighting, sighting_of

STILL_SHIFT = 0.012  # eye distances in a frame; less is mostly noise, which must not be carried forwards
LID_SHIFT = 0.02  # eye widths. The corners move with the lids, so places taken in a blink would skew the gaze
FIRST_RUN = 2  # steps after a move or a blink. They repeat the error of their whole fit, which is then at its largest


class Means(NamedTuple):
    """What the tracks of one model share."""

    faces: FaceFinder
    eyes: EyeFinder
    follower: Follower | None
    measure: Callable[[bytes, tuple[int, ...]], tuple[Measures, Measures]]
    shift: Callable[[EyeLine, EyeLine], float]
    thresholds: Thresholds


def means_of(model: Model, engine: Engine) -> Means:
    """A model that cannot say whether an eye is shut gets a whole fit on every frame."""
    follower = engine.follower if "shut" in model.eye.scores else None
    measure = partial(engine.measure, places_in(one_eye(model)[0], MEASURED))
    return Means(FaceFinder(model, engine), EyeFinder(model, engine), follower, measure, engine.shift, model.thresholds)


class Track:
    """One face's packed eye `fits` with their `measures` and `look`, and their `line` with its `length`.

    Its `size`, `evidence` and `sure` are of the last check. It `rests` if a step has moved it no more than noise does.
    """

    fits: bytes
    line: EyeLine
    _course: bytes
    _goes_on: bool  # whether the eyes are expected to move as they last did
    _first_gap: float  # in the last whole fit; infinity if no step may follow it
    _steps_left: int  # before the next one

    def __init__(self, means: Means, frame: np.ndarray, sighting: Sighting, now: float) -> None:
        self._faces, self._finder, self._follower, self._measure, self.shift, self._thresholds = means
        self._longest_step, self._both_seen = means.thresholds.longest_step, -inf
        self._sure_confidence, self._surely_open = 1 / (1 + exp(-means.thresholds.sure_eye)), -means.thresholds.sure_eye
        self._checked(sighting, now)
        self.line = eye_line(corners_of(sighting.eyes))
        self._begin_run(self._described(frame, sighting.eyes), FIRST_RUN)

    @property
    def eyes(self) -> EyePair:
        return self._finder.named(self.fits)

    def follow(self, frame: np.ndarray, now: float) -> bool:
        """Move on to this frame, by one step if that will do. False if the face has gone."""
        if self._steps_left > 0 and now < self._check_due and self._follower is not None:
            followed = self._follower.follow(frame, self._course, self._goes_on)
            _, measures, _, _, _, step, shift, _ = followed
            if step <= self._longest_step and -LID_SHIFT <= self._sure_gap(measures) - self._first_gap <= LID_SHIFT:
                self.fits, self.measures, self.line, self.look, self._course, _, _, self.length = followed
                self.rests, self._goes_on = (True, False) if shift < STILL_SHIFT else (False, True)
                self._steps_left -= 1
                return True
            run = FIRST_RUN
        else:
            run = self._thresholds.longest_run if self._first_gap < inf else FIRST_RUN
        fitted = self._whole_fit(frame, now)
        if fitted is None:
            return False
        self._begin_run(self._kept_together(frame, fitted, now), run)
        return True

    def _whole_fit(self, frame: np.ndarray, now: float) -> Followed | None:
        """The eye cascade. The face cascade joins it if an eye is lost, or if a check is due."""
        thresholds = self._thresholds
        _, (right, left), line, _, _, _, shift, _ = fitted = self._fit(frame, self.line)
        if thresholds.refit_shift < shift < 2.0 * thresholds.lost_shift:
            _, (right, left), line, _, _, _, shift, _ = fitted = self._fit(frame, line)
        holds = shift < thresholds.lost_shift and right[PRESENCE] > 0.0 and left[PRESENCE] > 0.0
        if holds and now < self._check_due:
            return fitted
        face = self._faces.fit(frame, self.line)
        if face is None:
            return None
        if not (holds and face.line.shift_to(line) < thresholds.lost_shift):
            fitted = self._described(frame, self._finder.fit_on_face(frame, face))
        sighting = sighting_of(face, self._finder.named(fitted[0]), thresholds)
        self._checked(sighting, now)
        return fitted if sighting.evidence >= thresholds.keep_face else None

    def _fit(self, frame: np.ndarray, start: EyeLine) -> Followed:
        if self._follower is None:
            return self._described(frame, self._finder.fit(frame, start))
        return self._follower.fit(frame, start, self.line)

    def _described(self, frame: np.ndarray, eyes: EyePair) -> Followed:
        """Eyes that the follower did not find. They have no course, so the next frame gets a whole fit."""
        fits, line = packed(eyes), eye_line(corners_of(eyes))
        look = self._follower.look(frame, eyes[0].points + eyes[1].points, line) if self._follower else b""
        return fits, self._measure(fits, frame.shape), line, look, b"", 0.0, self.line.shift_to(line), line.length

    def _kept_together(self, frame: np.ndarray, fitted: Followed, now: float) -> Followed:
        """The edge of whatever covers an eye draws its fit away, so at first that eye moves with the other."""
        (was_right, was_left), (right, left) = self.measures, fitted[1]
        if was_right[PRESENCE] > 0.0 and was_left[PRESENCE] > 0.0:
            self._both_seen = now
        seen = left[PRESENCE] > 0.0
        if seen is (right[PRESENCE] > 0.0) or now - self._both_seen > timing.WAIT_S:
            return fitted
        eyes = self._finder.named(fitted[0])
        new, old, hidden = eyes[seen], self.eyes[seen], eyes[not seen]
        shift = (new.outer_x - old.outer_x, new.outer_y - old.outer_y)
        points = (at + by for at, by in zip(self.eyes[not seen].points, cycle(shift)))
        carried = hidden._make((*hidden[: hidden.first_point], *points))
        return self._described(frame, (carried, new) if seen else (new, carried))

    def _checked(self, sighting: Sighting, now: float) -> None:
        self.size, self.evidence, self.sure = sighting.face.size, sighting.evidence, sighting.sure
        self._check_due = now + timing.FACE_CHECK_S

    def _begin_run(self, fitted: Followed, steps: int) -> None:
        self.fits, self.measures, self.line, self.look, self._course, _, shift, self.length = fitted
        self.rests, self._goes_on = False, shift >= STILL_SHIFT
        self._first_gap = self._sure_gap(self.measures) if self._course else inf
        self._steps_left = min(steps, self._thresholds.longest_run) if self._first_gap < inf else 0

    def _sure_gap(self, measures: tuple[Measures, Measures]) -> float:
        """The lids' mean gap, or infinity unless both eyes are surely open and well fitted."""
        (_, _, right_shut, right_gap, right_confidence, _), (_, _, left_shut, left_gap, left_confidence, _) = measures
        if right_confidence > self._sure_confidence < left_confidence and right_shut < self._surely_open > left_shut:
            return (right_gap + left_gap) * 0.5
        return inf
