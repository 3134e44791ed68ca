"""What one person's lids do from frame to frame: each eye's state, and whether their gaze can be trusted."""

from math import exp, inf
from typing import NamedTuple

from pupiledge.engine.kernels.fits import Fit
from pupiledge.engine.kernels.lines import EyePair
from pupiledge.model.parts import ONE_Q12, Thresholds
from pupiledge.records.sample import HIDDEN, OPEN, SHUT
from pupiledge.vision.judging import eye_tests, gaze_weight

USED_EYES = {"both": (True, True), "right": (True, False), "left": (False, True)}  # the right, then the left

LID_RATE = 12.0  # radians a second: the cut-off of the lid gap's recent mean
LID_CHANGE = 0.25  # a gap this much below that mean is a lid on its way down, which drags the gaze along
HOLD_S = 1.0  # the gaze from before the eyes shut or were hidden stays the best estimate this long
USUAL_GAP_RATE = 2.0  # radians a second
BLINKING_SHARE = 0.55  # of an eye's usual gap; the open eye of a wink stays over this
BLINKING_S = 0.1


class JudgedEye(NamedTuple):
    confidence: float
    valid: bool
    state: str
    gap: float


class Judgement(NamedTuple):
    right: JudgedEye
    left: JudgedEye
    gaze_is_valid: bool
    gaze_dt: float  # these three are as in the read-out's `Memory`
    right_weight: float
    left_weight: float


def judge_eye(fit: Fit, frame_shape: tuple[int, ...], thresholds: Thresholds) -> JudgedEye:
    """By this picture alone."""
    gap, confidence = max(fit.gap, 0) / ONE_Q12, 1 / (1 + exp(-min(fit.presence, fit.accuracy) / ONE_Q12))
    is_seen, is_open, is_valid = eye_tests(fit, gap, confidence, frame_shape[1], frame_shape[0], thresholds)
    return JudgedEye(confidence, is_valid, OPEN if is_open else SHUT if is_seen else HIDDEN, gap)


class Lids:
    def __init__(self, thresholds: Thresholds, use_eye: str) -> None:
        self._thresholds, (self._uses_right, self._uses_left) = thresholds, USED_EYES[use_eye]
        self._usual_gaps, self._since_shut = [0.0, 0.0], inf
        self._recent_gap, self._held_for = 0.0, inf

    def judge(self, eyes: EyePair, frame_shape: tuple[int, ...], dt: float) -> Judgement:
        """With a `dt` of 0 there is no past, as for a still picture."""
        right, left = (
            judge_eye(eyes[0], frame_shape, self._thresholds),
            judge_eye(eyes[1], frame_shape, self._thresholds),
        )
        if not dt:
            self._usual_gaps, self._since_shut = [0.0, 0.0], inf
        self._since_shut = 0.0 if SHUT in (right.state, left.state) else self._since_shut + dt
        if "shut" in eyes[0]._fields:
            right, left = self._in_blink(right, 0, dt), self._in_blink(left, 1, dt)
        right_counts, left_counts = self._uses_right and right.valid, self._uses_left and left.valid
        gap = max(right_counts * right.gap, left_counts * left.gap)
        self._held_for += dt
        if not (dt and self._held_for < HOLD_S):
            self._recent_gap, self._held_for, dt = gap, inf, 0.0
        is_valid = (right_counts or left_counts) and gap >= (1 - LID_CHANGE) * self._recent_gap
        if gap:
            self._recent_gap += (gap - self._recent_gap) * (1 - exp(-LID_RATE * dt))
        if is_valid:
            self._held_for = 0.0
        elif dt:
            return Judgement(right, left, False, dt, 0.0, 0.0)
        return Judgement(
            right, left, is_valid, dt, self._uses_right * _weight(right, left), self._uses_left * _weight(left, right)
        )

    def _in_blink(self, eye: JudgedEye, side: int, dt: float) -> JudgedEye:
        """A narrow eye is open in a downward look. Beside a shut eye, or just after one, it is part of a blink."""
        usual = self._usual_gaps[side]
        if eye.state != OPEN:
            return eye
        if self._since_shut < BLINKING_S and eye.gap < BLINKING_SHARE * usual:
            return eye._replace(state=SHUT, valid=False)
        self._usual_gaps[side] = usual + (eye.gap - usual) * (USUAL_GAP_RATE * dt) if usual else eye.gap
        return eye


def _weight(eye: JudgedEye, other: JudgedEye) -> float:
    return gaze_weight(eye.valid, eye.state == SHUT, eye.confidence, eye.gap, other.gap)
