"""Turning the cascades' integers into smoothed pixels and degrees. It works in doubles, and decides nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from pupiledge.engine.kernels.directions import Anatomy, Lens, read_head, yaw_and_pitch
from pupiledge.engine.kernels.filtering import PairFilter, Response, length, squared
from pupiledge.engine.kernels.fits import unpacked
from pupiledge.model.parts import ONE_Q12, GazeMix
from pupiledge.records.sample import Point

# What is read of an eye's fit. For a model with no gaze, the angles mean nothing.
READ = ("gap", "gaze_x", "gaze_y", "outer_x", "outer_y", "inner_x", "inner_y", "pupil_x", "pupil_y")

# An eye's x, y, u and v.
EyeReading = tuple[float, float, float, float]
# The right eye and the left; yaw and pitch of each one's own gaze and of both; the share of its past that the gaze
# keeps; the corners; and the head.
Reading = tuple[EyeReading, EyeReading, Point, Point, Point, float, tuple[Point, ...], tuple[float, ...]]

# What the filters take from this frame, and what they keep from the last: the seconds since that one, or 0 to start
# afresh; the same for the gaze; for the right eye and the left, whether it goes on or starts afresh alone; and the
# weight of each in the gaze. If both weights are 0, the gaze and the head's distance stay as they are.
Memory = tuple[float, float, float, float, float, float]


class Responses(NamedTuple):
    position: Response  # with lags in eye distances
    offset: Response  # in eye widths
    gaze: Response  # in about radians
    head: Response


class Readout:
    """It serves one person's frames in turn."""

    def __init__(self, places: tuple[int, ...], responses: Responses, mix: GazeMix, anatomy: Anatomy) -> None:
        self._places, self._mix, self._anatomy = places, mix, anatomy
        self._position, self._offset, self._gaze, self._turn = map(PairFilter, responses)
        self._middles, self._own_gazes, self._kept = PairFilter(responses.position), [0j, 0j], 0.0
        self._distance = 0.0

    def read(self, fits: bytes, turn: complex, lens: Lens, memory: Memory) -> Reading:
        """`turn` is the head's direction."""
        dt, gaze_dt, *goes_on, right_weight, left_weight = memory
        gaps, learnt, outers, inners, pupils = zip(*map(self._values, unpacked(fits)), strict=True)
        middles = [(outer + inner) * 0.5 for outer, inner in zip(outers, inners, strict=True)]
        between = length(middles[1] - middles[0]) or 1.0
        along = (middles[1] - middles[0]) * (1 / between)
        offsets, directions, head = [], [], turn * along.conjugate()
        for side, hand in enumerate((1, -1)):  # the left eye is read mirrored
            across = (inners[side] - outers[side]) * hand
            offsets.append((pupils[side] - middles[side]) * across.conjugate() * (1 / (squared(across) or 1)))
            directions.append(self._direction(learnt[side], hand, offsets[side], gaps[side], head) * along)
            if not goes_on[side]:
                self._position.points[side], self._offset.points[side] = pupils[side], offsets[side]
        self._position.step([*pupils], between, dt)
        self._offset.step(offsets, 1.0, dt)
        self._turn.step([turn, turn], 1.0, dt)
        self._middles.step(middles, between, dt)
        *pose, distance = read_head(self._turn.points[0], self._middles.points, lens, self._anatomy)
        if total := right_weight + left_weight:
            both = (directions[0] * right_weight + directions[1] * left_weight) * (1 / total)
            self._kept, self._distance = self._gaze.step([both, both], 1.0, gaze_dt), distance
            # Each eye's own gaze keeps as much of its past as their mean does.
            each = zip(directions, self._own_gazes, goes_on, strict=True)
            self._own_gazes = [new + (old - new) * (self._kept * keeps) for new, old, keeps in each]
        right, left = (
            (at.real, at.imag, offset.real, offset.imag)
            for at, offset in zip(self._position.points, self._offset.points, strict=True)
        )
        of_right, of_left, gaze = (yaw_and_pitch(at, self._anatomy) for at in (*self._own_gazes, self._gaze.points[0]))
        corners = tuple((at.real, at.imag) for at in (outers[0], inners[0], inners[1], outers[1]))
        return right, left, of_right, of_left, gaze, self._kept, corners, (*pose, self._distance)

    def _values(self, fit: Sequence[int]) -> tuple[int, complex, complex, complex, complex]:
        """The gap and the learnt gaze in Q12, then the corners and the pupil in pixels."""
        gap, *values = (fit[place] for place in self._places)
        learnt, outer, inner, pupil = map(complex, values[::2], values[1::2])
        return gap, learnt, outer / 256, inner / 256, pupil / 256

    def _direction(self, learnt_q12: complex, hand: int, offset: complex, gap_q12: int, head: complex) -> complex:
        """One eye's, along and across the eye line, as `head` is."""
        mix = self._mix
        across = mix.u * offset.real + mix.head_x * head.real + hand * mix.inward
        down = mix.v * offset.imag + mix.head_y * head.imag + mix.gap * (max(gap_q12, 0) / ONE_Q12) + mix.down
        return complex(hand * learnt_q12.real, learnt_q12.imag) * (mix.learnt / ONE_Q12) + complex(across, down)
