"""Carrying both eyes' fits on to the next frame with as few of the cascade's stages as will do."""

from math import sqrt

import numpy as np

from pupiledge.engine.kernels.cascade import bounded, resume
from pupiledge.engine.kernels.describe import describe
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.model.parts import EYE_POINTS, Cascade

# HOG alone, which is no picture, around a pupil: of the whole eye, and of the iris. Saved calibrations depend on these.
LOOK_PATCHES = np.array([(2, 205, 0), (2, 90, 0)], np.int32)

# The eyes, their line and their look; the longest step, and a bound on how far the line has moved; and its length.
Followed = tuple[EyePair, EyeLine, bytes, float, float, float]


def moving_stages(cascade: Cascade) -> int:
    """How many stages move the points. 0 if the cascade cannot be followed: it must be one eye's, and score last."""
    moves = [stage.moves for stage in cascade.stages]
    is_followable = cascade.points == EYE_POINTS and not cascade.realigns and moves == sorted(moves, reverse=True)
    return sum(moves) * is_followable


def _axes(line: EyeLine) -> np.ndarray:
    """For the right eye, and for the left, which is read mirrored."""
    return bounded(np.array([(line.dx, line.dy, 1), (line.dx, line.dy, -1)], np.int64))


def _middle(line: EyeLine) -> np.ndarray:
    return bounded(np.array(line[:2], np.int64))


def _points(eyes: EyePair) -> np.ndarray:
    return np.array([eye.points for eye in eyes], np.int64).reshape(2, -1, 2)


def _at(eyes: EyePair, points: np.ndarray) -> EyePair:
    right, left = (eye._make((*eye[: eye.first_point], *points[i].ravel().tolist())) for i, eye in enumerate(eyes))
    return right, left


class Follower:
    def __init__(self, cascade: Cascade) -> None:
        self._cascade, self._moving = cascade, moving_stages(cascade)

    def anchor(self, frame: np.ndarray, eyes: EyePair, line: EyeLine) -> tuple[bytes, bytes]:
        """What ties the next frames to this whole fit, and the eyes' look.

        By itself the last moving stage would let the corners drift. So the anchor holds each point's place from the
        line's middle, then the step that the stage would add to it here, as int32.
        """
        points = bounded(_points(eyes))
        steps = _points(self._stepped(frame, _at(eyes, points), _axes(line))) - points
        return np.array([points - _middle(line), steps], np.int32).tobytes(), _look(frame, points, line)

    def follow(self, frame: np.ndarray, eyes: EyePair, line: EyeLine, before: EyeLine, anchor: bytes) -> Followed:
        """The cascade from its last moving stage on. The step and the move are in eye distances.

        It starts from the pupils and the anchor's corners, moved on as the line came from `before`.
        """
        (places, pull), expected = np.frombuffer(anchor, np.int32).reshape(2, 2, -1, 2), _points(eyes)
        expected[:, :2] = _middle(line) + places[:, :2]
        expected, axes = bounded(expected + _middle(line) - _middle(before)), _axes(line)
        stepped = self._stepped(frame, _at(eyes, expected), axes)
        points, scoring = bounded(_points(stepped) - pull), range(self._moving, len(self._cascade.stages))
        right, left = (
            resume(self._cascade, frame, scoring, eye, axis) if eye.passed else eye
            for eye, axis in zip(_at(stepped, points), axes, strict=True)
        )
        longest = int(((points - expected) ** 2).sum(2).max()) / (1 + int((axes[0, :2] ** 2).sum()))
        new = eye_line(corners_of((right, left)))
        return (right, left), new, _look(frame, points, new), sqrt(longest), line.shift_to(new), new.length

    def _stepped(self, frame: np.ndarray, eyes: EyePair, axes: np.ndarray) -> EyePair:
        stages = range(self._moving - 1, self._moving)
        right, left = (resume(self._cascade, frame, stages, *pair) for pair in zip(eyes, axes, strict=True))
        return right, left


def _look(frame: np.ndarray, points: np.ndarray, line: EyeLine) -> bytes:
    """The features of LOOK_PATCHES on the right eye, then on the left."""
    places = zip(points, _axes(line).tolist(), strict=True)
    return b"".join(describe(frame, at, tuple(axis), LOOK_PATCHES).tobytes() for at, axis in places)


def weigh_look(look: bytes, weights: bytes, /) -> complex:
    """The look's features times each of two rows of int32, as the parts of one number. Both sums are exact."""
    return complex(*np.frombuffer(weights, np.int32).reshape(2, -1) @ np.frombuffer(look, np.uint8).astype(np.int64))
