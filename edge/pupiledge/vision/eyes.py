"""Running the eye cascade on both eyes, and turning its integers into what users see."""

from math import exp
from statistics import median
from typing import NamedTuple

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.cascade import Start
from pupiledge.model.parts import ONE_Q12, Model, Thresholds
from pupiledge.records.sample import Eye
from pupiledge.vision.faces import EyeLine, Face, eye_line

# Shifts along and across the eye line in eye distances, and a scale: the starts of a careful fit.
CAREFUL_STARTS = (
    (0.0, 0.0, 1.0),
    (0.06, 0.0, 0.9),
    (-0.06, 0.0, 1.1),
    (0.0, 0.06, 1.1),
    (0.0, -0.06, 0.9),
    (0.04, 0.04, 1.0),
    (-0.04, -0.04, 1.0),
)
STRAY_LIMITS = (0.3, 0.1)  # eye distances that a seen and a hidden eye may lie from where the face puts it
HIDDEN_EYE_LOGIT = -2.0  # a hidden eye counts against a face only so far


class EyeFit(NamedTuple):
    """One eye as the cascade leaves it: scores in Q12, points in Q8 pixels."""

    passed: int
    presence: int
    gap: int
    accuracy: int
    outer_x: int
    outer_y: int
    inner_x: int
    inner_y: int
    pupil_x: int
    pupil_y: int


EyePair = tuple[EyeFit, EyeFit]  # the subject's right eye, then the left


def corners_of(eyes: EyePair) -> tuple[int, ...]:
    right, left = eyes
    return right[4:8] + left[6:8] + left[4:6]


def evidence(face: Face, eyes: EyePair) -> float:
    """That this is a face: its own logit and its eyes' mean."""
    return face.score + sum(max(eye.presence / ONE_Q12, HIDDEN_EYE_LOGIT) for eye in eyes) / 2


def eye_starts(line: EyeLine, joint: bool) -> tuple[Start, ...]:
    x, y, dx, dy = line
    if joint:
        return ((x, y, dx, dy, 1),)
    return (x - (dx >> 1), y - (dy >> 1), dx, dy, 1), (x + (dx >> 1), y + (dy >> 1), dx, dy, -1)


class EyeFinder:
    def __init__(self, model: Model, engine: Engine) -> None:
        self._fit = engine.fit_eyes
        self._joint = model.joint_eyes

    def fit(self, frame: np.ndarray, line: EyeLine) -> EyePair:
        return self._pairs(self._fit(frame, *eye_starts(line, self._joint)))[0]

    def fit_on_face(self, frame: np.ndarray, face: Face) -> EyePair:
        return _anchored(self.fit(frame, face.line), face)

    def fit_carefully(self, frame: np.ndarray, face: Face, first: EyePair) -> EyePair:
        """The median of several fits around the first."""
        line = eye_line(corners_of(first))
        axis, starts = complex(line.dx, line.dy), list[Start]()
        for along, across, scale in CAREFUL_STARTS:
            shift, scaled = complex(along, across) * axis, scale * axis
            for x, y, _, _, hand in eye_starts(line, self._joint):
                starts.append(
                    (x + round(shift.real), y + round(shift.imag), round(scaled.real), round(scaled.imag), hand)
                )
        right, left = (
            EyeFit._make(int(median(values)) for values in zip(*fits, strict=True))
            for fits in zip(*self._pairs(self._fit(frame, *starts)), strict=True)
        )
        return _anchored((right, left), face)

    def _pairs(self, fits: list[tuple[int, ...]]) -> list[EyePair]:
        make = EyeFit._make
        if self._joint:
            return [(make(fit[:4] + fit[7:13]), make(fit[:1] + fit[4:7] + fit[13:])) for fit in fits]
        return [(make(fits[i]), make(fits[i + 1])) for i in range(0, len(fits), 2)]


def _anchored(eyes: EyePair, face: Face) -> EyePair:
    """Where a fit has left the face's eye, as it may when the eye is covered, the face's own guess replaces it."""
    guesses = face.points[:4], face.points[6:8] + face.points[4:6]
    right, left = (_near_guess(eye, guess, face.line.length) for eye, guess in zip(eyes, guesses, strict=True))
    return right, left


def _near_guess(eye: EyeFit, corners: tuple[int, ...], eye_distance: float) -> EyeFit:
    x, y = (corners[0] + corners[2]) >> 1, (corners[1] + corners[3]) >> 1
    strayed = abs(complex((eye.outer_x + eye.inner_x) / 2 - x, (eye.outer_y + eye.inner_y) / 2 - y)) / eye_distance
    if strayed < STRAY_LIMITS[eye.presence <= 0]:
        return eye
    return EyeFit._make((0, min(eye.presence, -1), eye.gap, -8 * ONE_Q12, *corners, x, y))


def read_eye(fit: EyeFit, hand: int, frame_shape: tuple[int, ...], thresholds: Thresholds) -> Eye:
    """`hand` is 1 for the subject's right eye, whose outer corner is on the picture's left, and -1 for the other."""
    passed, presence, gap, accuracy, outer_x, outer_y, inner_x, inner_y, pupil_x, pupil_y = fit
    width = complex(inner_x - outer_x, inner_y - outer_y) * hand or 1
    offset = complex(pupil_x - (outer_x + inner_x) / 2, pupil_y - (outer_y + inner_y) / 2) / width
    x, y, lid_gap = pupil_x / 256, pupil_y / 256, gap / ONE_Q12
    confidence = 1 / (1 + exp(-min(presence, accuracy) / ONE_Q12))
    valid = (
        passed == 1
        and presence > 0
        and lid_gap >= thresholds.shut_gap
        and confidence >= thresholds.valid_confidence
        and -0.5 <= x < frame_shape[1] - 0.5
        and -0.5 <= y < frame_shape[0] - 0.5
    )
    return Eye(x, y, offset.real, offset.imag, min(max(lid_gap / thresholds.open_gap, 0.0), 1.0), confidence, valid)
