"""Exposing for the user's face rather than for the room."""

import math

import numpy as np

from pupiledge.records.sample import Sample

# A camera takes about eight frames to act on a change. Readings that came faster would overshoot.
READING_FRAMES, READING_S = 8, 0.25
DARK_FACE, BRIGHT_FACE = 100, 170  # mean grey levels; between them the exposure is left alone
STEP_STOPS = 0.25
LEAST_STOPS, MOST_STOPS = -3.0, 2.5  # libcamera's target brightness is at its ceiling 2.5 stops up
HELD_READINGS = 20  # a user who looks away for a moment comes back to the same exposure


def face_brightness(upright: np.ndarray, sample: Sample) -> float | None:
    """The mean grey level from the eyes down over the cheeks, or None if no face is in the picture."""
    if not sample.corners:
        return None
    right, left = sample.corners[0], sample.corners[-1]
    x, y, span = (right[0] + left[0]) / 2, (right[1] + left[1]) / 2, math.dist(right, left)
    step = 1 + int(span / 16)

    def between(start: float, end: float) -> slice:
        return slice(max(0, round(start)), max(0, round(end)), step)

    face = upright[between(y - 0.1 * span, y + 0.5 * span), between(x - 0.5 * span, x + 0.5 * span)]
    return int(face.sum()) / face.size if face.size else None


class Compensation:
    """How many stops to add to the exposure that the camera would choose for the whole picture."""

    def __init__(self) -> None:
        self._stops = 0.0
        self._faceless_readings = 0

    def update(self, brightness: float | None) -> float:
        if brightness is None:
            self._faceless_readings += 1
            direction = (self._stops < 0) - (self._stops > 0) if self._faceless_readings > HELD_READINGS else 0
        else:
            self._faceless_readings = 0
            direction = (brightness < DARK_FACE) - (brightness > BRIGHT_FACE)
        self._stops = min(max(self._stops + direction * STEP_STOPS, LEAST_STOPS), MOST_STOPS)
        return self._stops
