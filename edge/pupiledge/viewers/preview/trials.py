"""Searching the picture afresh, as the next start will, and finding out why that fails. It runs beside the frame loop.

A face that is being followed stays in view when no search would find it any longer.
"""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from math import inf

import numpy as np

from pupiledge.model.parts import Model
from pupiledge.records.sample import Sample
from pupiledge.tracker import Tracker
from pupiledge.viewers.preview import verdict
from pupiledge.viewers.preview.verdict import Verdict, around, eye_line
from pupiledge.vision.orientation import Orientation

REST_S, CONTENT_REST_S = 1.0, 5.0  # between two trials; the longer after one that has found the followed face
LARGEST_SEARCHED = 100  # pixels between the eyes; a larger face is thinned
HEAD_ROOM = 2.5  # eye distances that are searched on each side of a followed face
PLAINLY_UPRIGHT = 1.6  # the sum of two eyes' confidence, about twice what a face that is upside down gets
CHECKING = Verdict("checking", "Hold still for a moment.")
HARD_TO_FIND = Verdict(
    "hard to find", "The next start would not find you. Uncover your face, light it evenly and face the camera."
)


def _clear_eyes(sample: Sample) -> int:
    return sum(eye.valid for eye in (sample.left, sample.right) if eye)


def _confidence(sample: Sample) -> float:
    return sum(eye.confidence for eye in (sample.left, sample.right) if eye) if sample.face else -1


def _likeliest(tracker: Tracker, picture: np.ndarray, turns: tuple[int, ...]) -> tuple[int, Sample]:
    """The turn that shows the surest eyes, and their face. One upside down can pass for a poor upright one."""
    faces = []
    for turn in turns:
        faces.append((turn, tracker.locate(Orientation(turn).upright(picture))))
        if turn == 0 and _confidence(faces[0][1]) >= PLAINLY_UPRIGHT:
            break
    return max(faces, key=lambda pair: _confidence(pair[1]))


def _if_turned(turn: int, face: Sample, orientation: Orientation) -> Verdict | None:
    if not (turn and _clear_eyes(face)):
        return None
    return verdict.not_upright(eye_line(face)[1] / 1j ** (turn // 90), orientation)


def _if_widened(tracker: Tracker, picture: np.ndarray) -> Verdict | None:
    """A mirror along the picture's edge makes half a face whole."""
    margin = min(picture.shape) // 6
    if _clear_eyes(face := tracker.locate(np.pad(picture, margin, "reflect"))) < 2:
        return None
    middle, line = eye_line(face)
    return verdict.at_the_edge(middle - complex(margin, margin), abs(line), picture.shape)


def _if_enlarged(tracker: Tracker, picture: np.ndarray) -> Verdict | None:
    height, width = picture.shape
    face = tracker.locate(around(picture, complex(width, height) / 2, width / 3, height / 3).repeat(2, 0).repeat(2, 1))
    is_small = _clear_eyes(face) == 2 and abs(eye_line(face)[1]) / 2 < verdict.SMALLEST_EYE_DISTANCE
    return verdict.TOO_FAR if is_small else None


def _trouble(tracker: Tracker, picture: np.ndarray, user: Sample, orientation: Orientation) -> Verdict | None:
    if user.face:
        turn, face = _likeliest(tracker, picture, (0, 180))
        return _if_turned(turn, face, orientation) if face.face else HARD_TO_FIND
    turned = _if_turned(*_likeliest(tracker, picture, (90, 180, 270)), orientation)
    return turned or _if_widened(tracker, picture) or _if_enlarged(tracker, picture)


def _to_search(upright: np.ndarray, user: Sample) -> np.ndarray:
    """A copy of the picture, or of the followed head alone, which is quicker and holds nobody else."""
    if not user.face:
        return upright.copy()
    middle, line = eye_line(user)
    room, step = HEAD_ROOM * abs(line), 1 + int(abs(line) / LARGEST_SEARCHED)
    return around(upright, middle, room, room)[::step, ::step].copy()


class Trials:
    def __init__(self) -> None:
        self._worker, self._tracker_of = ThreadPoolExecutor(1, "pupiledge trials"), lru_cache(1)(Tracker)
        self.forget()

    def forget(self) -> None:
        self._running: Future[tuple[Verdict | None, float]] | None = None
        self._troubles: deque[Verdict | None] = deque(maxlen=2)
        self._due = -inf

    def trouble(
        self, model: Model, upright: np.ndarray, user: Sample, orientation: Orientation, t: float
    ) -> Verdict | None:
        """What the latest trials found wrong. Starts another on this picture if one is due."""
        if self._running and self._running.done():
            trouble, self._due = self._running.result()
            self._troubles.append(trouble)
            self._running = None
        if not self._running and t >= self._due:
            self._running = self._worker.submit(self._run, model, _to_search(upright, user), user, orientation, t)
        if None in self._troubles:  # one search may go wrong by chance, so two must agree
            return None
        return self._troubles[0] if len(self._troubles) == 2 and len(set(self._troubles)) == 1 else CHECKING

    def _run(
        self, model: Model, picture: np.ndarray, user: Sample, orientation: Orientation, t: float
    ) -> tuple[Verdict | None, float]:
        """Also gives the time of the next trial. A slow board keeps most of its time for tracking."""
        started = time.thread_time()
        trouble = _trouble(self._tracker_of(model), picture, user, orientation)
        return trouble, t + max(
            CONTENT_REST_S if user.face and not trouble else REST_S, 4 * (time.thread_time() - started)
        )
