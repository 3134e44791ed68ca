"""Steadying the pupils of a stream without blunting a saccade."""

from pupiledge.engine.kernels.filtering import PairFilter, Response
from pupiledge.records.sample import Eye
from pupiledge.system.tuples import make

MAX_PAUSE = 0.5  # seconds between frames after which the past says nothing

POSITION = Response(rest_rate=4.0, trend_rate=14.0, drift=0.003, jump=0.03)  # lags in eye distances
OFFSET = Response(rest_rate=4.0, trend_rate=14.0, drift=0.009, jump=0.07)  # lags in eye widths
GAZE = Response(rest_rate=4.0, trend_rate=14.0, drift=0.02, jump=0.14)  # lags in about radians
HEAD = Response(rest_rate=4.0, trend_rate=14.0, drift=0.012, jump=0.08)


class Smoother:
    def __init__(self, new_filter: type[PairFilter] = PairFilter) -> None:
        self._new_filter = new_filter
        self._filters: tuple[PairFilter, PairFilter] | None = None
        self._valid = (False, False)
        self._t = 0.0

    def smooth(self, right: Eye, left: Eye, eye_distance: float, t: float) -> tuple[Eye, Eye]:
        dt, self._t = t - self._t, t
        was_valid, self._valid = self._valid, (right.valid, left.valid)
        right_at, left_at = complex(right.x, right.y), complex(left.x, left.y)
        right_offset, left_offset = complex(right.u, right.v), complex(left.u, left.v)
        if self._filters is None or not 0 < dt < MAX_PAUSE:
            self._filters = (
                self._new_filter(POSITION, right_at, left_at),
                self._new_filter(OFFSET, right_offset, left_offset),
            )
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
    return make(Eye, (position.real, position.imag, offset.real, offset.imag, *eye[4:]))
