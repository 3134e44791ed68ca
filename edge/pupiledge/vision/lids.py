"""Each eye's state, which eyes give one person's gaze, and whether it can be trusted or is held."""

from math import exp, inf
from typing import NamedTuple

from pupiledge.engine.kernels.fits import Fit
from pupiledge.engine.kernels.lines import EyePair
from pupiledge.model.parts import ONE_Q12, Thresholds
from pupiledge.records.sample import HIDDEN, OPEN, SHUT
from pupiledge.system.tuples import make
from pupiledge.vision.blinking import Blinking
from pupiledge.vision.judging import eye_tests, gaze_weight

USED_EYES = {"both": (True, True), "right": (True, False), "left": (False, True)}  # the right, then the left

HOLD_S = 1.0  # the gaze from before the eyes shut or were hidden stays the best estimate this long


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
    return make(JudgedEye, (confidence, is_valid, OPEN if is_open else SHUT if is_seen else HIDDEN, gap))


class Lids:
    def __init__(self, thresholds: Thresholds, use_eye: str) -> None:
        self._thresholds, (self._uses_right, self._uses_left) = thresholds, USED_EYES[use_eye]
        self._blinking, self._held_for = Blinking(), inf

    def judge(self, eyes: EyePair, frame_shape: tuple[int, ...], dt: float) -> Judgement:
        """With a `dt` of 0 there is no past, as for a still picture."""
        right = judge_eye(eyes[0], frame_shape, self._thresholds)
        left = judge_eye(eyes[1], frame_shape, self._thresholds)
        if not dt:
            self._blinking = Blinking()
        sees_right, sees_left = self._uses_right and right.state != HIDDEN, self._uses_left and left.state != HIDDEN
        gap = (right.gap + left.gap) * 0.5 if sees_right == sees_left else right.gap if sees_right else left.gap
        is_valid = (sees_right and right.valid) or (sees_left and left.valid)
        is_shut = (sees_right and right.state == SHUT) or (sees_left and left.state == SHUT)
        is_valid &= self._blinking.is_still(gap, is_valid, is_shut, dt)
        self._held_for += dt
        if self._held_for >= HOLD_S:
            self._held_for, dt = inf, 0.0
        if is_valid:
            self._held_for = 0.0
        elif dt:
            return Judgement(right, left, False, dt, 0.0, 0.0)
        right_weight, left_weight = self._uses_right * _weight(right, left), self._uses_left * _weight(left, right)
        return make(Judgement, (right, left, is_valid, dt, right_weight, left_weight))


def _weight(eye: JudgedEye, other: JudgedEye) -> float:
    return gaze_weight(eye.valid, eye.state == SHUT, eye.confidence, eye.gap, other.gap)
