"""The gaze's noise at rest."""

from math import log, sqrt

import numpy as np

APART_S = 1 / 15  # so that the figure is the same from 15 fps up, and smoothing hides little of it
_BIN, _BINS = 0.002, 10_000  # degrees
_MEDIAN_STEP = 2 * sqrt(log(2))  # between two draws of white noise whose deviation on each axis is 1


class NoiseMeter:
    """It takes the median of the gaze's steps, which leaves out saccades.

    The spread within fixations would not do: a noisy gaze has few of them, and only in its calmest moments.
    """

    def __init__(self) -> None:
        self._steps = np.zeros(_BINS, np.int64)

    def add(self, t: np.ndarray, gaze: np.ndarray) -> None:
        """`gaze` is (2, records), and NaN where it is not valid."""
        if len(t) > 1 and (frame_s := float(np.median(np.diff(t)))) > 0:
            lag = max(round(APART_S / frame_s), 1)
            steps = np.hypot(*(gaze[:, lag:] - gaze[:, :-lag]))
            steps = steps[(t[lag:] - t[:-lag] < 2 * lag * frame_s) & ~np.isnan(steps)]
            self._steps += np.bincount(np.minimum(np.rint(steps / _BIN), _BINS - 1).astype(int), minlength=_BINS)

    def degrees(self) -> float | None:
        """As a standard deviation on each axis."""
        count = self._steps.sum()
        return float(np.searchsorted(np.cumsum(self._steps), count / 2)) * _BIN / _MEDIAN_STEP if count else None
