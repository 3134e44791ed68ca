"""What is known of one person in a stream: where they are, since when, and whether they stay there."""

from typing import Any

from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.vision.searching import Sighting

STAY_S = 0.9
STAY_SHIFT = 0.6  # eye distances, or about 4 cm: a slow walk covers ten times that in STAY_S
STILL_SHIFT = 0.012  # in a frame; less is mostly noise
SAME_SIZE = 1.3  # the most that one person's eye distance changes by, between frames or while they are hidden
RETURN_REACH = 1.5  # eye distances from where they were lost; it grows by as much again in a second


class Person:
    """Times are seconds of the stream."""

    def __init__(self, sighting: Sighting, now: float) -> None:
        self.id: int | None = None  # given when they are first reported
        self.fits = 0  # how often they have been followed to another frame
        self.scorings = 0  # how often their eyes were scored since the last whole fit
        self.sure = False  # whether they were ever beyond doubt a face
        self.arrived = self._settled = now
        self.line = self._place = sighting.face.line  # now, and when they settled
        self._stayed_before = False
        self.sighted(sighting, now)

    def sighted(self, sighting: Sighting, now: float) -> None:
        self.sure |= sighting.sure
        self.memory: Any = None  # the caller's, for as long as they are followed without a break
        self.anchor = b""  # empty unless the eyes are surely open, and so can be followed from their points
        self.scored_look, self.scored_at = b"", now  # when the eyes' scores were last worked out
        self.moved(sighting.eyes, eye_line(corners_of(sighting.eyes)), b"", now)

    def moved(self, eyes: EyePair, line: EyeLine, look: bytes, now: float) -> None:
        if self._place.shift_to(line) > STAY_SHIFT:
            self._place = line
            self.settle(now)
        self.before: EyeLine = self.line  # in the frame before
        self.is_still = self.line.shift_to(line) < STILL_SHIFT
        self.eyes, self.line, self.look, self.seen = eyes, line, look, now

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
