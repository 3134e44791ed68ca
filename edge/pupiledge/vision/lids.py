"""Each eye's state, which eyes give one person's gaze, and whether it can be trusted or is held."""

from math import inf

from pupiledge.engine.kernels.measuring import Measures
from pupiledge.engine.kernels.readout import Memory
from pupiledge.model.parts import Thresholds
from pupiledge.records.sample import HIDDEN, OPEN, SHUT
from pupiledge.vision.blinking import Blinking
from pupiledge.vision.judging import eye_tests, gaze_weight

USED_EYES = {"both": (True, True), "right": (True, False), "left": (False, True)}  # the right, then the left

HOLD_S = 1.0  # the gaze from before the eyes shut or were hidden stays the best estimate this long

JudgedEye = tuple[float, float, bool, str, float]  # the fields of an `Eye` from its openness on


def judge_eye(measures: Measures, thresholds: Thresholds) -> JudgedEye:
    """By this picture alone."""
    (is_seen, is_open, is_valid), gap, wide = eye_tests(measures, thresholds), measures[3], thresholds.open_gap
    state = OPEN if is_open else SHUT if is_seen else HIDDEN
    return gap / wide if gap < wide else 1.0, measures[4], is_valid, state, gap


class Lids:
    def __init__(self, thresholds: Thresholds, use_eye: str) -> None:
        self._thresholds, (self._uses_right, self._uses_left) = thresholds, USED_EYES[use_eye]
        self._blinking, self._held_for = Blinking(), inf
        self._right_was_valid = self._left_was_valid = False

    def judge(self, measures: tuple[Measures, Measures], dt: float) -> tuple[JudgedEye, JudgedEye, bool, Memory]:
        """The right eye, the left, whether the gaze is valid, and what the filters are to keep.

        With a `dt` of 0 there is no past, as for a still picture.
        """
        _, right_confidence, right_valid, right_state, right_gap = right = judge_eye(measures[0], self._thresholds)
        _, left_confidence, left_valid, left_state, left_gap = left = judge_eye(measures[1], self._thresholds)
        if not dt:
            self._blinking = Blinking()
        sees_right, sees_left = (
            self._uses_right and right_state is not HIDDEN,
            self._uses_left and left_state is not HIDDEN,
        )
        right_shut, left_shut = sees_right and right_state is SHUT, sees_left and left_state is SHUT
        gap = (right_gap + left_gap) * 0.5 if sees_right is sees_left else right_gap if sees_right else left_gap
        is_valid = (sees_right and right_valid) or (sees_left and left_valid)
        is_valid = self._blinking.is_still(gap, is_valid, right_shut or left_shut, dt) and is_valid
        gaze_dt, held_for = dt, self._held_for + dt
        if held_for >= HOLD_S:
            gaze_dt, held_for = 0.0, inf
        self._held_for, right_weight, left_weight = 0.0 if is_valid else held_for, 0.0, 0.0
        if is_valid or not gaze_dt:
            if self._uses_right:
                right_weight = gaze_weight(right_valid, right_shut, right_confidence, right_gap, left_gap)
            if self._uses_left:
                left_weight = gaze_weight(left_valid, left_shut, left_confidence, left_gap, right_gap)
        # A shut or hidden eye's guesses must neither shake the other eye nor linger once it opens.
        right_goes_on = 1.0 if right_valid and self._right_was_valid else 0.0
        left_goes_on = 1.0 if left_valid and self._left_was_valid else 0.0
        self._right_was_valid, self._left_was_valid = right_valid, left_valid
        return right, left, is_valid, (dt, gaze_dt, right_goes_on, left_goes_on, right_weight, left_weight)
