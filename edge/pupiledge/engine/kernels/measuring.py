"""From each eye's integer fit to the few numbers by which it is judged."""

from collections.abc import Sequence
from math import exp, inf
from typing import Final

from pupiledge.engine.kernels.fits import unpacked
from pupiledge.model.parts import ONE_Q12

MEASURED = ("passed", "presence", "shut", "gap", "accuracy", "pupil_x", "pupil_y")

# `passed`; the logits of presence and of being shut; the gap in eye widths; the confidence; and the margin, which is
# how many pixels inside the frame the pupil lies. A plain tuple is read far more quickly than a named one.
Measures = tuple[float, float, float, float, float, float]
PRESENCE: Final = 1


def measure(places: tuple[int, ...], fits: bytes, frame_shape: tuple[int, ...]) -> tuple[Measures, Measures]:
    """`places` are those of MEASURED in a fit. A model that cannot tell a shut eye has 0 for that one."""
    right, left = (_of_eye(places, fit, *frame_shape[:2]) for fit in unpacked(fits))
    return right, left


def _of_eye(places: tuple[int, ...], fit: Sequence[int], height: int, width: int) -> Measures:
    passed, presence, shut, gap, accuracy, x_q8, y_q8 = (fit[place] for place in places)
    x, y = x_q8 / 256 + 0.5, y_q8 / 256 + 0.5
    return (
        float(passed),
        presence / ONE_Q12,
        shut / ONE_Q12 if places[2] else -inf,
        max(gap, 0) / ONE_Q12,
        1 / (1 + exp(-min(presence, accuracy) / ONE_Q12)),
        min(x, y, width - x, height - y),
    )
