"""Gathering a person's looks at dots, which a client shows. `grading` makes a calibration of them."""

from collections import deque
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from pupiledge.behaviour.attendance import Attendance
from pupiledge.behaviour.looks import EYE_DELAY_S, Look, middle_of, steady_part
from pupiledge.behaviour.regression import trusted_line
from pupiledge.errors import UsageError
from pupiledge.records.sample import LONG_BLINK, Point, Sample

# A 4 by 4 grid, in an order whose first dots already cover the screen and in which no step is short.
_PLACES = (0.05, 0.35, 0.65, 0.95)
DOTS = tuple((_PLACES[k % 4], _PLACES[k // 4]) for k in (5, 15, 12, 3, 0, 10, 2, 8, 7, 13, 11, 4, 6, 14, 1, 9))
CIRCLE_DOT = (0.5, 0.5)
WHOLE_SCREEN = (0, 0, 1, 1)
FEWEST_DOTS = 8
DOTS_S = 42.0  # from the start; no dot of the grid is begun later
READING_S, CIRCLE_S = 3.0, 7.0  # for the words that ask for the circle, and for the circle itself
MOST_FAILURES = 4  # in a row
SHOWING_S = 6.0  # a client that takes longer to show a dot has gone
MOST_TIMED_DOTS, MOST_TIMED_FRAMES = 100, 240  # the frames are for each dot

LEFT = "It stopped, because the face left the picture or another took its place. Stay in view throughout."
SHUT_EYES = "It stopped, because the eyes were shut for a long blink."
NOT_SHOWN = "It stopped, because the next dot was not shown."


class Sitting:
    def __init__(self) -> None:
        self.attendance = Attendance()
        self.looks: dict[Point, list[Sample]] = {}  # for each dot in the order of showing; empty where it failed
        self.circle: list[Sample] = []  # at CIRCLE_DOT, while the head went round
        self.is_over = False
        self.is_wanting = False  # whether it has too little to make a calibration of
        self.cause = ""  # why it was broken off

    def add(self, sample: Sample, t: float) -> None:
        """The user's next sample, not mirrored."""
        sample = self.attendance.add(sample, t)
        if self.attendance.has_left:
            self.break_off(LEFT)
        else:
            self._take(sample, self.attendance.now)

    def break_off(self, cause: str) -> None:
        self.is_over, self.cause = True, cause

    def _take(self, sample: Sample, now: float) -> None:
        raise NotImplementedError


class TimedSitting(Sitting):
    """The client chooses the dots and their times."""

    def __init__(self) -> None:
        super().__init__()
        self._at: Point | None = None
        self._ready = inf
        self._frames: deque[Sample] = deque(maxlen=MOST_TIMED_FRAMES)

    def add(self, sample: Sample, t: float) -> None:
        if self.looks:  # before the first dot, the person may still be taking their seat
            super().add(sample, t)

    def show(self, at: Point | None) -> None:
        """From now on the dot rests there, or there is none."""
        if at == self._at:
            return
        if at and at not in self.looks and len(self.looks) >= MOST_TIMED_DOTS:
            raise UsageError(f"a sitting has at most {MOST_TIMED_DOTS} dots")
        if self._at:
            self.looks[self._at] = steady_part(self._frames) or self.looks[self._at]
        if at:
            self.looks.setdefault(at, [])
        self._at, self._ready = at, self.attendance.now + EYE_DELAY_S if at else inf
        self._frames.clear()

    def finish(self) -> None:
        self.show(None)
        self.is_over = True

    def _take(self, sample: Sample, now: float) -> None:
        if now >= self._ready:
            self._frames.append(sample)


class Dot(NamedTuple):
    number: int
    at: Point
    again: bool
    circle: bool  # the client asks for a slow circle of the head, with the eyes on this dot
    progress: float


class GuidedSitting(Sitting):
    """Each dot waits for the eyes, and the client only shows it. A long blink stops it, and so does looking away."""

    def __init__(self, with_circle: bool, area: Sequence[float] = WHOLE_SCREEN) -> None:
        """The dots keep within `area`, which is left, top, right and bottom, for a client that has only a window."""
        super().__init__()
        left, top, right, bottom = area
        dots = [(left + x * (right - left), top + y * (bottom - top)) for x, y in DOTS]
        self._with_circle, self._waiting = with_circle, deque(dots)
        self._tries: list[Point] = []
        self._last_gaze: np.ndarray | None = None
        self._look: Look | None = None
        self._failures = 0
        self._ask(self._waiting.popleft())

    def shown(self, number: int) -> None:
        """That dot has come to rest on the screen."""
        if number == self.dot.number and self._look is None:
            self._since = self.attendance.now
            self._look = Look(self._since, self._last_gaze)

    def _ask(self, at: Point, is_circle: bool = False) -> None:
        self._tries.append(at)
        progress = len(self._good_looks()) / len(DOTS)
        self.dot = Dot(len(self._tries), at, self._tries.count(at) > 1, is_circle, progress)
        self._look = None
        self._since = self.attendance.now  # when it was asked for, and later when it was shown

    def _take(self, sample: Sample, now: float) -> None:
        if any(event.kind == LONG_BLINK for event in sample.events):
            self.break_off(SHUT_EYES)
        elif self._look is None:
            if self._last_gaze is None and sample.gaze and sample.gaze.valid:
                self._last_gaze = middle_of([sample])
            if now - self._since >= SHOWING_S:
                self.break_off(NOT_SHOWN)
        elif self.dot.circle:
            if now - self._since >= READING_S and sample.gaze and sample.gaze.valid:
                self.circle.append(sample)
            self.is_over = now - self._since >= READING_S + CIRCLE_S
        elif (samples := self._look.add(sample, now)) is not None:
            self._failures = 0 if samples and self._look.has_moved(samples) else self._failures + 1
            self._note(samples)
            self._advance(now)

    def _note(self, samples: list[Sample]) -> None:
        self._last_gaze = middle_of(samples) if samples else None
        self.looks[self.dot.at] = samples or self.looks.get(self.dot.at, [])
        if not (samples or self.dot.again):
            self._waiting.append(self.dot.at)

    def _advance(self, now: float) -> None:
        if not self._waiting:
            self._waiting.extend(self._strays())
        if self._waiting and now < DOTS_S and self._failures < MOST_FAILURES:
            self._ask(self._waiting.popleft())
        elif self._failures >= MOST_FAILURES or len(self._good_looks()) < FEWEST_DOTS:
            self.is_over = self.is_wanting = True
        elif self._with_circle:
            self._ask(CIRCLE_DOT, is_circle=True)
        else:
            self.is_over = True

    def _good_looks(self) -> dict[Point, list[Sample]]:
        return {dot: samples for dot, samples in self.looks.items() if samples}

    def _strays(self) -> list[Point]:
        """The dots, not yet repeated, during which the eyes rested somewhere else. The second look always counts."""
        looks = self._good_looks()
        dots, gazes = np.array([*looks]), np.array([middle_of(samples) for samples in looks.values()])
        trust = trusted_line(gazes, dots, np.ones(len(dots)))[1]
        return [dot for dot, share in zip(looks, trust, strict=True) if share < 0.5 and self._tries.count(dot) == 1]
