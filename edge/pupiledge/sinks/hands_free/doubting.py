"""When the gaze may be misread, so that a look away from the screen could pass for a look at it."""

from math import inf

from pupiledge.records.sample import Sample
from pupiledge.sinks.hands_free.aiming import Feel, is_within, widths
from pupiledge.sinks.hands_free.closures import lid_gaps

PROVING_S = 3.5  # few looks away last this long and a dwell besides
LINGERING_S = 0.3  # a reading that flickers in and out of doubt stays in it
LATELY_S, USUALLY_S = 0.15, 60.0  # the times over which the confidence and the lids are averaged
CLEAR = 0.93  # with less confidence, the gaze reads short by twice as much
STRAINED = 30.0  # degrees. Eyes that are turned so far in the head are read short, and few keep them there to choose


class Level:
    """A measure as it has been `lately`, and as it `usually` is."""

    def __init__(self) -> None:
        self.lately = self.usually = self._seen_s = 0.0

    def add(self, value: float, dt: float) -> None:
        self.lately += (value - self.lately) * dt / (min(self._seen_s, LATELY_S) + dt)
        self.usually += (value - self.usually) * dt / (min(self._seen_s, USUALLY_S) + dt)
        self._seen_s += dt

    def is_under(self, share: float) -> bool:
        return self.lately < share * self.usually


def _is_strained(sample: Sample) -> bool:
    gaze, head = sample.gaze, sample.head
    return bool(gaze and head and max(abs(gaze.yaw - head.yaw), abs(gaze.pitch - head.pitch)) > STRAINED)


class Doubt:
    """Eyes that turn beyond the screen are read short, as at its rim, or less surely than this person's usually are.

    A true choice may be read so too. So such a look is not refused, but counts only once it has stayed for a while.
    """

    def __init__(self, feel: Feel) -> None:
        self._feel, self._place = feel, 0j
        self._confidence, self._gap = Level(), Level()
        self._since = self._until = -inf
        self.has_ended = False  # with this frame, the aim has left a doubtful place where it had come to count

    def holds_back(self, sample: Sample, place: complex, t: float, dt: float) -> bool:
        """For a frame with a valid gaze."""
        feel, confidence = self._feel, self._confidence
        confidence.add(max(eye.confidence if eye else 0.0 for eye in (sample.left, sample.right)), dt)
        self._gap.add(max(lid_gaps(sample)), dt)
        is_at_rim = not is_within(place, -feel.rim * (1 if confidence.lately >= CLEAR else 2))
        has_moved = widths(place, self._place) > feel.leaving
        self.has_ended = has_moved and t < self._until and t - self._since >= PROVING_S
        if has_moved:
            self._place, self._since, self._until = place, t, -inf
        if is_at_rim or confidence.is_under(feel.sureness) or self._gap.is_under(feel.lids) or _is_strained(sample):
            self._until = t + LINGERING_S
        return t < self._until and t - self._since < PROVING_S
