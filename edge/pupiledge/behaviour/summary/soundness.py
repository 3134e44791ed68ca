"""Refusing a recording whose times a spreadsheet has spoilt, since every figure would be wrong."""

from collections.abc import Iterable, Iterator
from math import inf

import numpy as np

from pupiledge.behaviour.summary.ordering import LATE_RECORDS, LATE_S
from pupiledge.errors import PupiledgeError
from pupiledge.records.block import Block

SLOWEST_STEP_S = 5.0  # a step of 120 fps is 8 in milliseconds
_REMEMBERED = 1 << 22  # numbers of records; more than a day's


def checked(name: str, blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks of one file. The error may come after the last."""
    sorting = _Sorting()
    unsorted = PupiledgeError(f"{name}: the records are not in order of time; sort them by t")
    for block in blocks:
        if not block.stills:
            steps = np.diff(block["t"])
            if (steps < 0).sum() > max(len(block) / 4, 2):
                raise unsorted
            if step := _impossible_step(steps, np.diff(block["time"])):
                raise PupiledgeError(
                    f"{name}: t rises by {step:,.0f} from one record to the next, so it is not in seconds. "
                    "It may be in milliseconds, or a spreadsheet may have dropped its decimal mark"
                )
            sorting.add(block)
        yield block
    if sorting.moved > sorting.repeated:
        raise unsorted


def _impossible_step(steps: np.ndarray, clock_steps: np.ndarray) -> float | None:
    """The usual step of `t`, if no camera is that slow and the time of day does not bear it out."""
    slow = steps > SLOWEST_STEP_S
    if slow.sum() > max((steps > 0).sum() / 2, 5):
        step = float(np.median(steps[slow]))
        if not step / 2 < np.median(clock_steps[slow]) < 2 * step:
            return step
    return None


class _Sorting:
    """A tracker that starts again repeats its numbers. Rows that were sorted go back to fill the holes in them."""

    def __init__(self) -> None:
        self._seen = np.zeros(_REMEMBERED, bool)
        self._lowest, self._highest, self._latest = inf, -inf, -inf
        self.moved = self.repeated = 0

    def add(self, block: Block) -> None:
        numbers = np.where(np.isnan(block["seq"]), np.rint(1000 * block["t"]), block["seq"])
        t, numbers = block["t"][~np.isnan(numbers)], numbers[~np.isnan(numbers)]
        highest = np.maximum.accumulate(np.append(self._highest, numbers))
        latest = np.fmax.accumulate(np.append(self._latest, t))
        back = (numbers < highest[1:] - LATE_RECORDS) | ((t < latest[1:] - LATE_S) & (numbers < highest[1:]))
        self._highest, self._latest = highest[-1], latest[-1]
        self._lowest = numbers[~back].min(initial=self._lowest)
        places = numbers.astype(np.int64) % _REMEMBERED
        self._seen[places[~back]] = True
        seen = self._seen[places[back & (numbers >= self._lowest - 1)]]
        self.moved, self.repeated = self.moved + int((~seen).sum()), self.repeated + int(seen.sum())
