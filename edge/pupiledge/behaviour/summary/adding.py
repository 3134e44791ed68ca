"""The sums of a sitting, and of each of its recordings, people and periods."""

import itertools
from collections.abc import Iterable
from math import isnan, nan

import numpy as np

from pupiledge.behaviour.summary.looking import TrialMeter
from pupiledge.behaviour.summary.measuring import (
    EVENT_SUMS,
    GAZE,
    PLACE,
    PUPIL,
    SPACES,
    SUMS,
    Meter,
    Space,
    Sums,
    points,
)
from pupiledge.behaviour.summary.noise import NoiseMeter
from pupiledge.behaviour.summary.ordering import Order, Ordered
from pupiledge.records.block import Block
from pupiledge.records.sample import BLINK, EVENT_KINDS, FIXATION

MOST_PEOPLE = MOST_CALIBRATIONS = 1000
MOST_PERIODS = 300
PERIODS_MS = (100, 500, 1000, 5000, 10_000, 30_000, 60_000, 300_000, 600_000, 1_800_000, 3_600_000)  # then doubling
LONGEST_MS = 60_000  # longer events are binned as this long
MEASURED_KINDS = (BLINK, FIXATION)  # the others are told as a time is reached, so their durations say little
_TELLING = 20  # moves of the pupils, which two sittings never have in common
_OF_EVENTS = [PLACE[name] for name in EVENT_SUMS]


class Summary:
    """`people` holds the further faces too. Everything else is of the user alone."""

    def __init__(self, trials: TrialMeter | None = None, most_periods: int = MOST_PERIODS) -> None:
        self._trials, self._most_periods = trials, most_periods
        self.all = Sums()
        self.recordings: list[Sums] = []
        self.people: dict[tuple[int, int], Sums] = {}  # by run and id, since ids start again with the tracker
        self.more_people = False  # than MOST_PEOPLE
        self.periods: dict[int, Sums] = {}  # of recorded time, so without the gaps
        self.period_ms = PERIODS_MS[0]
        self.heat = {space: np.zeros(space.cells[::-1], np.int64) for space in SPACES}  # records in each cell
        self.lengths = {kind: np.zeros(LONGEST_MS + 1, np.int64) for kind in MEASURED_KINDS}  # events of each length
        self.stills = self.further = self.marks = 0  # records, and marks
        self.crowded_runs: set[int] = set()  # which have further faces
        self.calibrations: dict[str, float] = {}  # each one's error, or NaN
        self.beginning = b""  # the pupils' first moves, by which another track of the same video is known
        self.noise = NoiseMeter()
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

    def absorb(self, other: "Summary") -> None:
        """Another sitting, but for what has no meaning across sittings: periods, noise and calibrations."""
        runs = int(self.all["runs"])
        people = [((runs + run, id), sums) for (run, id), sums in other.people.items()]
        self.more_people |= other.more_people or len(self.people) + len(people) > MOST_PEOPLE
        self.people.update(people[: MOST_PEOPLE - len(self.people)])
        self.crowded_runs |= {runs + run for run in other.crowded_runs}
        self.all.add(other.all)
        if other.all.time < self.all.time or (isnan(self.all.time) and not isnan(other.all.time)):
            self.all.t, self.all.time = other.all.t, other.all.time
        self.recordings += other.recordings
        self.stills += other.stills
        self.further += other.further
        self.marks += other.marks
        for space, heat in other.heat.items():
            self.heat[space] += heat
        for kind, lengths in other.lengths.items():
            self.lengths[kind] += lengths

    def _add_run(self, name: str, ordered: Ordered) -> None:
        block, where = ordered.block, points(ordered.block)
        amounts, user = self._meter.amounts(ordered, where), block["user"] != 0
        t, time = np.full(len(block), nan) if block.stills else block["t"], block["time"]

        def stretches(keys: np.ndarray) -> Iterable[tuple[float, Sums]]:
            starts = np.flatnonzero(np.diff(keys, prepend=nan) != 0)
            for start, values in zip(starts, np.add.reduceat(amounts, starts, axis=1).T, strict=True):
                yield keys[start], Sums(name, t[start], time[start], values)

        run = int(self.all["runs"] + ordered.begins[0])
        if block.stills:
            self.stills += int(user.sum())
        else:
            self._add_people(name, block, amounts, run)
        if not user.all():
            self.further += int((~user).sum())
            self.crowded_runs.add(run)
            of_the_stream = [PLACE["lost"], PLACE["runs"], PLACE["numbered"]]
            amounts[np.ix_(np.delete(np.arange(len(SUMS)), of_the_stream), ~user)] = 0
        seconds = amounts[PLACE["seconds"]]
        middles_ms = 1000 * (self.all["seconds"] + np.cumsum(seconds) - seconds / 2)
        while middles_ms[-1] >= self._most_periods * self.period_ms:
            self._lengthen_periods()
        for period, sums in stretches(np.maximum.accumulate(middles_ms // self.period_ms)):
            if not np.isnan(sums.t):
                self.periods.setdefault(int(period), Sums()).add(sums)
            self.all.add(sums)
            self.recordings[-1].add(sums)
        if user.all():
            self._add_user(name, block, where, amounts)
        elif user.any():
            self._add_user(
                name, block.only(user), {space: at[:, user] for space, at in where.items()}, amounts[:, user]
            )

    def _add_user(self, name: str, block: Block, where: dict[Space, np.ndarray], amounts: np.ndarray) -> None:
        for space, point in where.items():
            self._add_heat(space, point)
        self.noise.add(block["t"], where[GAZE])
        if not self.beginning:
            moves = np.diff(where[PUPIL][0])
            moves = moves[abs(moves) > 0][:_TELLING]
            self.beginning = moves.tobytes() if len(moves) == _TELLING else b""
        self.marks += len(block.marks)
        if len(self.calibrations) < MOST_CALIBRATIONS:
            self.calibrations |= block.calibration_errors()
        if self._trials:
            self._trials.add(name, block, amounts)
        events = block.events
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
