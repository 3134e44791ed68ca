"""Turning the cascades' integers into smoothed pixels and degrees. It works in doubles, and decides nothing."""

from typing import NamedTuple

from pupiledge.engine.kernels.directions import Anatomy, Lens, read_head, yaw_and_pitch
from pupiledge.engine.kernels.filtering import PairFilter, Response, length, squared
from pupiledge.engine.kernels.fits import Fit
from pupiledge.engine.kernels.lines import EyePair
from pupiledge.model.parts import ONE_Q12, GazeMix
from pupiledge.records.sample import Point

# What is read of an eye's fit.
READ = ("gap", "gaze_x", "gaze_y", "outer_x", "outer_y", "inner_x", "inner_y", "pupil_x", "pupil_y")

EyeReading = tuple[float, float, float, float, float, float]  # x, y, u, v, and the yaw and pitch of its own gaze
# The right eye, the left, the gaze, the share of its past that the gaze keeps, the corners, and the head.
Reading = tuple[EyeReading, EyeReading, tuple[float, float], float, tuple[Point, ...], tuple[float, ...]]


class Responses(NamedTuple):
    position: Response  # with lags in eye distances
    offset: Response  # in eye widths
    gaze: Response  # in about radians
    head: Response


class Memory(NamedTuple):
    """What the filters take from this frame, and what they keep from the last."""

    dt: float  # the seconds since the last frame, or 0 to start afresh
    gaze_dt: float  # the same for the gaze
    right_goes_on: bool  # if not, that eye alone starts afresh
    left_goes_on: bool
    right_weight: float  # in the gaze, which stays as it is if both are 0
    left_weight: float


def places_in(kind: type[Fit]) -> tuple[int, ...]:
    """Of READ. A model with no gaze gives its first value for it, and the angles then mean nothing."""
    return tuple(kind._fields.index(name) if name in kind._fields else 0 for name in READ)


class Readout:
    """It serves one person's frames in turn."""

    def __init__(self, places: tuple[int, ...], responses: Responses, mix: GazeMix, anatomy: Anatomy) -> None:
        self._places, self._mix, self._anatomy = places, mix, anatomy
        self._position, self._offset, self._gaze, self._turn = map(PairFilter, responses)
        self._middles, self._own_gazes, self._kept = PairFilter(responses.position), [0j, 0j], 0.0

    def read(self, eyes: EyePair, turn: complex, lens: Lens, memory: Memory) -> Reading:
        """`turn` is the head's direction."""
        gaps, learnt, outers, inners, pupils = zip(*map(self._values, eyes), strict=True)
        middles = [(outer + inner) * 0.5 for outer, inner in zip(outers, inners, strict=True)]
        between = length(middles[1] - middles[0]) or 1.0
        along, goes_on = (middles[1] - middles[0]) * (1 / between), (memory.right_goes_on, memory.left_goes_on)
        offsets, directions, head = [], [], turn * along.conjugate()
        for side, hand in enumerate((1, -1)):  # the left eye is read mirrored
            across = (inners[side] - outers[side]) * hand
            offsets.append((pupils[side] - middles[side]) * across.conjugate() * (1 / (squared(across) or 1)))
            directions.append(self._direction(learnt[side], hand, offsets[side], gaps[side], head) * along)
            if not goes_on[side]:
                self._position.points[side], self._offset.points[side] = pupils[side], offsets[side]
        self._position.step([*pupils], between, memory.dt)
        self._offset.step(offsets, 1.0, memory.dt)
        self._turn.step([turn, turn], 1.0, memory.dt)
        self._middles.step(middles, between, memory.dt)
        self._smooth_gaze(directions, goes_on, memory)
        right, left = (
            (at.real, at.imag, offset.real, offset.imag, *yaw_and_pitch(gaze, self._anatomy))
            for at, offset, gaze in zip(self._position.points, self._offset.points, self._own_gazes, strict=True)
        )
        corners = tuple((at.real, at.imag) for at in (outers[0], inners[0], inners[1], outers[1]))
        pose = read_head(self._turn.points[0], self._middles.points, lens, self._anatomy)
        return right, left, yaw_and_pitch(self._gaze.points[0], self._anatomy), self._kept, corners, pose

    def _values(self, fit: Fit) -> tuple[int, complex, complex, complex, complex]:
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

    def _smooth_gaze(self, directions: list[complex], goes_on: tuple[bool, bool], memory: Memory) -> None:
        """Each eye's own gaze keeps as much of its past as their mean does."""
        if total := memory.right_weight + memory.left_weight:
            both = (directions[0] * memory.right_weight + directions[1] * memory.left_weight) * (1 / total)
            self._kept = self._gaze.step([both, both], 1.0, memory.gaze_dt)
            each = zip(directions, self._own_gazes, goes_on, strict=True)
            self._own_gazes = [new + (old - new) * (self._kept * keeps) for new, old, keeps in each]
