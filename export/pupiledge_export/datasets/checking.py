"""Catching the mistakes that people make when they label pictures, before anything is trained on them."""

import logging
import unicodedata
from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.model.terms import ANY
from pupiledge.records.labels import POINTS
from pupiledge.system.pictures import read_grey
from pupiledge_export.datasets.face import DIRECTIONS, LabelledFace
from pupiledge_export.datasets.files import LabelError

OWN = "own"  # the data set of every CSV and COCO file, so that a subject named in two of them stays one subject
MIN_EYE_DISTANCE = 8  # pixels
MISTAKES_SHOWN = 10
NO_ANGLES = np.full((2, 2), np.nan)

log = logging.getLogger(__name__)


class Labels:
    """Gathers faces and mistakes, so that one run names every row that needs mending."""

    def __init__(self) -> None:
        self.unlabelled = 0
        self._faces: list[LabelledFace] = []
        self._mistakes: list[str] = []
        self._places: dict[Path, str] = {}

    def add(
        self,
        where: str,
        picture: Path,
        dataset: str,
        subject: str,
        points: np.ndarray,
        angles: np.ndarray = NO_ANGLES,
        use: str = ANY,
    ) -> None:
        """`points` is (6, 2) in the order of POINTS, and `angles` (2, 2) in that of DIRECTIONS. NaN is not labelled."""
        missing = np.isnan(points)
        problem = _half_a_direction(angles) or (None if missing.all() else _incomplete(missing) or _misplaced(points))
        if missing.all() and np.isnan(angles).all():
            self.unlabelled += 1
        elif problem := problem or self._against_picture(where, picture, points):
            self.reject(f"{where}: {problem}")
        else:
            subject = unicodedata.normalize("NFKC", subject).casefold()  # Ann and ann must not be split apart
            pupils, corners, gaze, head = (
                None if np.isnan(part).any() else part for part in (points[:2], points[2:], *angles)
            )
            self._faces.append(LabelledFace(picture, dataset, subject, pupils, corners, gaze=gaze, head=head, use=use))

    def reject(self, mistake: str) -> None:
        self._mistakes.append(mistake)

    def faces(self, source: Path) -> list[LabelledFace]:
        if self._mistakes:
            more = len(self._mistakes) - MISTAKES_SHOWN
            raise LabelError("\n".join(self._mistakes[:MISTAKES_SHOWN] + ([f"and {more} more"] if more > 0 else [])))
        if self.unlabelled:
            log.warning("%s: pictures skipped because they have no labels: %d", source, self.unlabelled)
        return self._faces

    def _against_picture(self, where: str, picture: Path, points: np.ndarray) -> str | None:
        try:
            height, width = read_grey(picture).shape
        except (PupiledgeError, ValueError) as error:  # ValueError: a name that no file can have
            return str(error)
        if (earlier := self._places.get(picture.resolve())) is not None:
            return f"{picture.name} is already labelled ({earlier}); a picture may have one face"
        self._places[picture.resolve()] = where
        for name, (x, y) in zip(POINTS, points, strict=True):
            if x < -0.5 or y < -0.5 or x > width - 0.5 or y > height - 0.5:
                return f"{name} at ({x:g}, {y:g}) is outside {picture.name}, which is {width}x{height}"
        return None


def _half_a_direction(angles: np.ndarray) -> str | None:
    halves = [part for part, pair in zip(DIRECTIONS, angles, strict=True) if np.isnan(pair).sum() == 1]
    return f"give both {halves[0]}_yaw and {halves[0]}_pitch, or neither" if halves else None


def _incomplete(missing: np.ndarray) -> str | None:
    needed = 2 if missing[2:].all() else 6
    names = [f"{POINTS[point]}_{'xy'[axis]}" for point, axis in np.argwhere(missing[:needed])]
    return f"no value for {', '.join(names)}; give both pupils, and all four corners or none" if names else None


def _misplaced(points: np.ndarray) -> str | None:
    right, left = points[:2]
    distance = float(np.hypot(*(left - right)))
    if distance < MIN_EYE_DISTANCE:
        return f"the pupils are only {distance:.2g} pixels apart; coordinates must be in pixels"
    if right[0] > left[0]:
        return "left and right are swapped: the subject's right eye is the one on the picture's left"
    if abs(left[1] - right[1]) > 2 * (left[0] - right[0]):
        return "one pupil is above the other: are x and y swapped, or is the picture on its side?"
    if np.isnan(points).any():
        return None
    along = (points - right) @ ((left - right) / distance) / distance
    if not (np.diff(along[2:]) > 0).all():
        return f"the corners are swapped: from the picture's left they must be {', '.join(POINTS[2:])}"
    for name, pupil, corners in zip(POINTS, points[:2], points[2:].reshape(2, 2, 2), strict=False):
        if np.hypot(*(pupil - corners.mean(axis=0))) > 0.75 * np.hypot(*(corners[1] - corners[0])):
            return f"the {name} pupil is not between its corners"
    return None
