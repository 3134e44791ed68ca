"""Steadying a stream without blunting a saccade.

As in the One Euro filter (Casiez, Roussel and Vogel, 2012), a low-pass filter's cut-off rises with movement.
Here movement is measured on both eyes together, since they move together and their noise does not.
"""

from math import exp
from typing import NamedTuple

from pupiledge.records.sample import Eye

MAX_PAUSE = 0.5  # seconds between frames after which the past says nothing


class Response(NamedTuple):
    rest_rate: float  # the cut-off at rest, in radians per second
    trend_rate: float  # the cut-off of the movement estimate
    drift: float  # the lasting lag that doubles the cut-off
    jump: float  # the lag in a single frame that is followed at once


POSITION = Response(rest_rate=4.0, trend_rate=14.0, drift=0.003, jump=0.03)  # lags in eye distances
OFFSET = Response(rest_rate=4.0, trend_rate=14.0, drift=0.009, jump=0.07)  # lags in eye widths
GAZE = Response(rest_rate=4.0, trend_rate=14.0, drift=0.02, jump=0.14)  # lags in about radians
HEAD = Response(rest_rate=4.0, trend_rate=14.0, drift=0.012, jump=0.08)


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


class Smoother:
    def __init__(self) -> None:
        self._filters: tuple[PairFilter, PairFilter] | None = None
        self._valid = (False, False)
        self._t = 0.0

    def smooth(self, right: Eye, left: Eye, eye_distance: float, t: float) -> tuple[Eye, Eye]:
        dt, self._t = t - self._t, t
        was_valid, self._valid = self._valid, (right.valid, left.valid)
        right_at, left_at = complex(right.x, right.y), complex(left.x, left.y)
        right_offset, left_offset = complex(right.u, right.v), complex(left.u, left.v)
        if self._filters is None or not 0 < dt < MAX_PAUSE:
            self._filters = PairFilter(POSITION, right_at, left_at), PairFilter(OFFSET, right_offset, left_offset)
            return right, left
        position, offset = self._filters
        # A shut or hidden eye's guesses must neither shake the other eye nor linger once it opens.
        if not (right.valid and was_valid[0]):
            position.right, offset.right = right_at, right_offset
        if not (left.valid and was_valid[1]):
            position.left, offset.left = left_at, left_offset
        position.step(right_at, left_at, eye_distance, dt)
        offset.step(right_offset, left_offset, 1.0, dt)
        return _moved(right, position.right, offset.right), _moved(left, position.left, offset.left)


def _moved(eye: Eye, position: complex, offset: complex) -> Eye:
    return Eye(position.real, position.imag, offset.real, offset.imag, *eye[4:])
