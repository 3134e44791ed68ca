"""The user's long blinks for the calibration page's menu, read by the pointer's rules so that the two never clash."""

from typing import Any

from pupiledge.records.record import Record
from pupiledge.sinks.hands_free.closures import PAIR_S, Closure, ClosureWatcher


class Gestures:
    def __init__(self) -> None:
        self._closures, self._seq = ClosureWatcher(), -1
        self._last: tuple[int, Closure, float | None] | None = None

    def add(self, record: Record) -> None:
        if record.seq != self._seq + 1 or not record.sample.face:
            self._closures = ClosureWatcher()
        self._seq, since = record.seq, self._closures.since
        if closure := self._closures.step(record.sample, record.t):
            self._last = record.seq, closure, since

    def after(self, seq: int) -> dict[str, Any]:
        """`ended` names the closure that has ended since that record, and `start` is when its eyes shut."""
        facts: dict[str, Any] = {"shut": self._closures.since is not None, "pair_s": PAIR_S}
        if self._last and 0 <= seq < self._last[0] and self._last[1] is not Closure.BEGUN:
            facts |= {"ended": self._last[1].name.lower(), "start": self._last[2]}
        return facts
