"""Completing a user's labels. Painting a blink or another gaze needs the corners and lids, which few people label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pupiledge import Tracker
from pupiledge.engine.kernels.lines import corners_of, eye_line
from pupiledge.model.parts import ONE_Q12
from pupiledge.system.pictures import read_grey
from pupiledge.vision.eyes import EyeFinder
from pupiledge.vision.faces import FaceFinder
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.training.eye_examples import SURELY_OPEN_GAP, SURELY_SHUT_GAP
from pupiledge_export.training.portraits import Portrait, as_complex, as_pairs, load_portraits

# Of MUCT's eyes. Gaps are in eye widths and the rest in eye distances.
USUAL_GAP = 0.3
USUAL_CORNERS = np.array([-0.19, 0.19, -0.19, 0.19]) + 0.025j  # from the pupil
FARTHEST_PUPIL = 0.16  # from the midpoint of the corners
WIDTHS = (0.25, 0.55)

UNKNOWN_GAP = (SURELY_SHUT_GAP + SURELY_OPEN_GAP) / 2  # training neither scores nor repaints such an eye


def outlined(tracker: Tracker, faces: Sequence[LabelledFace]) -> list[Portrait]:
    """The faces, with the tracker's estimate wherever it agrees with the labels, and a usual eye where not."""
    corners, gaps = zip(*(_estimate(tracker, read_grey(face.path), face) for face in faces), strict=True)
    # An eye that seems shut is a blink or a misreading, unless most seem so: nobody labels mainly blinks.
    narrow = np.array(gaps) <= SURELY_OPEN_GAP
    believed = np.where(narrow, USUAL_GAP if narrow.mean() > 0.5 else UNKNOWN_GAP, gaps)
    return load_portraits([_completed(*parts) for parts in zip(faces, corners, believed, strict=True)])


def portrait_of(tracker: Tracker, grey: np.ndarray, pupils: np.ndarray) -> Portrait:
    """The same for one picture in memory, whose eyes are open."""
    corners, gaps = _fitted(tracker, grey, pupils)
    return Portrait(grey, _landmarks(corners, pupils, np.maximum(gaps, USUAL_GAP)), pupils, "")


def _estimate(tracker: Tracker, grey: np.ndarray, face: LabelledFace) -> tuple[np.ndarray, np.ndarray]:
    assert face.pupils is not None
    corners, gaps = _fitted(tracker, grey, as_complex(face.pupils))
    return corners if face.corners is None else as_complex(face.corners), gaps


def _fitted(tracker: Tracker, grey: np.ndarray, pupils: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The four corners and the two lid gaps. The labels stand in for the detector, which may miss this face."""
    model, axis = tracker.bundle, pupils[1] - pupils[0]
    usual = pupils.repeat(2) + USUAL_CORNERS * axis
    line = eye_line(tuple(np.rint(256 * as_pairs(usual)).astype(int).ravel().tolist()))
    face = FaceFinder(model, tracker.engine).fit(grey, line)
    finder = EyeFinder(model, tracker.engine)
    eyes = finder.fit(grey, face.line if face else line)

    corners, gaps = usual.reshape(2, 2), np.full(2, USUAL_GAP)
    for side, eye in enumerate(eyes):
        guesses = [corners_of(eyes)] * (eye.presence > 0) + ([face.points] if face else [])
        for guess in guesses:
            first, last = as_complex(np.reshape(guess[4 * side : 4 * side + 4], (2, 2))) / 256
            near = abs(pupils[side] - (first + last) / 2) < FARTHEST_PUPIL * abs(axis)
            if near and WIDTHS[0] < ((last - first) / axis).real < WIDTHS[1]:
                corners[side] = first, last
                break
        if eye.presence > 0:
            gaps[side] = eye.gap / ONE_Q12
    return corners.ravel(), gaps


def _completed(face: LabelledFace, corners: np.ndarray, gaps: np.ndarray) -> LabelledFace:
    assert face.pupils is not None
    landmarks = as_pairs(_landmarks(corners, as_complex(face.pupils), gaps))
    if face.landmarks is not None and np.isfinite(face.landmarks[36:48]).all():
        landmarks = face.landmarks
    return replace(face, corners=None, landmarks=landmarks)


def _landmarks(corners: np.ndarray, pupils: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    landmarks = np.full(68, np.nan, complex)
    for start, (first, last), pupil, gap in zip((36, 42), corners.reshape(2, 2), pupils, gaps, strict=True):
        middle, width = (first + last) / 2, last - first
        height = 0.03 + 0.39 * ((pupil - middle) / width).imag - 0.17 * gap  # a least-squares fit to MUCT's lids
        upper, lower = 1j * (height - gap / 2), 1j * (height + gap / 2)
        outline = np.array([-0.5, upper - 0.15, upper + 0.15, 0.5, lower + 0.15, lower - 0.15])
        landmarks[start : start + 6] = middle + width * outline
    return landmarks
