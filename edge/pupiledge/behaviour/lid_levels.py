"""Where the lids are in one frame, against where this person usually holds them. Gaps are in eye widths."""

from enum import Enum, auto

from pupiledge.records.sample import HIDDEN, OPEN, SHUT, Eye
from pupiledge.vision.blinking import LEAST_STEP, STEP, towards

NOISES = 12.0  # a fall must be so many times the usual one in a frame, which is 3.4 standard deviations of white noise
HALF = 0.55  # of the usual gap. Real lids that meet read as less, and the open eye of a wink as more
TOGETHER = 0.1  # one of two shut eyes reads as narrower, and eyes that look at the lap seldom do
MOVE = 0.2  # of the usual gap. Lids that rest, high or low, waver by less
LOOKING_DOWN = 0.8  # pupils that look down sink about as far as the lids, and in most blinks half as far
SURE = 0.75  # the confidence that gives an eye a say; half of it keeps it. Sharp eyes reach it, and blurred gaps leap
SLIT = 0.16  # two eyes that are narrower are never sure, and have a say all the same
WIDE_OPEN = 0.23  # lids that stay further apart leave the pupil in sight, however far they fall
CROSSED = 0.2  # the pupils' offsets differ by more only in crossed eyes, which read as narrow however wide they are


class Level(Enum):
    UP = auto()
    RISEN = auto()  # still low, but well above the lowest that they have been
    LOW = auto()
    ONE_SHUT = auto()
    BOTH_SHUT = auto()
    UNKNOWN = auto()


UP, RISEN, LOW, ONE_SHUT, BOTH_SHUT, UNKNOWN = Level


class LidLevels:
    """An eye whose usual gap is 0 has no say, and the other then stands for both."""

    def __init__(self) -> None:
        self._right = self._left = self._fall = self._rest_fall = self._v = 0.0
        self._noise = 4 * LEAST_STEP / NOISES  # wary, until it has been measured
        self.lowest = 1.0  # the wider eye's least share of its usual gap in what may be a blink
        self.fell_alone = False  # whether the lids have been low without the pupils

    def level(self, right: Eye, left: Eye) -> Level:
        usual_right, usual_left, is_covered = self._right, self._left, False
        if not usual_right or right.state == HIDDEN:
            right, usual_right, is_covered = left, usual_left, usual_right > 0.0
        elif not usual_left or left.state == HIDDEN:
            left, usual_left, is_covered = right, usual_right, usual_left > 0.0
        if not usual_right or right.state == HIDDEN:
            return UNKNOWN if self._right or self._left else UP
        right_gap, left_gap, usual = right.gap or 0.0, left.gap or 0.0, (usual_right + usual_left) * 0.5
        fall = self._fall = usual - (right_gap + left_gap) * 0.5
        if fall < 2 * STEP * usual or fall < LEAST_STEP or fall < NOISES * self._noise:  # one step only drags the gaze
            self._v = right.v + left.v
            return UP
        eyes = (right_gap / usual_right, right.state), (left_gap / usual_left, left.state)
        (narrow, narrow_state), (wide, wide_state) = min(eyes), max(eyes)
        if narrow > self.lowest + HALF:
            return UP
        if is_covered or right.u - left.u > CROSSED:  # beside a hand over one eye, the other's lid may be its edge
            return UNKNOWN
        is_shut = SHUT in (narrow_state, wide_state)
        if is_shut or usual - fall <= WIDE_OPEN:
            looks_down = not is_shut and (right.v + left.v - self._v) * 0.5 > LOOKING_DOWN * fall
            self.lowest = min(self.lowest, wide)
            self.fell_alone |= wide < 1 - MOVE and not looks_down
        if is_shut and wide < HALF and min(right_gap, left_gap) < TOGETHER:
            return BOTH_SHUT
        if (narrow_state, wide_state) == (SHUT, OPEN) and narrow < HALF * wide:
            return ONE_SHUT
        return RISEN if wide > self.lowest + MOVE else LOW

    def learn(self, right: Eye, left: Eye, dt: float) -> None:
        """From a frame whose level was UP."""
        self._right, self._left = _learnt(self._right, right, left, dt), _learnt(self._left, left, right, dt)
        further = self._fall - self._rest_fall
        self._rest_fall = self._fall if self._fall > 0.0 else 0.0  # lids above their usual place may still be rising
        self._noise = towards(self._noise, further if further > 0.0 else 0.0, dt)

    def settle(self, right: Eye, left: Eye, level: Level) -> None:
        """The lids may stay lower than they were, so the next fall counts from where they are now."""
        self._right, self._left = _settled(self._right, right, left, level), _settled(self._left, left, right, level)
        self.lowest, self.fell_alone = 1.0, False


def _learnt(usual: float, eye: Eye, other: Eye, dt: float) -> float:
    is_unsure = eye.confidence < (SURE / 2 if usual else SURE)
    if eye.state == HIDDEN or (is_unsure and max(eye.gap or 0.0, other.gap or 0.0) > SLIT):
        return 0.0
    if usual:
        return towards(usual, eye.gap or 0.0, dt)
    # Two very narrow eyes may be called shut, and still blink.
    return (eye.gap or 0.0) if eye.state == OPEN or other.state != OPEN else 0.0


def _settled(usual: float, eye: Eye, other: Eye, level: Level) -> float:
    if (eye.state, other.state) == (SHUT, OPEN):
        return 0.0
    return usual if eye.state == SHUT and level in (LOW, RISEN) else min(usual, eye.gap or 0.0)  # they may yet meet
