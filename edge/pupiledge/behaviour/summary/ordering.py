"""Telling from `seq` and `t` where the tracker started again, and which records were lost or came late."""

from math import isnan, nan
from typing import NamedTuple

import numpy as np

from pupiledge.records.block import Block
from pupiledge.records.lines import COUNTER_WRAP

LATE_RECORDS, LATE_S = 64, 2.0  # how far behind a record may be and still belong to its run


class Ordered(NamedTuple):
    block: Block  # without the records that came late or twice
    begins: np.ndarray  # whether each record begins a run
    lost: np.ndarray  # how many records are missing before each


class Order:
    """A run is a stretch in which `seq` and `t` go forward. It may go on from one file into the next."""

    def __init__(self) -> None:
        self._seq = self._t = nan
        self._fresh = self._new_file = True

    def next_file(self) -> None:
        self._new_file = True

    def of(self, block: Block) -> Ordered:
        seq, t = block["seq"], block["t"]
        if self._new_file and seq[0] != self._seq + 1:
            self._fresh = True  # or the counts of one sitting would be compared with those of another
        steps = np.diff(seq, prepend=self._seq)
        begins, kept = np.zeros(len(block), bool), np.ones(len(block), bool)
        backwards = (steps <= 0) | (np.diff(t, prepend=self._t) < 0)
        backwards[0] |= self._fresh
        settled = 0
        for first in np.flatnonzero(backwards).tolist():
            if first < settled:
                continue
            newest = (seq[first - 1], t[first - 1]) if first else (self._seq, self._t)
            fresh, row = self._fresh and first == 0, first
            while row < len(block) and not fresh and _is_late(seq[row], t[row], *newest):
                kept[row], row = False, row + 1
            if row < len(block):
                step, dt = seq[row] - newest[0], t[row] - newest[1]
                if step + COUNTER_WRAP <= LATE_RECORDS and newest[0] < COUNTER_WRAP:
                    step += COUNTER_WRAP
                steps[row], begins[row] = step, fresh or step <= 0 or dt < 0
            settled = row + 1
        if not block.stills:  # chosen fields may have `id` without `user`; a further face has its frame's `t`
            unsaid = np.isnan(block["user"]) & (block["id"] > 0) & ~begins
            block["user"][unsaid & (np.diff(t, prepend=self._t) == 0)] = 0
        if kept.any():
            self._seq, self._t = seq[kept][-1], t[kept][-1]
        self._fresh = self._new_file = False
        return Ordered(block.only(kept), begins[kept], np.where(begins | np.isnan(steps), 0, steps - 1)[kept])


def _is_late(seq: float, t: float, newest_seq: float, newest_t: float) -> bool:
    behind = newest_seq - seq
    return behind == 0 == newest_t - t or (
        seq > 0 and 0 <= behind <= LATE_RECORDS and (isnan(t) or 0 <= newest_t - t <= LATE_S)
    )
