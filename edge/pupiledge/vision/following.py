"""Following one face from a frame to the next."""

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.model.parts import ONE_Q12, Thresholds
from pupiledge.vision.eyes import EyeFinder, EyePair, corners_of, evidence
from pupiledge.vision.faces import EyeLine, FaceFinder, eye_line
from pupiledge.vision.resting import Look

FACE_CHECK_FRAMES = 15  # how often the face cascade confirms a track that the eyes alone hold
CLEAR_EYES_CHECK_FRAMES = 120  # and how often while both are as clear as this:
CLEAR_PRESENCE_Q12 = 6 * ONE_Q12
REFIT_SHIFT = 0.06  # eye distances that the eyes may move in a frame before they are fitted a second time
LOST_SHIFT = 0.2  # and before the face cascade takes over


class Follower:
    def __init__(self, faces: FaceFinder, eyes: EyeFinder, engine: Engine, thresholds: Thresholds) -> None:
        self._faces, self._eyes, self._engine, self._least_evidence = faces, eyes, engine, thresholds.keep_face

    def rests(self, frame: np.ndarray, number: int, look: Look | None, t: float) -> bool:
        """Whether frame `number` need not be fitted. One in which the face may be due for a check always must."""
        return look is not None and number % FACE_CHECK_FRAMES > 0 and look.lasts(self._engine, frame, t)

    def follow(self, frame: np.ndarray, number: int, last: EyeLine) -> tuple[EyePair, EyeLine] | None:
        """The eyes in frame `number` of the face that was at `last`, and their line. None if it has gone."""
        eyes = self._eyes.fit(frame, last)
        line = eye_line(corners_of(eyes))
        shift = last.shift_to(line)
        if REFIT_SHIFT < shift < 2 * LOST_SHIFT:
            eyes = self._eyes.fit(frame, line)
            line = eye_line(corners_of(eyes))
            shift = last.shift_to(line)
        right, left = eyes
        presence = min(right.presence, left.presence)
        holds = shift < LOST_SHIFT and presence > 0
        period = CLEAR_EYES_CHECK_FRAMES if presence > CLEAR_PRESENCE_Q12 else FACE_CHECK_FRAMES
        if holds and number % period:
            return eyes, line
        face = self._faces.fit(frame, line if holds else last, self._least_evidence)
        if face is None:
            return None
        if not (holds and face.line.shift_to(line) < LOST_SHIFT):
            eyes = self._eyes.fit_on_face(frame, face)
        return (eyes, eye_line(corners_of(eyes))) if evidence(face, eyes) >= self._least_evidence else None
