"""Holding a video back to its own speed, for someone who is watching it."""

import time

from pupiledge.loop import View

LONGEST_WAIT_S = 0.5  # between two frames, so that a stop is never kept waiting


class Pacer:
    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None  # a frame's time, and when it was due

    def show(self, view: View) -> None:
        now, t = time.monotonic(), view.record.t
        due = max(now, self._last[1] + min(t - self._last[0], LONGEST_WAIT_S)) if self._last else now
        self._last = t, due
        time.sleep(due - now)
