"""Turning the cascades' integers into what users see."""

from math import exp, hypot

from pupiledge.engine.kernels.fits import Fit
from pupiledge.model.parts import ONE_Q12, Thresholds
from pupiledge.records.sample import Eye, Point
from pupiledge.vision.eyes import EyePair, corners_of


def read_eye(fit: Fit, hand: int, frame_shape: tuple[int, ...], thresholds: Thresholds) -> Eye:
    """`hand` is 1 for the subject's right eye, whose outer corner is on the picture's left, and -1 for the other."""
    outer, inner = complex(fit.outer_x, fit.outer_y), complex(fit.inner_x, fit.inner_y)
    offset = (complex(fit.pupil_x, fit.pupil_y) - (outer + inner) / 2) / ((inner - outer) * hand or 1)
    x, y, lid_gap = fit.pupil_x / 256, fit.pupil_y / 256, fit.gap / ONE_Q12
    confidence = 1 / (1 + exp(-min(fit.presence, fit.accuracy) / ONE_Q12))
    valid = (
        fit.passed == 1
        and fit.presence > 0
        and lid_gap >= thresholds.shut_gap
        and confidence >= thresholds.valid_confidence
        and -0.5 <= x < frame_shape[1] - 0.5
        and -0.5 <= y < frame_shape[0] - 0.5
    )
    return Eye(x, y, offset.real, offset.imag, min(max(lid_gap / thresholds.open_gap, 0.0), 1.0), confidence, valid)


def read_corners(eyes: EyePair) -> tuple[Point, ...]:
    x0, y0, x1, y1, x2, y2, x3, y3 = corners_of(eyes)
    return (x0 / 256, y0 / 256), (x1 / 256, y1 / 256), (x2 / 256, y2 / 256), (x3 / 256, y3 / 256)


def eye_distance(corners: tuple[Point, ...]) -> float:
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners
    return hypot(x2 + x3 - x0 - x1, y2 + y3 - y0 - y1) / 2 or 1.0
