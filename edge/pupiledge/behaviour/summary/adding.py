"""The sums of all recordings, and of each recording, person and period."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import nan

import numpy as np

from pupiledge.behaviour.summary.measuring import EVENT_SUMS, PLACE, SPACES, SUMS, Meter, Space, points
from pupiledge.behaviour.summary.ordering import Order, Ordered
from pupiledge.records.block import Block
from pupiledge.records.sample import BLINK, EVENT_KINDS, FIXATION

MOST_PEOPLE = 1000
MOST_PERIODS = 300
PERIODS_MS = (100, 500, 1000, 5000, 10_000, 30_000, 60_000, 300_000, 600_000, 1_800_000, 3_600_000)  # then doubling
LONGEST_MS = 60_000  # longer events are binned as this long
MEASURED_KINDS = (BLINK, FIXATION)  # the others are told as a time is reached, so their durations say little
_OF_EVENTS = [PLACE[name] for name in EVENT_SUMS]


@dataclass
class Sums:
    """Of some records. `recording`, `t` and `time` are those of the first."""

    recording: str = ""
    t: float = nan
    time: float = nan
    values: np.ndarray = field(default_factory=lambda: np.zeros(len(SUMS)))

    def __getitem__(self, name: str) -> float:
        return float(self.values[PLACE[name]])

    def add(self, other: "Sums") -> None:
        if not self["records"]:
            self.recording, self.t, self.time = other.recording, other.t, other.time
        self.values += other.values


class Summary:
    """`people` holds the further faces too. Everything else is of the user alone."""

    def __init__(self) -> None:
        self.all = Sums()
        self.recordings: list[Sums] = []
        self.people: dict[tuple[int, int], Sums] = {}  # by run and id, since ids start again with the tracker
        self.more_people = False  # than MOST_PEOPLE
        self.periods: dict[int, Sums] = {}  # of recorded time, so without the gaps
        self.period_ms = PERIODS_MS[0]
        self.heat = {space: np.zeros(space.cells[::-1], np.int64) for space in SPACES}  # records in each cell
        self.lengths = {kind: np.zeros(LONGEST_MS + 1, np.int64) for kind in MEASURED_KINDS}  # events of each length
        self.stills = self.further = 0  # records
        self._order, self._meter = Order(), Meter()
        self._last_user = 0, nan  # the run and the id of the user's latest record

    def add(self, name: str, blocks: Iterable[Block]) -> Sums:
        """One file. Parts must come in their order."""
        self.recordings.append(Sums(name))
        self._order.next_file()
        for whole in blocks:
            block, begins, lost = self._order.of(whole)
            for start, end in itertools.pairwise(sorted({0, *np.flatnonzero(begins).tolist(), len(block)})):
                self._add_run(name, Ordered(block.between(start, end), begins[start:end], lost[start:end]))
        return self.recordings[-1]

    def _add_run(self, name: str, ordered: Ordered) -> None:
        block, where = ordered.block, points(ordered.block)
        amounts, user = self._meter.amounts(ordered, where), block["user"] != 0
        t, time = np.full(len(block), nan) if block.stills else block["t"], block["time"]

        def stretches(keys: np.ndarray) -> Iterable[tuple[float, Sums]]:
            starts = np.flatnonzero(np.diff(keys, prepend=nan) != 0)
            for start, values in zip(starts, np.add.reduceat(amounts, starts, axis=1).T, strict=True):
                yield keys[start], Sums(name, t[start], time[start], values)

        if block.stills:
            self.stills += int(user.sum())
        else:
            self._add_people(name, block, amounts, int(self.all["runs"] + ordered.begins[0]))
        if not user.all():
            self.further += int((~user).sum())
            of_the_stream = [PLACE["lost"], PLACE["runs"], PLACE["numbered"]]
            amounts[np.ix_(np.delete(np.arange(len(SUMS)), of_the_stream), ~user)] = 0
        seconds = amounts[PLACE["seconds"]]
        middles_ms = 1000 * (self.all["seconds"] + np.cumsum(seconds) - seconds / 2)
        while middles_ms[-1] >= MOST_PERIODS * self.period_ms:
            self._lengthen_periods()
        for period, sums in stretches(np.maximum.accumulate(middles_ms // self.period_ms)):
            if not np.isnan(sums.t):
                self.periods.setdefault(int(period), Sums()).add(sums)
            self.all.add(sums)
            self.recordings[-1].add(sums)
        for space, point in where.items():
            self._add_heat(space, point if user.all() else point[:, user])
        events = block.events[user[block.events["row"]]]
        for kind, lengths in self.lengths.items():
            durations = events["duration"][events["kind"] == EVENT_KINDS.index(kind)]
            np.add.at(lengths, np.minimum(np.rint(1000 * durations), LONGEST_MS).astype(int), 1)

    def _add_people(self, name: str, block: Block, amounts: np.ndarray, run: int) -> None:
        ids, user = block["id"], block["user"] != 0
        users = np.append(self._last_user[1] if self._last_user[0] == run else nan, ids[user])
        self._last_user = run, users[-1]
        # The first record with no face tells the fixation of the person who has just been lost.
        lost = (block["face"][user] == 0) & (users[:-1] > 0)
        for id in np.unique(ids[ids > 0]).astype(int).tolist():
            if (run, id) in self.people or len(self.people) < MOST_PEOPLE:
                first = np.argmax(own := ids == id)
                sums = Sums(name, block["t"][first], block["time"][first], amounts @ own.astype(float))
                self.people.setdefault((run, id), Sums()).add(sums)
            else:
                self.more_people = True
        for id, row in zip(users[:-1][lost].astype(int).tolist(), np.flatnonzero(user)[lost].tolist(), strict=True):
            if person := self.people.get((run, id)):
                person.values[_OF_EVENTS] += amounts[_OF_EVENTS, row]

    def _lengthen_periods(self) -> None:
        longer = next((ms for ms in PERIODS_MS if ms > self.period_ms), 2 * self.period_ms)
        shorter, self.periods = self.periods, {}
        for period, sums in shorter.items():
            self.periods.setdefault(period * self.period_ms // longer, Sums()).add(sums)
        self.period_ms = longer

    def _add_heat(self, space: Space, point: np.ndarray) -> None:
        (low, high), heat = space.limits, self.heat[space]
        x, y = (point[:, ((point >= low) & (point <= high)).all(axis=0)] - low) / (high - low)
        column, row = (np.minimum(at * n, n - 1).astype(int) for at, n in zip((x, y), space.cells, strict=True))
        heat += np.bincount(row * space.cells[0] + column, minlength=heat.size).reshape(heat.shape)
