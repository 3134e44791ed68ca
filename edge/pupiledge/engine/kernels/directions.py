"""Where the head and the eyes point.

A direction is the complex number x + iy: the part of its unit vector that lies in the picture, as the camera would see
it when aimed at the face. The cascades give it along and across the eye line.
"""

from math import asin, atan2, degrees, sqrt
from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels.filtering import length
from pupiledge.engine.kernels.fits import Fitter, Start
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.model.parts import ONE_Q12


class Anatomy(NamedTuple):
    eye_distance_m: float
    longest_direction: float  # under 1; a longer one is cut to this
    widest_turn: float  # the squared sine of the most that a turn of the head is taken to shorten the eye line by


class Lens(NamedTuple):
    """In pixels."""

    focal: float
    middle_x: float
    middle_y: float


def head_direction(fit_head: Fitter, frame: np.ndarray, line: EyeLine) -> complex:
    """The mean over the face and its mirror image."""
    seen, mirrored = fit_head(frame, Start(*line, 1), Start(*line, -1))
    axis = complex(line.dx, line.dy)
    turn = complex(seen.head_x - mirrored.head_x, seen.head_y + mirrored.head_y) * axis
    return turn * (0.5 / (ONE_Q12 * length(axis) or 1))


def _shortened(direction: complex, longest: float) -> complex:
    return direction * (longest / length(direction)) if length(direction) > longest else direction


def yaw_and_pitch(direction: complex, anatomy: Anatomy) -> tuple[float, float]:
    seen = _shortened(direction, anatomy.longest_direction)
    return degrees(asin(seen.real / sqrt(1 - seen.imag * seen.imag))), degrees(asin(seen.imag))


def read_head(direction: complex, eyes: list[complex], lens: Lens, anatomy: Anatomy) -> tuple[float, ...]:
    """Yaw, pitch, roll, x, y, bearing, elevation and distance. `eyes` are their middles in pixels, the right first."""
    middle, axis = (eyes[0] + eyes[1]) * 0.5, eyes[1] - eyes[0]
    across, up = (middle.real - lens.middle_x) / lens.focal, (lens.middle_y - middle.imag) / lens.focal
    between = length(axis) or 1.0
    # The eye line looks shorter as the head turns along it, and longer towards the picture's sides.
    turn = _shortened(direction, anatomy.longest_direction) * axis.conjugate() * (1 / between)
    squared_sine = min(turn.real * turn.real / (1 - turn.imag * turn.imag), anatomy.widest_turn)
    depth = lens.focal * anatomy.eye_distance_m * sqrt((1 - squared_sine) * (1 + across * across)) / between
    return (
        *yaw_and_pitch(direction, anatomy),
        degrees(atan2(axis.imag, axis.real)),
        middle.real,
        middle.imag,
        degrees(atan2(across, 1)),
        degrees(atan2(up, sqrt(1 + across * across))),
        depth * sqrt(1 + across * across + up * up),
    )
