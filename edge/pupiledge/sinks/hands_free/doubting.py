"""When the gaze may be misread, so that a look away from the screen could pass for a look at it."""

from math import inf

from pupiledge.records.sample import Sample
from pupiledge.sinks.hands_free.aiming import GLANCE_S, TALLNESS, Aim, is_within, widths
from pupiledge.sinks.hands_free.closures import lid_gaps

LINGERING_S = 0.3  # a reading that flickers in and out of doubt stays in it
LATELY_S, USUALLY_S = 0.15, 60.0  # the times over which a measure is averaged
# Shares of this person's usual gap between the lids, or of their usual confidence:
DIM = 0.82  # the gaze is read short. Some people's looks at the bottom of a screen are so too
LOST = 0.72  # it may be read anywhere
ERRORS = 1.25  # a look within so many usual errors of an edge may be beyond it
SLIPPED, LEANING_S = 0.06, 0.5  # an eye that dims as the distance leaps by this share has slipped onto a glasses' rim
STRAINED = 28.0  # degrees. Eyes that are turned so far aside in the head are read short, and no choice needs that


class Level:
    """A measure as it has been `lately`, and as it `usually` is."""

    def __init__(self) -> None:
        self.lately = self.usually = self._seen_s = 0.0

    def add(self, value: float, dt: float, *, is_usual: bool = True) -> None:
        self.lately += (value - self.lately) * dt / (min(self._seen_s, LATELY_S) + dt)
        if is_usual:
            self.usually += (value - self.usually) * dt / (min(self._seen_s, USUALLY_S) + dt)
            self._seen_s += dt

    def is_under(self, share: float) -> bool:
        return self.lately < share * self.usually


def confidences(sample: Sample) -> list[float]:
    """The worse eye's, and the better one's."""
    return sorted(eye.confidence if eye else 0.0 for eye in (sample.left, sample.right))


class Doubt:
    """Eyes that turn beyond the screen are read short, with signs that this person's looks at it do not have.

    A look that `is_astray` is no wish, however long it lasts. One that only `is_unclear` may be.
    """

    def __init__(self, aim: Aim) -> None:
        self._aim, self._place, self._distance = aim, 0j, 0.0
        self._levels = Level(), Level(), Level(), Level()
        self._arrived = self._astray_until = self._unclear_until = -inf
        self.is_astray = self.is_unclear = False

    def judge(self, sample: Sample, place: complex, t: float, dt: float) -> None:
        """For a frame with a valid gaze."""
        gaze, head, (worse, better, gap, strain) = sample.gaze, sample.head, self._levels
        aside, distance = (gaze.yaw - head.yaw, head.distance) if gaze and head else (0.0, 0.0)
        if widths(place, self._place) > self._aim.feel.leaving:
            self._place, self._arrived = place, t
        # A change of light spoils every look, and so is learnt. One long look at the lap is not.
        is_usual = not (self.is_astray or self.is_unclear) or t - self._arrived < GLANCE_S
        for level, value in zip(self._levels, (*confidences(sample), max(lid_gaps(sample)), aside), strict=True):
            level.add(value, dt, is_usual=is_usual)
        if not worse.is_under(DIM):
            self._distance += (distance - self._distance) * (dt / (LEANING_S + dt) if self._distance else 1.0)
        is_dim = better.is_under(DIM) or gap.is_under(DIM)  # a turn towards a corner may dim the far eye alone
        room = min(0.5 - abs(place.real - 0.5), (0.5 - abs(place.imag - 0.5)) * TALLNESS)
        if is_dim or worse.is_under(DIM) or room < ERRORS * self._aim.error:
            self._unclear_until = t + LINGERING_S
        if (
            better.is_under(LOST)
            or gap.is_under(LOST)
            or (is_dim and not is_within(place, -self._aim.feel.rim))
            or (worse.is_under(DIM) and abs(distance - self._distance) > SLIPPED * distance)
            or min(abs(aside), abs(aside - strain.usually)) > STRAINED  # some people hold their head to one side
        ):
            self._astray_until = t + LINGERING_S
        self.is_astray, self.is_unclear = t < self._astray_until, t < self._unclear_until
