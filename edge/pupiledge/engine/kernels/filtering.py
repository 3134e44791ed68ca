"""A low-pass filter whose cut-off rises with movement, as in the One Euro filter (Casiez, Roussel and Vogel, 2012).

Movement is measured on both eyes together, since they move together and their noise does not.
"""

from math import exp
from typing import NamedTuple


class Response(NamedTuple):
    rest_rate: float  # the cut-off at rest, in radians per second
    trend_rate: float  # the cut-off of the movement estimate
    drift: float  # the lasting lag that doubles the cut-off
    jump: float  # the lag in a single frame that is followed at once


class PairFilter:
    """Filters one point of each eye. Points are complex numbers."""

    def __init__(self, response: Response, right: complex, left: complex) -> None:
        self._response = response
        self.right, self.left = right, left
        self._right_trend = self._left_trend = 0j

    def step(self, right: complex, left: complex, unit: float, dt: float) -> float:
        """Returns the share of the past that is kept."""
        rest_rate, trend_rate, drift, jump = self._response
        right_lag, left_lag = (right - self.right) / unit, (left - self.left) / unit
        share = 1 - exp(-trend_rate * dt)
        right_trend = self._right_trend = self._right_trend + share * (right_lag - self._right_trend)
        left_trend = self._left_trend = self._left_trend + share * (left_lag - self._left_trend)
        # An eye that moves alone counts half, as it would in the mean of the two.
        trend = max(abs(right_trend + left_trend), abs(right_trend), abs(left_trend)) / (2 * drift)
        lag = max(abs(right_lag + left_lag), abs(right_lag), abs(left_lag)) / (2 * jump)
        kept = exp(-rest_rate * dt * (1 + trend**4) - 3 * lag**4)
        self.right = right - kept * right_lag * unit
        self.left = left - kept * left_lag * unit
        return kept
