"""Noticing that something large has come into view, for far less than a search costs."""

import numpy as np

SAMPLES_ACROSS = 32
LEAST_CHANGE = 16  # grey levels; noise stays under this


class ChangeWatch:
    """Compares a sparse grid of each frame's pixels with that of the last frame that had changed."""

    def __init__(self) -> None:
        self._before = np.empty(0, np.int16)

    def changed(self, frame: np.ndarray, least_area: float) -> bool:
        """Whether about `least_area` pixels or more differ."""
        step = max(frame.shape) // SAMPLES_ACROSS or 1
        grid = frame[step // 2 :: step, step // 2 :: step].astype(np.int16)
        same_size = grid.shape == self._before.shape
        if same_size and np.count_nonzero(abs(grid - self._before) > LEAST_CHANGE) * step * step < least_area:
            return False
        self._before = grid
        return True
