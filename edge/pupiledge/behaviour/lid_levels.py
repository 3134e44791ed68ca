"""Where the lids are in one frame, against where this person usually holds them. Gaps are in eye widths."""

from enum import Enum, auto
from typing import Final

from pupiledge.records.sample import HIDDEN, OPEN, SHUT, EyeValues
from pupiledge.vision.blinking import LEAST_STEP, STEP, towards

NOISES = 12.0  # a fall must be so many times the usual one in a frame, which is 3.4 standard deviations of white noise
HALF = 0.55  # of the usual gap. Real lids that meet read as less, and the open eye of a wink as more
TOGETHER = 0.1  # one of two shut eyes reads as narrower, and eyes that look at the lap seldom do
MOVE = 0.2  # of the usual gap. Lids that rest, high or low, waver by less
LOOKING_DOWN = 0.7  # pupils that look down sink about as far as the lids, and in most blinks half as far
SURE = 0.75  # the confidence that gives an eye a say; half of it keeps it. Sharp eyes reach it, and blurred gaps leap
SLIT = 0.16  # two eyes that are narrower are never sure, and have a say all the same
WIDE_OPEN = 0.23  # lids that stay further apart leave the pupil in sight, however far they fall
CROSSED = 0.2  # the pupils' offsets differ by more only in crossed eyes, which read as narrow however wide they are

STATE: Final = 7  # places in `EyeValues`
GAP: Final = 8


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
        self.fell_alone: bool | None = None  # whether the lids went low without the pupils, once they have

    def level(self, right: EyeValues, left: EyeValues) -> Level:
        usual_right, usual_left, is_covered = self._right, self._left, False
        if usual_right <= 0.0 or right[STATE] == HIDDEN:
            right, usual_right, is_covered = left, usual_left, usual_right > 0.0
        elif usual_left <= 0.0 or left[STATE] == HIDDEN:
            left, usual_left, is_covered = right, usual_right, usual_left > 0.0
        _, _, right_u, right_v, _, _, _, right_state, right_gap = right
        _, _, left_u, left_v, _, _, _, left_state, left_gap = left
        if usual_right <= 0.0 or right_state == HIDDEN:
            return UNKNOWN if self._right or self._left else UP
        usual = (usual_right + usual_left) * 0.5
        fall = self._fall = usual - (right_gap + left_gap) * 0.5
        if fall < LEAST_STEP or fall < 2.0 * STEP * usual or fall < NOISES * self._noise:  # a step only drags the gaze
            self._v = right_v + left_v
            return UP
        eyes = (right_gap / usual_right, right_state), (left_gap / usual_left, left_state)
        (narrow, narrow_state), (wide, wide_state) = min(eyes), max(eyes)
        if narrow > self.lowest + HALF:
            return UP
        if is_covered or right_u - left_u > CROSSED:  # beside a hand over one eye, the other's lid may be its edge
            return UNKNOWN
        is_shut = SHUT in (narrow_state, wide_state)
        if is_shut or usual - fall <= WIDE_OPEN:
            self.lowest = min(self.lowest, wide)
        if wide < 1 - MOVE and (is_shut or self.fell_alone is None):  # later in a blink the pupils seem to follow
            self.fell_alone = is_shut or (right_v + left_v - self._v) * 0.5 <= LOOKING_DOWN * fall
        if is_shut and wide < HALF and min(right_gap, left_gap) < TOGETHER:
            return BOTH_SHUT
        if (narrow_state, wide_state) == (SHUT, OPEN) and narrow < HALF * wide:
            return ONE_SHUT
        return RISEN if wide > self.lowest + MOVE else LOW

    def learn(self, right: EyeValues, left: EyeValues, dt: float) -> None:
        """From a frame whose level was UP."""
        self._right, self._left = _learnt(self._right, right, left, dt), _learnt(self._left, left, right, dt)
        further = self._fall - self._rest_fall
        self._rest_fall = self._fall if self._fall > 0.0 else 0.0  # lids above their usual place may still be rising
        self._noise = towards(self._noise, further if further > 0.0 else 0.0, dt)

    def settle(self, right: EyeValues, left: EyeValues, level: Level) -> None:
        """The lids may stay lower than they were, so the next fall counts from where they are now."""
        self._right, self._left = _settled(self._right, right, left, level), _settled(self._left, left, right, level)
        self.lowest, self.fell_alone = 1.0, None


def _learnt(usual: float, eye: EyeValues, other: EyeValues, dt: float) -> float:
    _, _, _, _, _, confidence, _, state, gap = eye
    if state == HIDDEN or (confidence < (SURE * 0.5 if usual > 0.0 else SURE) and max(gap, other[GAP]) > SLIT):
        return 0.0
    if usual > 0.0:
        return towards(usual, gap, dt)
    # Two very narrow eyes may be called shut, and still blink.
    return gap if state == OPEN or other[STATE] != OPEN else 0.0


def _settled(usual: float, eye: EyeValues, other: EyeValues, level: Level) -> float:
    if (eye[STATE], other[STATE]) == (SHUT, OPEN):
        return 0.0
    return usual if eye[STATE] == SHUT and level in (LOW, RISEN) else min(usual, eye[GAP])  # they may yet meet
