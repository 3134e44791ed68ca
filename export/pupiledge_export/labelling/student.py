"""Labelling the eyes again with an eye cascade that has learnt from the teacher's labels and from exact renders."""

from collections.abc import Sequence
from itertools import product
from operator import attrgetter
from pathlib import Path

import numpy as np

from pupiledge.engine import choose_kernels
from pupiledge.engine.kernels.fits import Start
from pupiledge.model.parts import EYE_POINTS, Cascade
from pupiledge_export.labelling.views import PUPILS, SIDE, eye_lines, shrunk_warp
from pupiledge_export.rendering.photos import read_grey
from pupiledge_export.training.portraits import as_complex, as_pairs
from pupiledge_export.training.progress import counted

EYES = np.array([[36, 39, PUPILS[0]], [45, 42, PUPILS[1]]])  # each eye's points, in the order of EYE_POINTS
MIDDLE = complex(SIDE // 2, SIDE // 2)
AXES = [complex(length, rise) for length, rise in product((48, 58, 70), (-6, 0, 6))]  # the eye line in each view
WEIGHT = 0.5  # of the student's answer, against the teacher's
DISPUTE = 0.06  # eye distances; where the two put a pupil further apart, neither is believed

_COORDINATES = attrgetter(*(f"{point}_{axis}" for point in EYE_POINTS for axis in "xy"))


def _starts(axis: complex) -> list[Start]:
    places = {hand: 256 * np.array([MIDDLE - hand * axis / 2, axis]) for hand in (1, -1)}
    return [Start._make([*as_pairs(place).astype(int).ravel().tolist(), hand]) for hand, place in places.items()]


def relabelled(paths: Sequence[Path], points: np.ndarray, student: Cascade) -> np.ndarray:
    """The teacher's (pictures, 70) points with new corners and pupils. Disputed or hidden pupils become NaN."""
    fit, points = choose_kernels().fitter(student), points.copy()
    for index in counted(np.flatnonzero(np.isfinite(points).all(axis=1)).tolist(), "the student's labels"):
        picture, face = read_grey(paths[index]), points[index]
        (middle,), (axis,) = eye_lines(face)
        answers, presences = [], []
        for seen_axis in AXES:
            gain = seen_axis / axis
            shift = MIDDLE - gain * middle
            eyes = fit(shrunk_warp(picture, gain, shift, SIDE), *_starts(seen_axis))
            found = as_complex(np.reshape([_COORDINATES(eye) for eye in eyes], (*EYES.shape, 2)))
            answers.append((found / 256 - shift) / gain)
            presences.append([eye.presence for eye in eyes])
        change = np.mean(answers, axis=0) - face[EYES]
        if abs(change[:, 2]).max() > DISPUTE * abs(axis) or np.median(presences, axis=0).min() <= 0:
            face[PUPILS] = np.nan
        else:
            face[EYES] += WEIGHT * change
    return points
