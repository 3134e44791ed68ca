"""All the sittings together. What is kept of each is small, and what is kept for drawing has a limit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pupiledge.behaviour.summary.adding import Summary
from pupiledge.behaviour.summary.areas import Layout
from pupiledge.behaviour.summary.looking import HEAT_CELLS, MOST_DRAWN, Looks
from pupiledge.behaviour.summary.measuring import PLACE, SPACES
from pupiledge.behaviour.summary.quality import SittingSums, is_unfit

MOST_LISTED = 20_000  # results of one sitting in one trial and area, which a page can still hold
_TELLING = [PLACE[name] for name in ("records", "faces", *(axis for space in SPACES for axis in space.axes))]


class AreaSums(NamedTuple):
    """Over the showings of a trial that have a point."""

    showings: int = 0
    look_percent: float = 0
    looked: int = 0
    first_look_s: float = 0
    with_fixations: int = 0
    fixations: int = 0


@dataclass
class Pool:
    """Of the showings of one trial that have a point."""

    with_point: int = 0
    heat: np.ndarray = field(default_factory=lambda: np.zeros(HEAT_CELLS[0] * HEAT_CELLS[1], np.float32))
    areas: dict[str, np.ndarray] = field(default_factory=dict)  # as AreaSums

    def add(self, looks: Looks) -> None:
        if not looks.point_s:
            return
        self.with_point += 1
        if looks.heat is not None:
            self.heat += looks.heat
        looked, ones = np.isfinite(looks.first_look_s), np.ones(len(looks.look_s))
        shares, firsts = 100 * looks.look_s / looks.point_s, np.where(looked, looks.first_look_s, 0)
        gains = np.array([ones, shares, looked, firsts, ones * looks.tells_fixations, looks.fixated().sum(axis=1)])
        for area, gain in zip(looks.layout.names, gains.T, strict=True):
            self.areas[area] = self.areas.get(area, 0) + gain


@dataclass
class Pooled:
    """One trial, in all the sittings that have it."""

    name: str
    picture: Path | None
    layout: Layout  # of the first
    showings: int = 0
    good: Pool = field(default_factory=Pool)
    poor: Pool = field(default_factory=Pool)
    listed: list[tuple[str, Looks]] = field(default_factory=list)  # by sitting

    @property
    def pool(self) -> Pool:
        """Poor sittings are shown only if there is nothing else."""
        return self.good if self.good.with_point else self.poor


class Study:
    def __init__(self) -> None:
        self.total = Summary()
        self.sittings: list[SittingSums] = []
        self.trials: dict[tuple[str, Path | None], Pooled] = {}
        self.more_trials = False  # than MOST_DRAWN
        self._listed = 0
        self._by_length: dict[float, list[SittingSums]] = {}

    def original_of(self, summary: Summary) -> SittingSums | None:
        """The sitting that has the same records, if there is one."""
        telling = summary.all.values[_TELLING]
        for other in self._by_length.get(summary.all["records"], []):
            if np.allclose(other.sums.values[_TELLING], telling, rtol=1e-11, atol=1e-7):
                return other
        return None

    def add(self, name: str, summary: Summary, trials: Sequence[Looks]) -> None:
        """A copy of another sitting is listed, and is in no total."""
        missed = sum(looks.is_missed for looks in trials)
        own = (summary.periods, summary.period_ms, summary.noise.degrees(), summary.calibrations, summary.stills > 0)
        self.sittings.append(sitting := SittingSums(name, summary.all, *own, summary.beginning, len(trials), missed))
        if summary.all["faces"] and (original := self.original_of(summary)):  # any two empty rooms are alike
            sitting.copy_of = original.name
            self.total.recordings += summary.recordings
            return
        self._by_length.setdefault(summary.all["records"], []).append(sitting)
        self.total.absorb(summary)
        has_room, is_poor = self._listed < MOST_LISTED, is_unfit(sitting)
        for looks in trials:
            if (key := (looks.trial.name, looks.trial.picture)) not in self.trials:
                if len(self.trials) == MOST_DRAWN:
                    self.more_trials = True
                    continue
                self.trials[key] = Pooled(*key, looks.layout)
            pooled = self.trials[key]
            pooled.showings += 1
            (pooled.poor if is_poor else pooled.good).add(looks)
            if has_room and self._listed < 2 * MOST_LISTED:
                looks.heat = None
                pooled.listed.append((name, looks))
                self._listed += max(len(looks.layout.names), 4)
