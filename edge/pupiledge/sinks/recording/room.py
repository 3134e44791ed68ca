"""Leaving the last of a disk to the system."""

import math
from typing import NamedTuple

from pupiledge.sinks.base import Clock
from pupiledge.system import host

RESERVE_BYTES, RESERVE_SHARE = 200_000_000, 0.05  # the smaller counts, so that a small disk can be used too
OFFLINE_SHARE = 0.1  # of the reserve: a video or a set of stills comes to an end
RESUME_FACTOR = 1.1  # or a disk at the limit would stop and start all the time
LOOK_EVERY_S, LOOK_EVERY_BYTES = 1.0, 100_000


def size_in_words(size: float) -> str:
    unit, scale = next((each for each in (("GB", 1e9), ("MB", 1e6)) if size >= each[1]), ("kB", 1e3))
    return f"{round(size / scale, 1):g} {unit}"


class Space(NamedTuple):
    free: float
    reserve: float


def space_at(path: str, descriptor: int | None = None) -> Space:
    free, total = host.free_and_total_bytes(path, descriptor)
    if not total:  # ramfs and some network file systems state no size
        return Space(math.inf, 0)
    return Space(free, min(RESERVE_BYTES, RESERVE_SHARE * total))


class Room:
    """Asks the disk only now and then, since on a network that is a round trip."""

    def __init__(self, clock: Clock, *, live: bool) -> None:
        self.reserve = 0.0
        self._clock = clock
        self._share = 1 if live else OFFLINE_SHARE
        self._low = False
        self._granted = 0.0
        self._look_at = -math.inf

    @property
    def granted(self) -> float:
        """The bytes that can be taken without asking the disk."""
        return 0 if self._low else self._granted

    def take(self, path: str, descriptor: int, size: int) -> bool:
        """Whether `size` more bytes may be written to this file."""
        now = self._clock.monotonic()
        if now >= self._look_at or (size > self._granted and not self._low):
            space = space_at(path, descriptor)
            self.reserve = self._share * space.reserve
            spare = space.free - self.reserve * (RESUME_FACTOR if self._low else 1)
            self._low = spare < size
            self._granted = min(spare / 2, LOOK_EVERY_BYTES)  # half, as others write too
            self._look_at = now + LOOK_EVERY_S
        self._granted -= size
        return not self._low
