"""Following one face from a frame to the next."""

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.following import LOOK_PATCHES, EyeFollower, Gates, moving_stages
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.model.parts import ONE_Q12, Model, feature_count
from pupiledge.vision.eyes import EyeFinder, evidence
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.person import Person

FACE_CHECK_FRAMES = 15  # how often the face cascade confirms a track that the eyes alone hold
CLEAR_EYES_CHECK_FRAMES = 120  # and how often while both are as clear as this:
CLEAR_PRESENCE_Q12 = 6 * ONE_Q12
REFIT_SHIFT = 0.06  # eye distances that the eyes may move in a frame before they are fitted a second time
LOST_SHIFT = 0.2  # and before the face cascade takes over
SURE_Q12 = 3 * ONE_Q12 // 2  # how sure each score of an eye must be for the next frame to start from its points
# A shift of 0.007 eye distances changes each feature of a look by about 2, and so does a noisy picture.
GATES = Gates(longest_step_q8=6, least_change=2 * 2 * feature_count(LOOK_PATCHES))
ANCHOR_SCORINGS = 8  # eyes whose look has changed so often are fitted afresh
LONGEST_UNCHANGED_S = 0.11  # smoothing would hold back so small a change for longer than this


def eye_follower(model: Model, engine: Engine) -> EyeFollower | None:
    """None for a model that has no gaze: it must go on giving the pupils that it always has."""
    return (
        engine.new_follower(GATES) if {"gaze_x", "shut"} <= {*model.eye.scores} and moving_stages(model.eye) else None
    )


def _are_sure(eyes: EyePair) -> bool:
    right, left = eyes
    return (
        right.presence > SURE_Q12 < left.presence
        and right.accuracy > SURE_Q12 < left.accuracy
        and right.shut < -SURE_Q12 > left.shut
    )


class Follower:
    """With `smoothing`, eyes that look as they did keep their scores for a moment."""

    def __init__(
        self, faces: FaceFinder, eyes: EyeFinder, kernel: EyeFollower | None, least_evidence: float, smoothing: bool
    ) -> None:
        self._faces, self._eyes, self._kernel, self._least_evidence = faces, eyes, kernel, least_evidence
        self._scores_last = LONGEST_UNCHANGED_S if smoothing else 0.0

    def follow(self, frame: np.ndarray, person: Person, now: float) -> bool:
        """Move the person to where they are in this frame. False if they have gone."""
        kernel, number = self._kernel, person.fits + 1
        person.fits = number
        if kernel and person.anchor and (number % FACE_CHECK_FRAMES or not _is_due(person.eyes, number)):
            scored = person.scored_look if now - person.scored_at < self._scores_last else b""
            before = person.line if person.is_still else person.before
            if followed := kernel.follow(frame, person.eyes, person.line, before, person.anchor, scored):
                eyes, line, look, is_scored = followed
                if not is_scored or _are_sure(eyes):
                    person.moved(eyes, line, look, now)
                    if is_scored:
                        person.scored_look, person.scored_at, person.scorings = look, now, person.scorings + 1
                        if person.scorings == ANCHOR_SCORINGS:
                            person.anchor = b""
                    return True
        found = self._fit_afresh(frame, number, person.line)
        if found is None or not person.is_as_large(found[1]):  # a fit may slide onto a face that comes in front
            return False
        look = kernel.look(frame, *found) if kernel else b""
        person.moved(*found, look, now)
        person.anchor = kernel.anchor(frame, *found) if kernel and _are_sure(found[0]) else b""
        person.scored_look, person.scored_at, person.scorings = look, now, 0
        return True

    def _fit_afresh(self, frame: np.ndarray, number: int, last: EyeLine) -> tuple[EyePair, EyeLine] | None:
        eyes = self._eyes.fit(frame, last)
        line = eye_line(corners_of(eyes))
        shift = last.shift_to(line)
        if REFIT_SHIFT < shift < 2 * LOST_SHIFT:
            eyes = self._eyes.fit(frame, line)
            line = eye_line(corners_of(eyes))
            shift = last.shift_to(line)
        holds = shift < LOST_SHIFT and eyes[0].presence > 0 < eyes[1].presence
        if holds and not _is_due(eyes, number):
            return eyes, line
        face = self._faces.fit(frame, line if holds else last, self._least_evidence)
        if face is None:
            return None
        if not (holds and face.line.shift_to(line) < LOST_SHIFT):
            eyes = self._eyes.fit_on_face(frame, face)
        return (eyes, eye_line(corners_of(eyes))) if evidence(face, eyes) >= self._least_evidence else None


def _is_due(eyes: EyePair, number: int) -> bool:
    """For a check of the whole face."""
    are_clear = eyes[0].presence > CLEAR_PRESENCE_Q12 < eyes[1].presence
    return not number % (CLEAR_EYES_CHECK_FRAMES if are_clear else FACE_CHECK_FRAMES)
