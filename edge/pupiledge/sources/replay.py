"""A file played at its own pace, again and again, in place of a camera."""

import time
from collections.abc import Callable

from pupiledge.errors import PupiledgeError
from pupiledge.sources.base import Footage, Frame
from pupiledge.system.clock import monotonic

CATCHING_UP_S = 0.25  # the longest that one read skips frames for. If that is not enough, the file plays on from there


class Replay:
    """`t` counts from the first read, and goes on rising from lap to lap. A slow reader misses frames.

    `open_footage` is called for each lap, and told whether to keep quiet about damage that an earlier lap has named.
    """

    live = True
    fov: float | None = None

    def __init__(
        self,
        name: str,
        open_footage: Callable[[bool], Footage],
        clock: Callable[[], float] = monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._name, self._open_footage, self._clock, self._sleep = name, open_footage, clock, sleep
        self._footage = open_footage(False)
        self.fps, self.dropped = self._footage.fps, 0
        self._started: float | None = None
        self._lap_start = self._latest = 0.0  # the time of the file's start, and of the last frame taken from it
        self._ahead: Frame | None = None
        self._had_failed = False

    @property
    def failed(self) -> bool:
        return self._had_failed or self._footage.failed

    def wait_until_open(self, timeout: float) -> bool:
        return True

    def read(self, timeout: float) -> Frame | None:
        now = self._clock()
        if self._started is None:
            self._started = now
        due = self._started + self._peek().t
        self._sleep(max(min(due, now + timeout) - self._clock(), 0))
        return self._newest(self._started) if due <= now + timeout else None

    def close(self) -> None:
        self._footage.close()

    def _newest(self, started: float) -> Frame:
        newest, self._ahead = self._peek(), None
        position = self._clock() - started
        while newest.t + 0.5 / self.fps <= position:
            newest = newest._replace(grey=newest.grey.copy())  # the next read may use its buffer
            if self._peek().t > position:
                break
            newest, self._ahead = self._peek(), None
            self.dropped += 1
            if (now := self._clock() - started) > position + CATCHING_UP_S:
                self._lap_start += now - newest.t
                self._latest = now
                return newest._replace(t=now)
        return newest

    def _peek(self) -> Frame:
        if self._ahead is None:
            try:
                frame = self._footage.read(0)
            except EOFError:
                frame = self._start_lap()
            self._latest = self._lap_start + frame.t
            self._ahead = frame._replace(t=self._latest)
        return self._ahead

    def _start_lap(self) -> Frame:
        self._had_failed = self.failed
        self._footage.close()
        self._footage = self._open_footage(True)
        try:
            frame = self._footage.read(0)
        except EOFError:
            raise PupiledgeError(f"{self._name}: no frame of it can be read") from None
        self._lap_start = self._latest + 1 / self.fps - frame.t
        return frame
