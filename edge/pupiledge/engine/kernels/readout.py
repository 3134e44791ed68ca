"""Turning the cascades' integers into the pixels and degrees that users see. It works in doubles."""

from math import exp, inf
from typing import NamedTuple

from pupiledge.engine.kernels.directions import read_head, yaw_and_pitch
from pupiledge.engine.kernels.filtering import length, squared
from pupiledge.engine.kernels.fits import Fit
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of
from pupiledge.engine.kernels.smoothing import GazeSmoother, HeadSmoother, LidSmoother, Smoother
from pupiledge.model.parts import ONE_Q12, GazeMix, Thresholds
from pupiledge.records.sample import HIDDEN, OPEN, SHUT, Eye, Gaze, Head, Point

NO_WEIGHT = 1e-6  # of an eye that is not valid: it counts only when both are so
# In a low look one narrow eye may be called shut, and the other alone would give that person's squint as their gaze.
AS_WIDE = 0.5  # a shut eye counts towards the gaze if it has this share of the other's gap
MOST_REMEMBERED = 32

# The left and the right eye, their corners, the gaze, the head, and how many earlier frames the gaze remembers.
Reading = tuple[Eye, Eye, tuple[Point, ...], Gaze | None, Head | None, int]


class Rules(NamedTuple):
    kind: type[Fit]  # one eye's
    thresholds: Thresholds
    tells_gaze: bool
    mix: GazeMix
    fingerprint: str | None


def read_eye(fit: Fit, hand: int, frame_shape: tuple[int, ...], thresholds: Thresholds) -> Eye:
    """`hand` is 1 for the subject's right eye, whose outer corner is on the picture's left, and -1 for the left."""
    outer, inner = complex(fit.outer_x, fit.outer_y), complex(fit.inner_x, fit.inner_y)
    away, across = complex(fit.pupil_x, fit.pupil_y) - (outer + inner) / 2, (inner - outer) * hand or 1
    offset = away * across.conjugate() * (1 / squared(across))
    x, y, gap = fit.pupil_x / 256, fit.pupil_y / 256, max(fit.gap, 0) / ONE_Q12
    confidence = 1 / (1 + exp(-min(fit.presence, fit.accuracy) / ONE_Q12))
    if not (fit.passed and fit.presence > 0 and -0.5 <= x < frame_shape[1] - 0.5 and -0.5 <= y < frame_shape[0] - 0.5):
        state = HIDDEN
    elif gap < thresholds.shut_gap or getattr(fit, "shut", -inf) > thresholds.shut * ONE_Q12:
        state = SHUT
    else:
        state = OPEN
    valid = state == OPEN and confidence >= thresholds.valid_confidence
    return Eye(x, y, offset.real, offset.imag, min(gap / thresholds.open_gap, 1.0), confidence, valid, state, gap)


class Readout:
    """With `smoothing`, it serves one person's frames in turn."""

    def __init__(self, rules: Rules, smoothing: bool) -> None:
        self._rules, self._smoothing, self._t = rules, smoothing, -inf
        self._lids, self._eyes, self._gaze, self._head = LidSmoother(), Smoother(), GazeSmoother(), HeadSmoother()

    def read(
        self, fits: EyePair, line: EyeLine, turn: complex | None, frame_shape: tuple[int, ...], focal: float, t: float
    ) -> Reading:
        """`turn` is the head's direction, if the model gives one, and `focal` the focal length in pixels."""
        dt, self._t = t - self._t, t
        right, left = (read_eye(*pair, frame_shape, self._rules.thresholds) for pair in zip(fits, (1, -1), strict=True))
        x0, y0, x1, y1, x2, y2, x3, y3 = (value / 256 for value in corners_of(fits))
        gaze = head = None
        if self._rules.tells_gaze:
            if self._smoothing:
                right, left = self._lids.smooth(right, left, dt)
            direction, valid = _gaze(fits, right, left, turn or 0j, line, self._rules.mix), right.valid or left.valid
            if self._smoothing:
                direction, valid = self._gaze.smooth(direction, right, left, dt)
            gaze = Gaze(*yaw_and_pitch(direction), valid)
        if self._smoothing:
            between = length(complex(x2 + x3 - x0 - x1, y2 + y3 - y0 - y1) / 2) or 1.0
            right, left = self._eyes.smooth(right, left, between, dt)
        if turn is not None:
            pose = self._head.smooth(turn, *line.ends, dt) if self._smoothing else (turn, *line.ends)
            head = read_head(*pose, frame_shape, focal)
        remembered = int(self._gaze.kept / (1 - self._gaze.kept + 1 / MOST_REMEMBERED) + 0.5)
        return left, right, ((x0, y0), (x1, y1), (x2, y2), (x3, y3)), gaze, head, remembered


def _gaze(fits: EyePair, right: Eye, left: Eye, turn: complex, line: EyeLine, mix: GazeMix) -> complex:
    """The mean of both eyes' directions."""
    axis = complex(line.dx, line.dy)
    axis *= 1 / (length(axis) or 1)
    head, total, both = turn * axis.conjugate(), 0.0, 0j
    for fit, eye, other, hand in zip(fits, (right, left), (left, right), (1, -1), strict=True):
        learnt = complex(hand * fit.gaze_x, fit.gaze_y) * (mix.learnt / ONE_Q12)  # the left eye is read mirrored
        across = mix.u * eye.u + mix.head_x * head.real + hand * mix.inward
        down = mix.v * eye.v + mix.head_y * head.imag + mix.gap * (eye.gap or 0.0) + mix.down
        is_as_wide = eye.state == SHUT and (eye.gap or 0.0) > AS_WIDE * (other.gap or 0.0)
        weight = NO_WEIGHT + eye.confidence * (eye.valid or is_as_wide)
        both += (learnt + complex(across, down)) * weight
        total += weight
    return both * (1 / total) * axis
