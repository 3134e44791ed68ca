"""Carrying both eyes' fits on to the next frame with as few of the cascade's stages as will do."""

from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels.cascade import bounded, resume
from pupiledge.engine.kernels.describe import describe, difference
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.model.parts import EYE_POINTS, Cascade

# HOG alone, which is no picture, around a pupil: of the whole eye, and of the iris. Saved calibrations depend on these.
LOOK_PATCHES = np.array([(2, 205, 0), (2, 90, 0)], np.int32)

Followed = tuple[EyePair, bytes, bool]  # the eyes, their look, and whether they were scored anew


class Gates(NamedTuple):
    longest_step_q8: int  # in eye distances; a point that steps further may have further still to go
    least_change: int  # two looks whose features differ by less than this in all are the same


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


class EyeFollower:
    def __init__(self, cascade: Cascade, gates: Gates) -> None:
        self._cascade, self._gates, self._moving = cascade, gates, moving_stages(cascade)

    def look(self, frame: np.ndarray, eyes: EyePair, line: EyeLine) -> bytes:
        """The features of LOOK_PATCHES on the right eye, then on the left."""
        places = zip(bounded(_points(eyes)), _axes(line).tolist(), strict=True)
        return b"".join(describe(frame, points, tuple(axis), LOOK_PATCHES).tobytes() for points, axis in places)

    def is_unchanged(self, frame: np.ndarray, eyes: EyePair, line: EyeLine, look: bytes) -> bool:
        return difference(self.look(frame, eyes, line), look) < self._gates.least_change

    def anchor(self, frame: np.ndarray, eyes: EyePair, line: EyeLine) -> bytes:
        """What ties the next frames to this whole fit. By itself the last moving stage would let the corners drift.

        It is int32: each point from the line's middle, then half the step that the stage would add to it here.
        """
        points = bounded(_points(eyes))
        steps = _points(self._stepped(frame, _at(eyes, points), _axes(line))) - points
        return np.array([points - _middle(line), steps >> 1], np.int32).tobytes()

    def follow(
        self, frame: np.ndarray, eyes: EyePair, line: EyeLine, before: EyeLine, anchor: bytes, scored: bytes
    ) -> Followed | None:
        """The pupils and the anchor's corners go on as the line came from `before`, and the last stage corrects them.

        The scores are kept if the eyes then look as they did when they were `scored`; that may be empty.
        Gives None if a gate is not passed.
        """
        (places, pull), expected = np.frombuffer(anchor, np.int32).reshape(2, 2, -1, 2), _points(eyes)
        expected[:, :2] = _middle(line) + places[:, :2]
        expected, axes = bounded(expected + _middle(line) - _middle(before)), _axes(line)
        eyes = self._stepped(frame, _at(eyes, expected), axes)
        points = bounded(_points(eyes) - pull)
        longest_squared = self._gates.longest_step_q8**2 * int((axes[0, :2] ** 2).sum()) >> 16
        if not (eyes[0].passed and eyes[1].passed) or ((points - expected) ** 2).sum(2).max() > longest_squared:
            return None
        eyes = _at(eyes, points)
        look = self.look(frame, eyes, eye_line(corners_of(eyes)))
        if len(scored) == len(look) and difference(look, scored) < self._gates.least_change:
            return eyes, look, False
        eyes = self._resumed(frame, range(self._moving, len(self._cascade.stages)), eyes, axes)
        return (eyes, look, True) if eyes[0].passed and eyes[1].passed else None

    def _stepped(self, frame: np.ndarray, eyes: EyePair, axes: np.ndarray) -> EyePair:
        return self._resumed(frame, range(self._moving - 1, self._moving), eyes, axes)

    def _resumed(self, frame: np.ndarray, stages: range, eyes: EyePair, axes: np.ndarray) -> EyePair:
        right, left = (resume(self._cascade, frame, stages, *pair) for pair in zip(eyes, axes, strict=True))
        return right, left
