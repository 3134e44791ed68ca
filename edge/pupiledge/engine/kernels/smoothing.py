"""Steadying the pupils, the gaze and the head of a stream without blunting a saccade."""

from math import exp, inf

from pupiledge.engine.kernels.filtering import PairFilter, Response, length
from pupiledge.records.sample import OPEN, SHUT, Eye
from pupiledge.system.tuples import make

MAX_PAUSE = 0.5  # seconds between frames after which the past says nothing

POSITION = Response(rest_rate=4.0, trend_rate=14.0, drift=0.003, jump=0.03)  # lags in eye distances
OFFSET = Response(rest_rate=4.0, trend_rate=14.0, drift=0.009, jump=0.07)  # lags in eye widths
GAZE = Response(rest_rate=4.0, trend_rate=14.0, drift=0.02, jump=0.14)  # lags in about radians
HEAD = Response(rest_rate=4.0, trend_rate=14.0, drift=0.012, jump=0.08)

LID_RATE = 12.0  # radians a second: the cut-off of the lid gap's recent mean
LID_CHANGE = 0.25  # a gap this much below that mean is a lid on its way down, which drags the gaze along
HOLD_S = 1.0  # the gaze from before the eyes shut or were hidden stays the best estimate this long
USUAL_GAP_RATE = 2.0  # radians a second
BLINKING_SHARE = 0.55  # of an eye's usual gap; the open eye of a wink stays over this
BLINKING_S = 0.1


class LidSmoother:
    """A narrow eye is open in a downward look. Beside a shut eye, or just after one, it is part of a blink."""

    def __init__(self) -> None:
        self._usual, self._last, self._since_shut = [0.0, 0.0], [0.0, 0.0], inf

    def smooth(self, right: Eye, left: Eye, dt: float) -> tuple[Eye, Eye]:
        if not 0 < dt < MAX_PAUSE:
            self._usual, self._last, self._since_shut = [0.0, 0.0], [0.0, 0.0], inf
        self._since_shut = 0.0 if SHUT in (right.state, left.state) else self._since_shut + abs(dt)
        return self._judged(right, 0, dt), self._judged(left, 1, dt)

    def _judged(self, eye: Eye, side: int, dt: float) -> Eye:
        gap, usual, last = eye.gap or 0.0, self._usual[side], self._last[side]
        if last:  # the time since then is that gap's: frames that looked the same are not read
            usual = usual + (last - usual) * (USUAL_GAP_RATE * dt) if usual else last
        self._usual[side], self._last[side] = usual, 0.0
        if eye.state != OPEN:
            return eye
        if self._since_shut < BLINKING_S and gap < BLINKING_SHARE * usual:
            return eye._replace(state=SHUT, valid=False)
        self._last[side] = gap
        return eye


class Smoother:
    def __init__(self) -> None:
        self._filters: tuple[PairFilter, PairFilter] | None = None
        self._valid = (False, False)

    def smooth(self, right: Eye, left: Eye, eye_distance: float, dt: float) -> tuple[Eye, Eye]:
        was_valid, self._valid = self._valid, (right.valid, left.valid)
        right_at, left_at = complex(right.x, right.y), complex(left.x, left.y)
        right_offset, left_offset = complex(right.u, right.v), complex(left.u, left.v)
        if self._filters is None or not 0 < dt < MAX_PAUSE:
            self._filters = (
                PairFilter(POSITION, right_at, left_at),
                PairFilter(OFFSET, right_offset, left_offset),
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


class GazeSmoother:
    """It holds the gaze through a blink. `kept` is the share of its past that the last step kept."""

    def __init__(self) -> None:
        self._filter, self._held_for = PairFilter(GAZE, 0j, 0j), inf
        self._gap = self._last_gap = self.kept = 0.0

    def smooth(self, gaze: complex, right: Eye, left: Eye, dt: float) -> tuple[complex, bool]:
        """The gaze, and whether it comes from this frame's eyes."""
        gap = max(right.valid * (right.gap or 0.0), left.valid * (left.gap or 0.0))
        if 0 < dt < MAX_PAUSE and self._held_for + dt < HOLD_S:
            self._held_for += dt
        else:
            self._filter, self._gap, self._held_for, dt = PairFilter(GAZE, gaze, gaze), gap, inf, 0.0
        if self._last_gap:
            self._gap += (self._last_gap - self._gap) * (1 - exp(-LID_RATE * dt))
        told, self._last_gap = gap > (1 - LID_CHANGE) * self._gap, gap
        if told:
            self.kept, self._held_for = self._filter.step(gaze, gaze, 1.0, dt), 0.0
        return self._filter.right, told


class HeadSmoother:
    def __init__(self) -> None:
        self._filters: tuple[PairFilter, PairFilter] | None = None

    def smooth(self, direction: complex, right: complex, left: complex, dt: float) -> tuple[complex, complex, complex]:
        """`right` and `left` are the eyes' middles."""
        if self._filters is None or not 0 < dt < MAX_PAUSE:
            self._filters = PairFilter(HEAD, direction, direction), PairFilter(POSITION, right, left)
            return direction, right, left
        turn, eyes = self._filters
        turn.step(direction, direction, 1.0, dt)
        eyes.step(right, left, length(left - right) or 1.0, dt)
        return turn.right, eyes.right, eyes.left


def _moved(eye: Eye, position: complex, offset: complex) -> Eye:
    return make(Eye, (position.real, position.imag, offset.real, offset.imag, *eye[4:]))
