"""What is known of one person in a stream: where they are, since when, and whether they stay there."""

from typing import Any

from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.vision import timing
from pupiledge.vision.following import Track, is_as_large

STAY_SHIFT = 0.6  # eye distances, or about 4 cm: a slow walk covers ten times that in a stay's time
RETURN_REACH = 1.5  # eye distances from where they were lost; it doubles while they are waited for


class Person:
    """Times are the clock's."""

    def __init__(self, track: Track, now: float) -> None:
        self.id: int | None = None  # given when they are first reported
        self.sure = self.has_stayed = False  # whether they were ever beyond doubt a face, and ever stayed
        self.arrived = self._settled = now
        self.line = self._place = track.line  # now, and when they settled
        self.sighted(track, now)

    def sighted(self, track: Track, now: float) -> None:
        self.track = track
        self.memory: Any = None  # the caller's, for as long as they are followed without a break
        self.moved(now)

    def moved(self, now: float) -> None:
        """To where their track is."""
        track = self.track
        self.before: EyeLine = self.line  # in the frame before
        self.line, self.size, self.sure, self.seen = track.line, track.size, self.sure or track.sure, now
        if self._place.shift_to(self.line) > STAY_SHIFT:
            self._place, self._settled = self.line, now
        self.stays = now - self._settled >= timing.STAY_S
        self.has_stayed |= self.stays

    def could_be(self, line: EyeLine, now: float) -> bool:
        reach = RETURN_REACH * (1 + min((now - self.seen) / timing.WAIT_S, 1))
        return is_as_large(self.line, line) and self.line.near(line, reach)
