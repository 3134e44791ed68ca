"""Following one face from a frame to the next."""

import numpy as np

from pupiledge.engine.kernels.following import LOOK_PATCHES, Gates, moving_stages
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.engine.kernels.track import Limits
from pupiledge.model.parts import ONE_Q12, Model, feature_count
from pupiledge.vision.eyes import EyeFinder, evidence
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.person import Person

# How often the face cascade confirms a track that the eyes alone hold. It waits for their next whole fit.
CLEAR_EYES_CHECK_S, DOUBTFUL_EYES_CHECK_S = 4.0, 0.5
CLEAR_PRESENCE_Q12 = 6 * ONE_Q12
REFIT_SHIFT = 0.06  # eye distances that the eyes may move in a frame before they are fitted a second time
LOST_SHIFT = 0.2  # and before the face cascade takes over
# A shift of 0.007 eye distances changes each feature of a look by about 2, and so does a noisy picture.
GATES = Gates(longest_step_q8=6, least_change=2 * 2 * feature_count(LOOK_PATCHES))
LIMITS = Limits(
    sure_q12=3 * ONE_Q12 // 2,
    scorings=8,
    still_shift=0.012,  # less is mostly noise
    unchanged_s=0.11,  # smoothing would hold back so small a change for longer than this
    quick_head_shift=0.1,
    usual_head_shift=0.02,  # the head cannot turn by more than about a degree without moving the eyes so far
    usual_head_s=0.09,
    still_head_s=0.5,
)


def gates_for(model: Model) -> Gates | None:
    """None for a model that has no gaze: it must go on giving the pupils that it always has."""
    return GATES if {"gaze_x", "shut"} <= {*model.eye.scores} and moving_stages(model.eye) else None


class Follower:
    def __init__(self, faces: FaceFinder, eyes: EyeFinder, least_evidence: float) -> None:
        self._faces, self._eyes, self._least_evidence = faces, eyes, least_evidence

    def follow(self, frame: np.ndarray, t: float, person: Person, now: float) -> bool:
        """Move the person to where they are in this frame. False if they have gone."""
        if not person.track.follow(frame, t):
            found = self._fit_afresh(frame, person, now)
            if found is None or not person.is_as_large(found[1]):  # a fit may slide onto a face that comes in front
                return False
            person.track.fitted(frame, t, found[0])
        person.moved(now)
        return True

    def _fit_afresh(self, frame: np.ndarray, person: Person, now: float) -> tuple[EyePair, EyeLine] | None:
        last = person.line
        eyes = self._eyes.fit(frame, last)
        line = eye_line(corners_of(eyes))
        shift = last.shift_to(line)
        if REFIT_SHIFT < shift < 2 * LOST_SHIFT:
            eyes = self._eyes.fit(frame, line)
            line = eye_line(corners_of(eyes))
            shift = last.shift_to(line)
        holds = shift < LOST_SHIFT and eyes[0].presence > 0 < eyes[1].presence
        if holds and not _is_due(eyes, now - person.checked):
            return eyes, line
        person.checked = now
        face = self._faces.fit(frame, line if holds else last, self._least_evidence)
        if face is None:
            return None
        if not (holds and face.line.shift_to(line) < LOST_SHIFT):
            eyes = self._eyes.fit_on_face(frame, face)
        return (eyes, eye_line(corners_of(eyes))) if evidence(face, eyes) >= self._least_evidence else None


def _is_due(eyes: EyePair, unchecked_s: float) -> bool:
    """For a check of the whole face."""
    are_clear = eyes[0].presence > CLEAR_PRESENCE_Q12 < eyes[1].presence
    return unchecked_s >= (CLEAR_EYES_CHECK_S if are_clear else DOUBTFUL_EYES_CHECK_S)
