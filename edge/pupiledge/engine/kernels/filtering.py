"""A low-pass filter whose cut-off rises with movement, as in the One Euro filter (Casiez, Roussel and Vogel, 2012).

Movement is measured on both eyes together, since they move together and their noise does not.
Here and in the modules that use it, the order of operations is that of the C twin, so that the doubles are the same.
"""

from math import exp, sqrt
from typing import NamedTuple


def squared(point: complex) -> float:
    return point.real * point.real + point.imag * point.imag


def length(point: complex) -> float:
    return sqrt(squared(point))


def _weight(right: complex, left: complex, unit: float) -> float:
    """The fourth power of the movement. An eye that moves alone counts half, as it would in the mean of the two."""
    share = max(squared(right + left), squared(right), squared(left)) / (4 * unit * unit)
    return share * share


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
        right_lag, left_lag = (right - self.right) * (1 / unit), (left - self.left) * (1 / unit)
        share = 1 - exp(-trend_rate * dt)
        right_trend = self._right_trend = self._right_trend + share * (right_lag - self._right_trend)
        left_trend = self._left_trend = self._left_trend + share * (left_lag - self._left_trend)
        trend, lag = _weight(right_trend, left_trend, drift), _weight(right_lag, left_lag, jump)
        kept = exp(-rest_rate * dt * (1 + trend) - 3 * lag)
        self.right = right - right_lag * (kept * unit)
        self.left = left - left_lag * (kept * unit)
        return kept
