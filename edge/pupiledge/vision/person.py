"""What is known of one person in a stream: where they are, since when, and whether they stay there."""

from typing import Any

from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.engine.kernels.track import Track
from pupiledge.vision.searching import Sighting

STAY_S = 0.9
STAY_SHIFT = 0.6  # eye distances, or about 4 cm: a slow walk covers ten times that in STAY_S
SAME_SIZE = 1.3  # the most that one person's eye distance changes by, between frames or while they are hidden
RETURN_REACH = 1.5  # eye distances from where they were lost; it grows by as much again in a second


class Person:
    """Times are seconds of the stream."""

    def __init__(self, sighting: Sighting, track: Track, now: float) -> None:
        self.id: int | None = None  # given when they are first reported
        self.sure = False  # whether they were ever beyond doubt a face
        self.arrived = self._settled = now
        self.line = self._place = sighting.face.line  # now, and when they settled
        self._stayed_before = False
        self.sighted(sighting, track, now)

    def sighted(self, sighting: Sighting, track: Track, now: float) -> None:
        self.sure |= sighting.sure
        self.track, self.checked = track, now  # the last, when their whole face was last fitted
        self.memory: Any = None  # the caller's, for as long as they are followed without a break
        self.moved(now)

    def moved(self, now: float) -> None:
        """To where their track is."""
        self.before: EyeLine = self.line  # in the frame before
        self.line, self.seen = self.track.line, now
        if self._place.shift_to(self.line) > STAY_SHIFT:
            self._place = self.line
            self.settle(now)

    def settle(self, now: float) -> None:
        """Count their stay from now."""
        self._stayed_before |= now - self._settled >= STAY_S
        self._settled = now

    @property
    def stays(self) -> bool:
        return self.seen - self._settled >= STAY_S

    @property
    def has_stayed(self) -> bool:
        return self._stayed_before or self.stays

    def is_as_large(self, line: EyeLine) -> bool:
        length = self.line.length
        return length / SAME_SIZE < line.length < length * SAME_SIZE

    def could_be(self, line: EyeLine, now: float) -> bool:
        return self.is_as_large(line) and self.line.near(line, RETURN_REACH * (1 + min(now - self.seen, 1)))
