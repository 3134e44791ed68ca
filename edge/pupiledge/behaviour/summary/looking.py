"""Where one sitting's gaze went in each trial: its time in each area, its fixations and its heat map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np

from pupiledge.behaviour.summary.areas import Layout
from pupiledge.behaviour.summary.measuring import GAP_S, PLACE, SUMS, Sums
from pupiledge.behaviour.summary.trials import Trial
from pupiledge.errors import PupiledgeError
from pupiledge.records.block import Block
from pupiledge.records.sample import EVENT_KINDS, FIXATION

HEAT_CELLS = 64, 36
MOST_DRAWN = 500  # trials that get a heat map
_RECALLED_S = 120  # a longer fixation is placed by its last part
_EARLY_S = 1e-5  # `t` and the events' times are rounded apart
_COUNTS = [PLACE[f"{FIXATION}{part}"] for part in ("", "_told", "_rated")]
_LENGTH = PLACE[f"{FIXATION}_s"]


@dataclass
class Looks:
    """Of one trial. The arrays have a value for each area of the layout, and times count from the trial's start."""

    trial: Trial
    layout: Layout
    sums: Sums = field(default_factory=Sums)
    point_s: float = 0.0  # of which the areas' times are shares
    heat: np.ndarray | None = None  # seconds in each cell, row after row

    def __post_init__(self) -> None:
        self.look_s, self.first_look_s = np.zeros(len(self.layout.names)), np.full(len(self.layout.names), inf)
        self.path = np.empty((4, 0))  # each fixation's start, length, x and y

    @property
    def tells_fixations(self) -> bool:
        """Records with counts alone do not say where a fixation was."""
        told, counted = self.sums["fixation_told"], self.sums["fixation"]
        return self.point_s > 0 and (told > 0 or (self.sums["fixation_watched"] > 0 and not counted))

    @property
    def is_missed(self) -> bool:
        """Whether most of it has no records, so that its figures are of something else than the trial."""
        length = self.trial.end - self.trial.start
        return length - self.sums["seconds"] > (max(length / 2, GAP_S) if self.sums["records"] else 0)

    def fixated(self) -> np.ndarray:
        """(areas, fixations)"""
        return self.layout.holds(*self.path[2:])


class TrialMeter:
    """Give it the user's records of one sitting, in order. Trials may overlap."""

    def __init__(self, trials: Sequence[Trial], layouts: Sequence[Layout]) -> None:
        self._looks = [Looks(trial, layout) for trial, layout in zip(trials, layouts, strict=True)]
        self._starts, self._ends = np.array([(trial.start, trial.end) for trial in trials]).reshape(-1, 2).T
        self._recent = np.empty((3, 0))  # t, x and y of the points that a fixation may yet be told of
        self._fixations = [np.empty((4, 0))]
        self._t, self._step = -inf, 0.0

    def add(self, name: str, block: Block, amounts: np.ndarray) -> None:
        t, x, y = block["t"], block["screen_x"], block["screen_y"]
        if block.stills or np.isnan(t).any():
            raise PupiledgeError(f"{name} has records with no time, so it has no trials")
        if t[0] < self._t:
            raise PupiledgeError(
                f"{name}: t starts again after {self._t:.1f} s, so a trial's times could mean either run; "
                "give each run a file of its own"
            )
        self._t, has_point = t[-1], ~np.isnan(x + y)
        seconds = amounts[PLACE["seconds"]]
        if seconds.any():
            self._step = float(np.median(seconds[seconds > 0]))
        weights = np.where(seconds > 0, seconds, self._step) * has_point  # the first record, too, was a look
        self._place_fixations(block, np.array([t, x, y])[:, has_point])
        active = np.flatnonzero((self._starts <= t[-1]) & (self._ends > t[0]))
        if not len(active):
            return
        totals = np.zeros((len(SUMS), len(block) + 1))
        np.cumsum(amounts, axis=1, out=totals[:, 1:])
        lows, highs = np.searchsorted(t, self._starts[active]), np.searchsorted(t, self._ends[active])
        cells, gains = _cells(x, y), (totals[:, highs] - totals[:, lows]).T
        for index, low, high, gain in zip(active.tolist(), lows.tolist(), highs.tolist(), gains, strict=True):
            if high > low:
                looks, own = self._looks[index], slice(low, high)
                looks.sums.add(Sums(name, t[low], block["time"][low], gain))
                held = weights[own].copy()
                held[0] = min(held[0], t[low] - looks.trial.start + self._step)  # a stall before the trial is not in it
                _add_looks(looks, t[own], x[own], y[own], held)
                if index < MOST_DRAWN:
                    heat = np.bincount(cells[own], held, _CELLS + 1)[:-1].astype(np.float32)
                    looks.heat = heat if looks.heat is None else looks.heat + heat

    def _place_fixations(self, block: Block, points: np.ndarray) -> None:
        """A fixation is told after its end, and is at the mean of its points."""
        recent = np.hstack([self._recent, points])
        told = block.events[block.events["kind"] == EVENT_KINDS.index(FIXATION)]
        starts, lengths = told["start"], told["duration"]
        lows, highs = np.searchsorted(recent[0], [starts - _EARLY_S, starts + lengths + _EARLY_S])
        totals = np.cumsum(np.pad(recent[1:], ((0, 0), (1, 0))), axis=1)
        places = (totals[:, highs] - totals[:, lows]) / np.where(highs > lows, highs - lows, np.nan)
        self._fixations.append(np.array([starts, lengths, *places]))
        self._recent = recent[:, np.searchsorted(recent[0], self._t - _RECALLED_S) :]

    def finished(self) -> Iterator[Looks]:
        """A fixation belongs to the trial that holds its middle, wherever it was told."""
        fixations = np.hstack(self._fixations)
        fixations = fixations[:, np.argsort(middles := fixations[0] + fixations[1] / 2)]
        lows, highs = np.searchsorted(np.sort(middles), [self._starts, self._ends])
        for looks, low, high in zip(self._looks, lows.tolist(), highs.tolist(), strict=True):
            looks.path, sums = fixations[:, low:high].copy(), looks.sums.values
            looks.path[0] = np.maximum(looks.path[0] - looks.trial.start, 0)
            sums[_COUNTS] = np.maximum(sums[_COUNTS] - looks.sums["fixation_told"], 0) + high - low
            sums[_LENGTH] = looks.path[1].sum()
            yield looks


_CELLS = HEAT_CELLS[0] * HEAT_CELLS[1]


def _cells(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A point that is not on the screen is in the cell after the last."""
    column, row = (np.minimum(np.floor(at * count), count - 1) for at, count in zip((x, y), HEAT_CELLS, strict=True))
    return np.where((x >= 0) & (x <= 1) & (y >= 0) & (y <= 1), row * HEAT_CELLS[0] + column, _CELLS).astype(np.intp)


def _add_looks(looks: Looks, t: np.ndarray, x: np.ndarray, y: np.ndarray, seconds: np.ndarray) -> None:
    looks.point_s += float(seconds.sum())
    if looks.layout.names:
        inside = looks.layout.holds(x, y)
        looks.look_s += inside @ seconds
        firsts = np.where(inside.any(axis=1), t[inside.argmax(axis=1)] - looks.trial.start, inf)
        np.minimum(looks.first_look_s, firsts, out=looks.first_look_s)
