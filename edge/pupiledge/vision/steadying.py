"""What one person's earlier frames add to the present one's head and gaze."""

from math import exp, inf

import numpy as np

from pupiledge.engine.base import Fitter
from pupiledge.engine.kernels.filtering import PairFilter
from pupiledge.records.sample import Appearance, Eye
from pupiledge.vision.directions import head_direction
from pupiledge.vision.faces import EyeLine
from pupiledge.vision.smoothing import GAZE, HEAD, MAX_PAUSE, POSITION

HEAD_SHIFT = 0.02  # eye distances; a head cannot turn by more than about a degree without moving the eyes this far
HEAD_S = 0.25  # how often the head is judged even so
LID_RATE = 12.0  # radians a second: the cut-off of the lid gap's recent mean
LID_CHANGE = 0.25  # a gap this much below that mean is a lid on its way down, which drags the gaze along
RESTING_SHARE = 0.4  # a filter that keeps less of its past is following a glance
MOST_APPEARANCES = 32
HOLD_S = 1.0  # the gaze from before the eyes shut or were hidden stays the best estimate this long


class SteadyHead:
    """The head is judged only when it may have moved."""

    def __init__(self, fit_head: Fitter, new_filter: type[PairFilter], smoothing: bool) -> None:
        self._fit_head, self._new_filter, self._smoothing = fit_head, new_filter, smoothing
        self._line: EyeLine | None = None
        self._t = -inf
        self.direction = self.right = self.left = 0j

    def judges(self, frame: np.ndarray, line: EyeLine, t: float) -> bool:
        """Whether `direction`, or the eyes' middles `right` and `left`, have changed."""
        if self._line and 0 < t - self._t < HEAD_S and self._line.shift_to(line) < HEAD_SHIFT:
            return False
        dt, self._t, self._line = t - self._t, t, line
        direction, (right, left) = head_direction(self._fit_head, frame, line), line.ends
        if self._smoothing and 0 < dt < MAX_PAUSE:
            self._turn.step(direction, direction, 1.0, dt)
            self._eyes.step(right, left, abs(left - right) or 1.0, dt)
        else:
            self._turn: PairFilter = self._new_filter(HEAD, direction, direction)
            self._eyes: PairFilter = self._new_filter(POSITION, right, left)
        self.direction, self.right, self.left = self._turn.right, self._eyes.right, self._eyes.left
        return True


class SteadyGaze:
    """Smooths the gaze as the pupils are smoothed, and holds it through a blink."""

    def __init__(self, new_filter: type[PairFilter]) -> None:
        self._new_filter = new_filter
        self._filter: PairFilter | None = None
        self._t = self._told = -inf
        self._gap = self._kept = 0.0
        self._appearance = Appearance()

    def steadied(self, gaze: complex, right: Eye, left: Eye, t: float) -> tuple[complex, bool]:
        """The gaze, and whether it comes from this frame's eyes."""
        dt, self._t = t - self._t, t
        gap = max(right.valid * (right.gap or 0.0), left.valid * (left.gap or 0.0))
        if self._filter is None or not (0 < dt < MAX_PAUSE and t - self._told < HOLD_S):
            self._filter, self._gap, dt = self._new_filter(GAZE, gaze, gaze), gap, 0.0
        told = gap > (1 - LID_CHANGE) * self._gap
        if gap:
            self._gap += (gap - self._gap) * (1 - exp(-LID_RATE * dt))
        if told:
            self._kept, self._told = self._filter.step(gaze, gaze, 1.0, dt), t
        return self._filter.right, told

    @property
    def is_at_rest(self) -> bool:
        return self._kept > RESTING_SHARE

    def with_earlier(self, features: bytes | None) -> Appearance | None:
        """After `steadied`: this frame's features, and those of as many before it as the gaze remembers."""
        if features is None:
            self._appearance = Appearance()
            return None
        earlier = int(self._kept / (1 - self._kept + 1 / MOST_APPEARANCES))
        self._appearance = Appearance((features, *self._appearance[:earlier]))
        return self._appearance
