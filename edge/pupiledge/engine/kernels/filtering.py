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


def _weight(pair: list[complex], unit: float) -> float:
    """The fourth power of the movement. An eye that moves alone counts half, as it would in the mean of the two."""
    right, left = pair
    share = max(squared(right + left), squared(right), squared(left)) / (4 * unit * unit)
    return share * share


class Response(NamedTuple):
    rest_rate: float  # the cut-off at rest, in radians per second
    trend_rate: float  # the cut-off of the movement estimate
    drift: float  # the lasting lag that doubles the cut-off
    jump: float  # the lag in a single frame that is followed at once,
    jump_gain: float  # all but exp(-jump_gain) of it


class PairFilter:
    """Filters one point of each eye, the right one first. Points are complex numbers."""

    def __init__(self, response: Response) -> None:
        self._response, self.points, self._trends = response, [0j, 0j], [0j, 0j]

    def step(self, seen: list[complex], unit: float, dt: float) -> float:
        """Returns the share of the past that is kept. With a `dt` of 0 there is no past."""
        if not dt:
            self.points, self._trends = seen[:], [0j, 0j]
            return 0.0
        rest_rate, trend_rate, drift, jump, jump_gain = self._response
        lags = [(new - old) * (1 / unit) for new, old in zip(seen, self.points, strict=True)]
        share = 1 - exp(-trend_rate * dt)
        self._trends = [trend + (lag - trend) * share for lag, trend in zip(lags, self._trends, strict=True)]
        kept = exp(-rest_rate * dt * (1 + _weight(self._trends, drift)) - jump_gain * _weight(lags, jump))
        self.points = [new - lag * (kept * unit) for new, lag in zip(seen, lags, strict=True)]
        return kept
