"""Running the eye cascade on both eyes."""

from statistics import median
from typing import NamedTuple

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.fits import Fit, Start, fit_type, unpacked
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line, eye_starts
from pupiledge.model.parts import EYE_SIDES, ONE_Q12, Model
from pupiledge.system.tuples import make
from pupiledge.vision.faces import Face
from pupiledge.vision.judging import is_in_place


class Placing(NamedTuple):
    """A start, as it differs from the eye line. The shifts are in eye distances."""

    along: float = 0.0
    across: float = 0.0
    scale: float = 1.0


CAREFUL_STARTS = (
    Placing(),
    Placing(0.06, 0.0, 0.9),
    Placing(-0.06, 0.0, 1.1),
    Placing(0.0, 0.06, 1.1),
    Placing(0.0, -0.06, 0.9),
    Placing(0.04, 0.04),
    Placing(-0.04, -0.04),
)
STRAYED_ACCURACY_Q12 = -8 * ONE_Q12


def one_eye(model: Model) -> tuple[type[Fit], list[list[int]]]:
    """The fit of a single eye and, if the model fits both at once, where each eye's values lie in that fit."""
    whole = fit_type(model.eye.scores, model.eye.points)
    if not model.joint_eyes:
        return whole, []
    scores, points = (
        tuple(name.removeprefix(EYE_SIDES[0]) for name in names if name.startswith(EYE_SIDES[0]))
        for names in (model.eye.scores, model.eye.points)
    )
    single = fit_type(scores, points)
    return single, [[0, *(whole._fields.index(side + name) for name in single._fields[1:])] for side in EYE_SIDES]


class EyeFinder:
    def __init__(self, model: Model, engine: Engine) -> None:
        self._fit, self._joint = engine.fit_eyes, model.joint_eyes
        self._eye, self._joint_places = one_eye(model)

    def fit(self, frame: np.ndarray, line: EyeLine) -> EyePair:
        right, left = self._each_eye(frame, *eye_starts(line, self._joint))
        return right, left

    def named(self, fits: bytes) -> EyePair:
        right, left = unpacked(fits)
        return make(self._eye, right), make(self._eye, left)

    def fit_on_face(self, frame: np.ndarray, face: Face) -> EyePair:
        return _anchored(self.fit(frame, face.line), face)

    def fit_carefully(self, frame: np.ndarray, face: Face, first: EyePair) -> EyePair:
        """The median of several fits around the first."""
        line = eye_line(corners_of(first))
        axis, starts = complex(line.dx, line.dy), list[Start]()
        for along, across, scale in CAREFUL_STARTS:
            shift, scaled = complex(along, across) * axis, scale * axis
            dx, dy = round(scaled.real), round(scaled.imag)
            for start in eye_starts(line, self._joint):
                starts.append(Start(start.x + round(shift.real), start.y + round(shift.imag), dx, dy, start.hand))
        fits = self._each_eye(frame, *starts)
        right, left = (
            self._eye._make(int(median(values)) for values in zip(*fits[side::2], strict=True)) for side in (0, 1)
        )
        return _anchored((right, left), face)

    def _each_eye(self, frame: np.ndarray, *starts: Start) -> list[Fit]:
        """Right and left in turn."""
        fits = self._fit(frame, *starts)
        if self._joint:
            return [self._eye._make(fit[i] for i in places) for fit in fits for places in self._joint_places]
        return fits


def _anchored(eyes: EyePair, face: Face) -> EyePair:
    """Where a fit has left the face's eye, as it may when the eye is covered, the face's own guess replaces it."""
    right_outer, right_inner, left_inner, left_outer = face.corners
    right, left = eyes
    return (
        _near_guess(right, right_outer, right_inner, face.line.length),
        _near_guess(left, left_outer, left_inner, face.line.length),
    )


def _near_guess(eye: Fit, outer: tuple[int, int], inner: tuple[int, int], eye_distance: float) -> Fit:
    (outer_x, outer_y), (inner_x, inner_y) = outer, inner
    x, y = (outer_x + inner_x) >> 1, (outer_y + inner_y) >> 1
    strayed = abs(complex((eye.outer_x + eye.inner_x) / 2 - x, (eye.outer_y + eye.inner_y) / 2 - y)) / eye_distance
    if is_in_place(eye, strayed):
        return eye
    doubted = eye._replace(passed=0, presence=min(eye.presence, -1), accuracy=STRAYED_ACCURACY_Q12)
    return doubted._replace(outer_x=outer_x, outer_y=outer_y, inner_x=inner_x, inner_y=inner_y, pupil_x=x, pupil_y=y)
