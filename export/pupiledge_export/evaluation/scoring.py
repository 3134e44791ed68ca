"""Running trackers over labelled pictures, and measuring how far they land from the labels."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.pictures import read_grey
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.evaluation.conditions import Condition
from pupiledge_export.training.progress import counted

log = logging.getLogger(__name__)


class Locator(Protocol):
    def locate(self, grey: np.ndarray, /) -> Any:
        """Return something with `face`, and with `right` and `left` that have `x`, `y` and perhaps `confidence`."""


@dataclass(frozen=True)
class Results:
    """One tracker on n pictures. The subject's right eye comes first."""

    truth: np.ndarray  # (n, 2, 2)
    found: np.ndarray  # (n, 2, 2); NaN where no face was found
    confidence: np.ndarray  # (n, 2); NaN also if the tracker gives none

    def eye_errors(self) -> np.ndarray:
        """(n, 2), in labelled eye distances. Infinite for a missed face, so that it fails at every limit."""
        distance = np.linalg.norm(self.truth[:, 0] - self.truth[:, 1], axis=-1)
        errors = np.linalg.norm(self.found - self.truth, axis=-1) / distance[:, None]
        return np.where(np.isnan(errors), np.inf, errors)

    def errors(self) -> np.ndarray:
        """(n,): Jesorsky's e_max, the error of the worse eye."""
        return self.eye_errors().max(axis=1)


@dataclass(frozen=True)
class Evaluation:
    """Several trackers on one data set. The dictionaries of results are keyed by the tracker's name."""

    faces: Sequence[LabelledFace]
    results: dict[str, Results]
    under: dict[Condition, dict[str, Results]]
    unreadable: int  # pictures that could not be read; each counts as a missed face


def evaluate(
    trackers: Mapping[str, Locator], faces: Sequence[LabelledFace], conditions: Sequence[Condition] = ()
) -> Evaluation:
    """Score the faces that have labelled pupils. Every tracker sees the same pixels."""
    faces = [face for face in faces if face.pupils is not None]
    labels = np.array([face.pupils for face in faces], float).reshape(-1, 2, 2)

    def blank() -> dict[str, Results]:
        shape = labels.shape
        return {name: Results(labels.copy(), np.full(shape, np.nan), np.full(shape[:2], np.nan)) for name in trackers}

    def record(results: dict[str, Results], index: int, grey: np.ndarray, pupils: np.ndarray) -> None:
        for name, tracker in trackers.items():
            results[name].truth[index] = pupils
            if (sample := tracker.locate(grey)).face:
                eyes = (sample.right, sample.left)
                results[name].found[index] = [(eye.x, eye.y) for eye in eyes]
                results[name].confidence[index] = [getattr(eye, "confidence", np.nan) for eye in eyes]

    plain, under, unreadable = blank(), {condition: blank() for condition in conditions}, 0
    for index, (face, pupils) in enumerate(counted(zip(faces, labels, strict=True), "Scoring", len(faces))):
        if (pupils[0] == pupils[1]).all():
            raise PupiledgeError(f"{face.path}: both pupils are labelled at the same place")
        try:
            grey = read_grey(face.path)
        except PupiledgeError as error:
            log.warning("%s; it counts as a missed face", error)
            unreadable += 1
            continue
        record(plain, index, grey, pupils)
        for condition, results in under.items():
            record(results, index, *condition.apply(grey, pupils, index))
    return Evaluation(faces, plain, under, unreadable)
