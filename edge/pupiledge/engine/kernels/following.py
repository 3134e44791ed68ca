"""Carrying both eyes' fits on to the next frame with as few of the cascade's stages as will do."""

from math import sqrt

import numpy as np

from pupiledge.engine.kernels.cascade import bounded, move, resume
from pupiledge.engine.kernels.describe import describe
from pupiledge.engine.kernels.fits import fit_type, packed, places_in
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line, eye_starts
from pupiledge.engine.kernels.measuring import MEASURED, Measures, measure
from pupiledge.model.parts import EYE_POINTS, Cascade

# HOG alone, which is no picture, around a pupil: of the whole eye, and of the iris. Saved calibrations depend on these.
LOOK_PATCHES = np.array([(2, 205, 0), (2, 90, 0)], np.int32)
# The share of its move since the whole fit that a point takes into the next step. With all of it, a point that the
# stage is unsure of would drift. With none, a small saccade would be read an eighth short.
LEAD_Q8 = 192

# The eyes' packed fits, measures, line and look; their course; the longest step, and a bound on how far the line
# has moved, both in eye distances; and the line's length.
Followed = tuple[bytes, tuple[Measures, Measures], EyeLine, bytes, bytes, float, float, float]


def moving_stages(cascade: Cascade) -> int:
    """How many stages move the points, or 0 if the cascade cannot be followed.

    It must be one eye's, and the stages from the last that moves must give every score.
    """
    moves = [stage.moves for stage in cascade.stages]
    given = {
        stage.first_score + index
        for stage in cascade.stages[sum(moves) - 1 :]
        for index in range(len(stage.layers[-1].weights) - stage.moves * 2 * len(cascade.points))
    }
    is_followable = cascade.points == EYE_POINTS and not cascade.realigns and moves == sorted(moves, reverse=True)
    return sum(moves) * (is_followable and len(given) == len(cascade.scores))


def measured_places(cascade: Cascade) -> tuple[int, ...]:
    return places_in(fit_type(cascade.scores, cascade.points), MEASURED)


def _axes(line: EyeLine) -> np.ndarray:
    """For the right eye, and for the left, which is read mirrored."""
    return bounded(np.array([(line.dx, line.dy, 1), (line.dx, line.dy, -1)], np.int64))


def _middle(line: EyeLine) -> np.ndarray:
    return bounded(np.array(line[:2], np.int64))


def _points(eyes: EyePair) -> np.ndarray:
    return np.array([eye.points for eye in eyes], np.int64).reshape(2, -1, 2)


class Follower:
    """A step is the end of a whole fit: the last stage that moves the points, and those after it.

    That stage starts where the earlier ones left the points in the last whole fit. A course holds what this needs, as
    int32: the line, and how far its middle last moved; then for each point, its place from that middle as it was
    fitted, the way back from there to where the stage started, and its lead.
    """

    def __init__(self, cascade: Cascade) -> None:
        self._cascade, self._kind = cascade, fit_type(cascade.scores, cascade.points)
        last = moving_stages(cascade) - 1
        self._approach, self._step = range(last), range(last, len(cascade.stages))

    def fit(self, frame: np.ndarray, start: EyeLine, last: EyeLine) -> Followed:
        """The whole cascade. `last` is the line in the frame before."""
        axes, origins = _axes(start), bounded(np.array(eye_starts(start, False), np.int64)[:, None, :2])
        near = self._run(frame, self._approach, self._at(move(origins, self._cascade.mean_shape_q12, axes)), axes)
        eyes = self._run(frame, self._step, near, axes)
        places = _points(eyes) - _middle(eye_line(corners_of(eyes)))
        return self._followed(frame, eyes, last, places, _points(near) - _points(eyes), 0.0)

    def follow(self, frame: np.ndarray, course: bytes, goes_on: bool) -> Followed:
        """One step. If the line `goes_on`, the eyes are expected to move as far as they last did."""
        line, speed, points = np.split(np.frombuffer(course, np.int32).astype(np.int64), [4, 6])
        last, (places, backs, leads) = EyeLine(*line.tolist()), points.reshape(3, 2, -1, 2)
        expected, axes = bounded(_middle(last) + places + speed * goes_on), _axes(last)
        eyes = self._run(frame, self._step, self._at(bounded(expected + backs + leads)), axes)
        longest = int(((_points(eyes) - expected) ** 2).sum(2).max()) / (1 + int((axes[0, :2] ** 2).sum()))
        return self._followed(frame, eyes, last, places, backs, sqrt(longest))

    def look(self, frame: np.ndarray, points: tuple[int, ...], line: EyeLine) -> bytes:
        """The features of LOOK_PATCHES on the right eye, then on the left. The `points` are in that order too."""
        places = zip(bounded(np.array(points, np.int64).reshape(2, -1, 2)), _axes(line).tolist(), strict=True)
        return b"".join(describe(frame, at, tuple(axis), LOOK_PATCHES).tobytes() for at, axis in places)

    def _at(self, points: np.ndarray) -> EyePair:
        right, left = (self._kind._make((1, *[0] * len(self._cascade.scores), *at.ravel().tolist())) for at in points)
        return right, left

    def _run(self, frame: np.ndarray, stages: range, eyes: EyePair, axes: np.ndarray) -> EyePair:
        each = zip(eyes, axes, strict=True)
        right, left = (resume(self._cascade, frame, stages, eye, axis) if eye.passed else eye for eye, axis in each)
        return right, left

    def _followed(
        self, frame: np.ndarray, eyes: EyePair, last: EyeLine, places: np.ndarray, backs: np.ndarray, step: float
    ) -> Followed:
        line = eye_line(corners_of(eyes))
        leads = bounded((_points(eyes) - _middle(line) - places) * LEAD_Q8 >> 8)
        course = np.concatenate([line, _middle(line) - _middle(last), places, backs, leads], axis=None).astype(np.int32)
        fits, look = packed(eyes), self.look(frame, eyes[0].points + eyes[1].points, line)
        measures = measure(measured_places(self._cascade), fits, frame.shape)
        return fits, measures, line, look, course.tobytes(), step, last.shift_to(line), line.length


def weigh(numbers: tuple[float, ...], looks: tuple[bytes, ...], rows: bytes, /) -> tuple[float, float]:
    """The numbers, and then the features of the looks' mean, times `rows` of two doubles. Sums are made in order."""
    for_numbers, for_looks = np.split(np.frombuffer(rows).reshape(-1, 2), [len(numbers)])
    told = (np.array(numbers, float)[:, None] * for_numbers).cumsum(0)[-1]
    if looks:
        sums = np.frombuffer(b"".join(looks), np.uint8).reshape(len(looks), -1).sum(0)
        told += (sums[:, None] * for_looks).cumsum(0)[-1] / len(looks)
    x, y = told.tolist()
    return x, y
