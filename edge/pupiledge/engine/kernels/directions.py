"""Where the head and the eyes point.

A direction is the complex number x + iy: the part of its unit vector that lies in the picture, as the camera would see
it when aimed at the face. The cascades give it along and across the eye line.
"""

from math import asin, atan2, degrees, sqrt

import numpy as np

from pupiledge.engine.kernels.filtering import length
from pupiledge.engine.kernels.fits import Fitter, Start
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.model.parts import ONE_Q12
from pupiledge.records.sample import Head

EYE_DISTANCE_M = 0.063  # an adult's; a person's own differs by about 6%, and so then does `distance`
LONGEST_DIRECTION = 0.99  # a longer one, which no face could show, is cut to this


def head_direction(fit_head: Fitter, frame: np.ndarray, line: EyeLine) -> complex:
    """The mean over the face and its mirror image."""
    seen, mirrored = fit_head(frame, Start(*line, 1), Start(*line, -1))
    axis = complex(line.dx, line.dy)
    tilt = axis * (1 / (ONE_Q12 * length(axis) or 1))
    return complex(seen.head_x - mirrored.head_x, seen.head_y + mirrored.head_y) / 2 * tilt


def yaw_and_pitch(direction: complex) -> tuple[float, float]:
    if length(direction) > LONGEST_DIRECTION:
        direction *= LONGEST_DIRECTION / length(direction)
    x, y = direction.real, direction.imag
    return degrees(asin(x / sqrt(1 - y * y))), degrees(asin(y))


def read_head(direction: complex, right: complex, left: complex, frame_shape: tuple[int, ...], focal: float) -> Head:
    """`right` and `left` are the eyes' middles in pixels, and `focal` is the lens's focal length in pixels."""
    middle, axis = (right + left) / 2, left - right
    across = (middle.real - (frame_shape[1] - 1) / 2) / focal
    up = ((frame_shape[0] - 1) / 2 - middle.imag) / focal
    between = length(axis) or 1.0
    # The eye line looks shorter as the head turns along it, and longer towards the picture's sides.
    turn = direction * axis.conjugate() * (1 / between)
    squared_sine = min(turn.real * turn.real / max(1 - turn.imag * turn.imag, 0.1), 0.75)
    depth = focal * EYE_DISTANCE_M * sqrt((1 - squared_sine) * (1 + across * across)) / between
    return Head(
        *yaw_and_pitch(direction),
        degrees(atan2(axis.imag, axis.real)),
        middle.real,
        middle.imag,
        degrees(atan2(across, 1)),
        degrees(atan2(up, sqrt(1 + across * across))),
        depth * sqrt(1 + across * across + up * up),
    )
