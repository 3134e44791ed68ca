"""Deciding when to search from how the picture changes, which costs far less to see than a search does."""

from math import inf
from typing import Literal

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.frames import POINTS_ACROSS, Box, grid_step
from pupiledge.engine.kernels.lines import EyeLine

NOWHERE: Box = (0, 0, 0, 0)
HEAD_REACH = (1.5, 1.5, 1.5, 2.3)  # eye distances to the left of, above, right of and below the middle of the eyes
# Changes are counted in points of a grid that has about 750.
FEWEST_POINTS = 4
MANY_POINTS = 400
SURGE = 3.0  # a frame that changes so many times more than is usual shows something new
USUAL_S, MOST_USUAL = 0.3, 40
CHANGED_S = 0.3  # the longest that any change waits for its search
FIRST_THOROUGH_S, THOROUGH_S = 0.7, 2.0  # after a new scene, and from then on
HEAD_POINTS = 16  # those that the smallest head covers
SETTLED_S = 0.1  # a picture that has changed by a head and then rests so long may show someone who has sat down
SETTLINGS_APART_S = 1.0


class ChangeWatch:
    """Times are seconds of the stream."""

    def __init__(self, engine: Engine) -> None:
        self._count, self._grid = engine.count_changes, bytearray(POINTS_ACROSS**2)
        self._usual, self._unsearched = 0.0, 0
        self._head, self._point_area = NOWHERE, 0
        self._searched, self._thorough_due = -inf, inf
        self._unsettled, self._moved, self._settled = 0, -inf, -inf

    def changed_area(self, frame: np.ndarray, beside: EyeLine) -> int:
        """In pixels since the last call, leaving out the head on that line."""
        x, y, unit = beside.x >> 8, beside.y >> 8, beside.length / 256
        left, top, right, bottom = HEAD_REACH
        self._head = x - int(left * unit), y - int(top * unit), x + int(right * unit), y + int(bottom * unit)
        self._usual, self._point_area = 0.0, grid_step(frame) ** 2
        return self._count(frame, self._grid, self._head) * self._point_area

    def is_under(self, frame: np.ndarray, area: float) -> bool:
        """Whether less has changed beside the same head. If not, the change is left for `changed_area` to count."""
        grid = self._grid[:]
        if self._count(frame, grid, self._head) * self._point_area >= area:
            return False
        self._grid = grid
        return True

    def search_due(self, frame: np.ndarray, now: float, period: float) -> Literal["quick", "thorough", "still"] | None:
        """For each frame in which nobody is in view."""
        points, usual = self._count(frame, self._grid, NOWHERE), self._usual
        unsearched = self._unsearched = self._unsearched + points
        is_surge = points >= FEWEST_POINTS + SURGE * usual
        if is_surge:
            self._usual = points if points < MOST_USUAL else MOST_USUAL
        else:
            self._usual += (points - usual) * (period / USUAL_S if period < USUAL_S else 1)
        if points >= FEWEST_POINTS:
            self._unsettled, self._moved = self._unsettled + points, now
        elif self._unsettled >= HEAD_POINTS and now >= max(self._moved + SETTLED_S, self._settled + SETTLINGS_APART_S):
            self._unsettled = self._unsearched = 0
            self._settled, self._searched, self._thorough_due = now, now, now + THOROUGH_S
            return "still"
        if points >= MANY_POINTS or self._thorough_due == inf:
            self._thorough_due = now + FIRST_THOROUGH_S
        elif now >= self._thorough_due:
            self._thorough_due, self._searched, self._unsearched = now + THOROUGH_S, now, 0
            return "thorough"
        elif not (is_surge or unsearched >= (FEWEST_POINTS if now - self._searched >= CHANGED_S else MANY_POINTS)):
            return None
        # A quick search takes every other row, so a surge is owed a second one.
        self._searched, self._unsearched = now, FEWEST_POINTS * is_surge
        return "quick"
