"""One calibration from its first dot to its verdict. The dots wait for the eyes, and a page only shows them."""

from collections import deque
from math import inf
from typing import NamedTuple

import numpy as np

from pupiledge.behaviour.calibration import Calibration
from pupiledge.behaviour.grading import Points, likely_cause, misses_of, points_of
from pupiledge.behaviour.looks import Look, middle_of
from pupiledge.behaviour.regression import trusted_line
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Point, Sample
from pupiledge.vision.orientation import Orientation

# A 4 by 4 grid, in an order whose first dots already cover the screen and in which no step is short.
_PLACES = (0.05, 0.35, 0.65, 0.95)
FITTED_DOTS = tuple((_PLACES[k % 4], _PLACES[k // 4]) for k in (5, 15, 12, 3, 0, 10, 2, 8, 7, 13, 11, 4, 6, 14, 1, 9))
CHECKED_DOTS = ((0.8, 0.2), (0.2, 0.8), (0.8, 0.8), (0.2, 0.2), (0.5, 0.5))
DRIFT_DOTS = ((0.35, 0.5), (0.65, 0.5))  # the second is for eyes that were not seen to move to the first
FEWEST_FITTED, FEWEST_CHECKED = 8, 3
FEWEST_TILES = 2  # each way
FITTING_S, CHECKING_S = 42.0, 55.0  # from the start; no dot of that kind is begun later
MOST_FAILURES = 4  # in a row
MOST_DRIFT = 0.45  # of the screen
SHOWING_S = 6.0  # a page that takes longer to show a dot has gone


class Dot(NamedTuple):
    number: int
    at: Point
    again: bool


class Outcome(NamedTuple):
    calibration: Calibration | None  # None if it is refused
    cause: str = ""  # of a refusal
    points: Points | None = None  # at the dots that checked it
    error: float | None = None  # on those dots, as a share of the screen's width


class Sitting:
    """With `drifted`, one dot corrects that calibration. Otherwise a new one is fitted, and checked on other dots."""

    def __init__(self, orientation: Orientation, aspect: float, drifted: Calibration | None = None) -> None:
        self._orientation, self._aspect, self._drifted = orientation, aspect, drifted
        self._calibration = drifted
        self._waiting = deque(DRIFT_DOTS if drifted else FITTED_DOTS)
        self._fitted: dict[Point, list[Sample]] = {}
        self._checked: dict[Point, list[Sample]] = {}
        self._tries: list[Point] = []
        self._look: Look | None = None
        self._last_gaze: np.ndarray | None = None
        self._person: int | None = None
        self._started = self._asked = inf  # when the first dot and the present one were asked for
        self._frames = self._seen = self._failures = 0
        self.dot = self._next_dot()
        self._is_shown = False

    @property
    def progress(self) -> float:
        return (len(self._fitted) + len(self._checked)) / (1 if self._drifted else len(FITTED_DOTS + CHECKED_DOTS))

    def shown(self, number: int) -> None:
        """That dot has come to rest on the screen."""
        self._is_shown |= number == self.dot.number

    def add(self, sample: Sample, t: float) -> Outcome | None:
        """The user's next sample, not mirrored. Gives the outcome when there is one."""
        if not self._frames:
            self._started = self._asked = t
        self._person = self._person or sample.id
        if sample.id not in (None, self._person):
            return Outcome(None, "The face was lost, or another person took its place. Stay in view throughout.")
        self._frames += 1
        self._seen += bool(sample.gaze and sample.gaze.valid)
        if not self._is_shown:
            if self._last_gaze is None and sample.gaze and sample.gaze.valid:
                self._last_gaze = middle_of([sample])
            return None if t - self._asked < SHOWING_S else Outcome(None, "The page stopped showing the dots.")
        self._look = self._look or Look(t, self._last_gaze)
        if (samples := self._look.add(sample, t)) is None:
            return None
        if self._drifted and samples and not self._look.has_moved(samples):
            samples = []  # no other dot checks this one, and a stare at something else is steady too
        self._note(samples)
        outcome = self._advance(t - self._started)
        if outcome is None:
            self.dot, self._look, self._is_shown, self._asked = self._next_dot(), None, False, t
        return outcome

    @property
    def _looks(self) -> dict[Point, list[Sample]]:
        return self._checked if self._calibration else self._fitted

    def _next_dot(self) -> Dot:
        at = self._waiting.popleft()
        self._tries.append(at)
        return Dot(len(self._tries), at, self._tries.count(at) > 1)

    def _note(self, samples: list[Sample]) -> None:
        self._failures = 0 if samples else self._failures + 1
        self._last_gaze = middle_of(samples) if samples else None
        if samples:
            self._looks[self.dot.at] = samples
        elif not (self.dot.again or self._drifted):
            self._waiting.append(self.dot.at)

    def _advance(self, elapsed: float) -> Outcome | None:
        if self._failures >= MOST_FAILURES:
            return self._refusal()
        if self._drifted:
            return None if self._waiting and not self._checked else self._corrected(self._drifted)
        if not self._waiting:
            self._waiting.extend(self._strays())
        if self._waiting and elapsed < (CHECKING_S if self._calibration else FITTING_S):
            return None
        return self._judged(self._calibration) if self._calibration else self._fit()

    def _strays(self) -> list[Point]:
        """The dots, not yet repeated, during which the eyes rested somewhere else. The second look always counts."""
        looks = self._fitted | self._checked
        dots, gazes = np.array([*looks]), np.array([middle_of(samples) for samples in looks.values()])
        trust = dict(zip(looks, trusted_line(gazes, dots, np.ones(len(dots)))[1], strict=True))
        return [dot for dot in self._looks if trust[dot] < 0.5 and self._tries.count(dot) == 1]

    def _fit(self) -> Outcome | None:
        if len(self._fitted) < FEWEST_FITTED:
            return self._refusal()
        samples, targets = zip(*((s, dot) for dot, look in self._fitted.items() for s in look), strict=True)
        rotate, mirrored_source, _ = self._orientation
        try:
            self._calibration = Calibration.fit(samples, targets, rotate=rotate, mirrored_source=mirrored_source)
        except PupiledgeError:
            return self._refusal()
        self._waiting = deque(CHECKED_DOTS)
        return None

    def _judged(self, calibration: Calibration) -> Outcome:
        points = points_of(calibration, self._checked)
        if sum(map(bool, points.values())) < FEWEST_CHECKED:
            return self._refusal()
        checked = calibration.measured(misses_of(points), self._aspect)
        outcome = Outcome(checked) if checked.grid and min(checked.grid) >= FEWEST_TILES else self._refusal()
        return outcome._replace(points=points, error=checked.error)

    def _corrected(self, drifted: Calibration) -> Outcome:
        if not len(misses := misses_of(points_of(drifted, self._checked))):
            return self._refusal()
        drift = np.median(misses, axis=0)
        if abs(drift).max() > MOST_DRIFT:
            return Outcome(None, "The gaze is too far from the dot for a correction. Look at it, or calibrate again.")
        return Outcome(drifted.shifted(-drift))

    def _refusal(self) -> Outcome:
        return Outcome(None, likely_cause(self._fitted | self._checked, self._seen / self._frames))
