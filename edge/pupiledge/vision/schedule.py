"""When to search the picture, and how. Seeing how the picture changes costs far less than a search does."""

from math import exp, inf

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.frames import POINTS_ACROSS, Box, grid_step
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.vision import timing
from pupiledge.vision.searching import QUICK, STILL, THOROUGH, WHOLE

# The states.
SWEEPING = "sweeping"  # anything may have changed, so the whole frame is searched
SEEKING = "seeking"  # the user is awaited or not yet chosen, so each frame gets a quick search
GUARDING = "guarding"  # the user is followed, and the picture around them is looked at now and then
ALERT = "alert"  # the same, just after something came into that picture
IDLE = "idle"  # nobody is known, and only a change brings a search
STIRRED = "stirred"  # the same, after a sweep or a change as large as a head

# The cues. Each frame brings one of the first four, and the picture may add one of the last two.
USER_IN_VIEW, LOST_SIGHT, SOMEONE_KNOWN, NOBODY = "user in view", "lost sight", "someone known", "nobody"
CHANGE, REST = "change", "rest"

_ANY_STATE = {USER_IN_VIEW: GUARDING, LOST_SIGHT: SWEEPING, SOMEONE_KNOWN: SEEKING, NOBODY: IDLE}
MOVES = {
    SWEEPING: _ANY_STATE | {NOBODY: STIRRED},
    SEEKING: _ANY_STATE,
    GUARDING: _ANY_STATE | {CHANGE: ALERT, REST: GUARDING},
    ALERT: _ANY_STATE | {USER_IN_VIEW: ALERT, CHANGE: ALERT, REST: GUARDING},
    IDLE: _ANY_STATE | {CHANGE: STIRRED},
    STIRRED: _ANY_STATE | {NOBODY: STIRRED, CHANGE: STIRRED, REST: IDLE},
}

NOWHERE: Box = (0, 0, 0, 0)
HEAD_REACH = (-1.5, -1.5, 1.5, 2.3)  # a head's box, in eye distances from the middle of the eyes
ARRIVAL_AREA = 2.0  # what someone who arrives changes, in squares of their eye distance: a third of their head
# Changes are counted in points of a grid that has about 750.
LEAST_CHANGE = 16  # grey levels; a sensor's noise stays under this
FEWEST_POINTS = 4
HEAD_POINTS = 16  # those that the smallest head covers
SCENE_POINTS = 400  # those that a cut, or a turn of the camera, changes
SURGE = 3.0  # a frame that changes so many times more than is usual shows something new
MOST_USUAL = 40  # so that a cut is a surge, however busy the picture was


class Schedule:
    def __init__(self, engine: Engine) -> None:
        self._count, self._grid = engine.count_changes, bytearray(POINTS_ACROSS**2)
        self.state = SWEEPING
        self._looked = self._moved = self._settled = -inf
        self._thorough_due = self._calm_since = 0.0
        self._usual, self._unsearched, self._unsettled, self._crept = 0.0, 0, 0, 0  # points

    def search_due(
        self, frame: np.ndarray, clock: timing.Clock, cue: str, user: EyeLine | None, least: float
    ) -> str | None:
        """`least` is the eye distance, in Q8 pixels, under which nobody is wanted beside the `user`."""
        state = self.state = MOVES[self.state][cue]
        now = clock.now
        if not user:
            self._end_calm(now)
        if state == SWEEPING:
            self._changed_points(frame, NOWHERE)  # this picture is about to be searched
            self._looked, self._moved, self._thorough_due = now, now, now + timing.FIRST_THOROUGH_S
            # A slow stream sweeps on every frame, so it would get no other search, and it has the time.
            return STILL if clock.is_slow else WHOLE
        if user:
            search = self._look_out(frame, now, user, least) if now >= self._looked + timing.LOOKOUT_S else None
        else:
            search = QUICK if state == SEEKING else self._watch_empty_view(frame, clock)
        if search == STILL or now >= self._thorough_due:
            self._thorough_due = now + min(max(now - self._calm_since, timing.THOROUGH_S), timing.LONGEST_CALM_S)
            return STILL if search == STILL or clock.is_slow else THOROUGH
        return search

    def next_due(self) -> float:
        """While the user stays in view, `search_due` has nothing to do before this time."""
        return min(self._looked + timing.LOOKOUT_S, self._thorough_due)

    def _end_calm(self, now: float) -> None:
        """Thorough searches grow rarer while they would only see again what the last ones did."""
        self._calm_since, self._crept = now, 0
        self._thorough_due = min(self._thorough_due, now + timing.THOROUGH_S)

    def _changed_points(self, frame: np.ndarray, spared: Box) -> int:
        return self._count(frame, self._grid, spared, LEAST_CHANGE)

    def _look_out(self, frame: np.ndarray, now: float, user: EyeLine, least: float) -> str | None:
        """A change is searched twice, because someone who has just come may be blurred."""
        (x, y, _, _), length, (left, top, right, bottom) = user, user.length, HEAD_REACH
        head = (
            int(x + left * length) >> 8,
            int(y + top * length) >> 8,
            int(x + right * length) >> 8,
            int(y + bottom * length) >> 8,
        )
        points = self._changed_points(frame, head)
        needed = max(ARRIVAL_AREA * (least / 256 / grid_step(frame)) ** 2, FEWEST_POINTS)
        was, self._looked, self._crept = self.state, now, self._crept + points
        if self._crept >= needed:  # someone may also come in slowly
            self._end_calm(now)
        self.state = MOVES[was][CHANGE if points >= needed else REST]
        return QUICK if ALERT in (was, self.state) else None

    def _watch_empty_view(self, frame: np.ndarray, clock: timing.Clock) -> str | None:
        points, now = self._changed_points(frame, NOWHERE), clock.now
        is_surge = points >= FEWEST_POINTS + SURGE * self._usual
        self._usual = min(max(points, self._usual * exp(-clock.period / timing.USUAL_CHANGE_S)), MOST_USUAL)
        self._unsearched += points
        if points >= SCENE_POINTS:
            self._thorough_due = now + timing.FIRST_THOROUGH_S
        if points >= FEWEST_POINTS:
            self._moved, self._unsettled = now, self._unsettled + points
            if self._unsettled >= HEAD_POINTS:
                self.state = MOVES[self.state][CHANGE]
        elif self.state == STIRRED and now >= max(
            self._moved + timing.SETTLED_S, self._settled + timing.SETTLINGS_APART_S
        ):
            self.state, self._settled, self._unsettled, self._unsearched = MOVES[STIRRED][REST], now, 0, 0
            return STILL
        if not (is_surge or (self._unsearched >= FEWEST_POINTS and now - self._looked >= timing.LOOKOUT_S)):
            return None
        # A quick search takes every other row, so a surge is owed a second one.
        self._looked, self._unsearched = now, FEWEST_POINTS * is_surge
        return QUICK
