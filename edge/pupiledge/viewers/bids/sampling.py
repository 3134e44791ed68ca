"""From a sitting's records, which come when the camera has a frame, to samples at a steady rate."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import inf

import numpy as np

from pupiledge.behaviour.summary.measuring import SPACES, Space, points
from pupiledge.behaviour.summary.ordering import Order
from pupiledge.records.block import Block

LONGEST_GAP_S = 600  # a longer one begins a new run, or it would be filled with empty samples
REACH = 0.75  # periods from a sample to its record: more than a camera's jitter, and less than a lost frame
_AT_ONCE = 4096  # samples


def runs(files: Iterable[Iterable[Block]]) -> Iterator[tuple[int, Block]]:
    """The user's records that have a time, with the number of their run. Within a run, `t` never falls."""
    order, number, last_t = Order(), 0, -inf
    for blocks in files:
        order.next_file()
        for whole in blocks:
            block = order.of(whole).block
            block = block.only((block["user"] != 0) & ~np.isnan(block["t"]) & (not block.stills))
            steps = np.diff(block["t"], prepend=last_t)
            begins = (steps < 0) | (steps > LONGEST_GAP_S)
            for start, end in itertools.pairwise(sorted({0, *np.flatnonzero(begins).tolist(), len(block)})):
                number, last_t = number + int(begins[start]), block["t"][end - 1]
                yield number, block.between(start, end)


@dataclass
class Survey:
    """What must be known of a run before it is written."""

    first_t: float
    last_t: float
    records: int = 0
    spaces: set[Space] = field(default_factory=set)  # in which it has a point
    calibrations: dict[str, float] = field(default_factory=dict)  # each one's error, or NaN
    _steps: list[tuple[float, int]] = field(default_factory=list)  # each block's usual step, and how many it has

    def add(self, block: Block) -> None:
        steps = np.diff(block["t"], prepend=self.last_t)
        if len(steps := steps[steps > 0]):
            usual = steps[abs(steps / np.sort(steps)[len(steps) // 2] - 1) < REACH]
            self._steps.append((float(usual.mean()), len(usual)))
        self.last_t, self.records = float(block["t"][-1]), self.records + len(block)
        self.spaces |= {space for space, point in points(block).items() if not np.isnan(point).all()}
        self.calibrations |= block.calibration_errors()

    @property
    def space(self) -> Space:
        """The best that it has. With no point at all, it would have had a gaze."""
        return next((space for space in SPACES if space in self.spaces), SPACES[1])

    def rate(self) -> float | None:
        """The camera's usual one, in hertz. None if no time passes."""
        if not self._steps:
            return None
        steps, counts = np.array(sorted(self._steps)).T
        near = abs(steps / steps[np.searchsorted(np.cumsum(counts), counts.sum() / 2)] - 1) < 0.1
        return float(f"{1 / np.average(steps[near], weights=counts[near]):.5g}")


class Sampler:
    """Each sample is the nearest record, or missing. Nothing is interpolated, so no value is made up."""

    def __init__(self, survey: Survey, rate: float) -> None:
        self._first_t, self._last_t, self._rate = survey.first_t, survey.last_t, rate
        self._next = 0
        self._before: np.ndarray | None = None  # the last record

    def samples(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """From (values, records), whose first row is `t`: the samples' times, and (values, samples)."""
        values = values if self._before is None else np.hstack([self._before, values])
        self._before, t = values[:, -1:], values[0]
        end = int((t[-1] - self._first_t) * self._rate + 0.5 * (t[-1] == self._last_t)) + 1
        for start in range(self._next, end, _AT_ONCE):
            times = self._first_t + np.arange(start, min(start + _AT_ONCE, end)) / self._rate
            nearest = np.searchsorted((t[:-1] + t[1:]) / 2, times)
            yield times, np.where(abs(t[nearest] - times) * self._rate <= REACH, values[:, nearest], np.nan)
        self._next = max(self._next, end)
