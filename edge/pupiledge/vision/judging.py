"""The rules for what one picture shows: whether a fit is a face, and whether an eye is seen, open and valid.

They use operators alone, so that the ONNX export can run them on the values of its graph and need no copy of them.
"""

from typing import Any

from pupiledge.model.parts import ONE_Q12, Thresholds

LEAST_EYE_DISTANCE_Q8 = 256.0
HIDDEN_EYE_LOGIT = -2.0  # a hidden eye counts against a face only so far
SEEN_STRAY, HIDDEN_STRAY = 0.3, 0.1  # the eye distances that such an eye may lie from where the face puts it
NO_WEIGHT = 1e-6  # of an eye that is not valid: it counts only when both are so
# In a low look one narrow eye may be called shut, and the other alone would give that person's squint as their gaze.
AS_WIDE = 0.5  # a shut eye counts towards the gaze if it has this share of the other's gap


def may_be_face(fit: Any, eye_distance_q8: Any, thresholds: Thresholds) -> Any:
    is_likely = fit.presence >= float(thresholds.keep_face * ONE_Q12)
    return (fit.passed > 0.0) & is_likely & (eye_distance_q8 >= LEAST_EYE_DISTANCE_Q8)


def eye_evidence(eye: Any) -> Any:
    """What each eye adds to the logit of its face."""
    above = eye.presence / float(ONE_Q12) - HIDDEN_EYE_LOGIT
    return (HIDDEN_EYE_LOGIT + above * (above > 0.0)) / 2.0


def is_in_place(eye: Any, strayed: Any) -> Any:
    """`strayed` is the eye distances from where the face puts it."""
    return (strayed < HIDDEN_STRAY) | ((strayed < SEEN_STRAY) & (eye.presence > 0.0))


def eye_tests(measures: tuple[Any, ...], thresholds: Thresholds) -> tuple[Any, ...]:
    """Whether an eye is seen, whether it is open, and whether it is valid. Each needs the one before."""
    passed, presence, shut, gap, confidence, margin = measures
    is_seen = (passed > 0.0) & (presence > 0.0) & (margin >= 0.0)
    is_open = is_seen & (shut <= thresholds.shut) & (gap >= thresholds.shut_gap)
    return is_seen, is_open, is_open & (confidence >= thresholds.valid_confidence)


def gaze_weight(is_valid: Any, is_shut: Any, confidence: Any, gap: Any, other_gap: Any) -> Any:
    return NO_WEIGHT + confidence * (is_valid | (is_shut & (gap > AS_WIDE * other_gap)))
