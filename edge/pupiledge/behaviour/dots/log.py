"""Where the dot was at each moment, and when the eyes can be taken to be on it."""

from collections.abc import Sequence

import numpy as np

MOVING_S = 0.4  # a place that is left sooner is part of a movement
CREEPING_S, CREEPING_STEP = 1.05, 0.11  # so is one that is left this soon for one as near, as in a sparse log
LONGEST_REST_S = 10.0  # nobody looks at a dot for longer; the log has probably not said that it went
# The eyes' delay differs from one jump to the next, so a margin is left out on each side of it.
AFTER_JUMP_S, BEFORE_JUMP_S = 0.3, 0.15
MOST_MARGIN = 0.6  # of a short rest
FASTEST = 0.8  # screens a second; eyes jump after a faster dot, and do not follow it


class DotLog:
    """`rows` are t, x and y, with t rising, and x and y are NaN while there is no dot. One row at least has a dot."""

    def __init__(self, rows: np.ndarray | Sequence[tuple[float, float, float]]) -> None:
        rows = np.array(rows, float)
        last_t, marked = rows[-1, 0], np.nan_to_num(rows[:, 1:], nan=-9)
        rows = rows[np.append(True, np.diff(marked, axis=0).any(axis=1))]  # some logs repeat a dot on every frame
        starts, places = rows[:, 0], rows[:, 1:]
        has_dot, lengths = np.isfinite(places[:, 0]), np.diff(starts)
        # A last dot that no row ends is taken to last as long as the others, since the video may go on to other things.
        usual = np.median(lengths[has_dot[:-1]]) if has_dot[:-1].any() else LONGEST_REST_S
        lengths = np.minimum(np.append(lengths, max(usual, last_t - starts[-1])), LONGEST_REST_S)
        self._starts, self._places, self._lengths = starts[has_dot], places[has_dot], lengths[has_dot]
        steps = np.hypot(*np.diff(places, axis=0, append=np.nan).T)[has_dot]
        self._moves = (self._lengths < MOVING_S) | ((self._lengths < CREEPING_S) & (steps < CREEPING_STEP))

    @property
    def places(self) -> np.ndarray:
        return self._places

    @property
    def start(self) -> float:
        return float(self._starts[0])

    @property
    def last_change(self) -> float:
        """When the dot took its last place."""
        return float(self._starts[-1])

    @property
    def end(self) -> float:
        return self.last_change + float(self._lengths[-1])

    @property
    def shown_s(self) -> float:
        return float(self._lengths.sum())

    @property
    def moving_share(self) -> float:
        return float(self._lengths[self._moves].sum()) / self.shown_s

    def spans(self, margin: float) -> list[tuple[float, float]]:
        """The times within `margin` seconds of a dot, as starts and ends."""
        starts, ends = self._starts - margin, self._starts + self._lengths + margin
        apart = starts[1:] > ends[:-1]
        return list(zip(starts[np.append(True, apart)].tolist(), ends[np.append(apart, True)].tolist(), strict=True))

    def rests(self, row: int) -> bool:
        return not self._moves[row]

    def rows_at(self, times: np.ndarray) -> np.ndarray:
        """Which of `places` the dot took last."""
        return np.maximum(np.searchsorted(self._starts, times, "right") - 1, 0)

    def at(self, times: np.ndarray) -> np.ndarray:
        """Rows of x and y, which are NaN where there is no dot."""
        rows = self.rows_at(times)
        since = times - self._starts[rows]
        return np.where(((since >= 0) & (since <= self._lengths[rows] + 1e-6))[:, None], self._places[rows], np.nan)

    def is_settled(self, times: np.ndarray) -> np.ndarray:
        """Whether the dot is there, and neither has just jumped nor is about to."""
        rows, window = self.rows_at(times), AFTER_JUMP_S + BEFORE_JUMP_S
        since, lengths = times - self._starts[rows], self._lengths[rows]
        scale = np.minimum(MOST_MARGIN * lengths / window, 1)
        rests = (since >= scale * AFTER_JUMP_S) & (lengths - since >= scale * BEFORE_JUMP_S)
        travel = np.hypot(*(self.at(times + BEFORE_JUMP_S) - self.at(times - AFTER_JUMP_S)).T)
        return np.isfinite(self.at(times)[:, 0]) & np.where(self._moves[rows], travel < FASTEST * window, rests)
