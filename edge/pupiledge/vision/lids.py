"""What one person's lids do from frame to frame: each eye's state, and whether their gaze can be trusted."""

from math import exp, inf
from typing import NamedTuple

from pupiledge.engine.kernels.fits import Fit
from pupiledge.engine.kernels.lines import EyePair
from pupiledge.model.parts import ONE_Q12, Thresholds
from pupiledge.records.sample import HIDDEN, OPEN, SHUT
from pupiledge.vision.blinking import Blinking
from pupiledge.vision.judging import eye_tests, gaze_weight

USED_EYES = {"both": (True, True), "right": (True, False), "left": (False, True)}  # the right, then the left

HOLD_S = 1.0  # the gaze from before the eyes shut or were hidden stays the best estimate this long
BESIDE_SHUT = 0.55  # of the usual gap. Beside a shut eye a narrower one is shut too; the open eye of a wink is wider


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
        self._blinking, self._held_for = Blinking(), inf

    def judge(self, eyes: EyePair, frame_shape: tuple[int, ...], dt: float) -> Judgement:
        """With a `dt` of 0 there is no past, as for a still picture."""
        right = judge_eye(eyes[0], frame_shape, self._thresholds)
        left = judge_eye(eyes[1], frame_shape, self._thresholds)
        if not dt:
            self._blinking = Blinking()
        sees_right, sees_left = self._uses_right and right.state != HIDDEN, self._uses_left and left.state != HIDDEN
        if right.state != left.state and sees_right and sees_left:
            right, left = self._beside_shut(right), self._beside_shut(left)
        gap = (right.gap + left.gap) * 0.5 if sees_right == sees_left else right.gap if sees_right else left.gap
        is_valid = (sees_right and right.valid) or (sees_left and left.valid)
        is_valid &= self._blinking.is_still(gap, is_valid, dt)
        self._held_for += dt
        if self._held_for >= HOLD_S:
            self._held_for, dt = inf, 0.0
        if is_valid:
            self._held_for = 0.0
        elif dt:
            return Judgement(right, left, False, dt, 0.0, 0.0)
        return Judgement(
            right, left, is_valid, dt, self._uses_right * _weight(right, left), self._uses_left * _weight(left, right)
        )

    def _beside_shut(self, eye: JudgedEye) -> JudgedEye:
        return eye._replace(state=SHUT, valid=False) if eye.gap < BESIDE_SHUT * self._blinking.usual else eye


def _weight(eye: JudgedEye, other: JudgedEye) -> float:
    return gaze_weight(eye.valid, eye.state == SHUT, eye.confidence, eye.gap, other.gap)
