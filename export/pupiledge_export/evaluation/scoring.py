"""Running trackers over labelled pictures, and measuring how far they land from the labels."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.pictures import read_grey
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.datasets.face import DIRECTIONS
from pupiledge_export.evaluation.conditions import Condition
from pupiledge_export.training.progress import counted

log = logging.getLogger(__name__)


class Locator(Protocol):
    def locate(self, grey: np.ndarray, /) -> Any:
        """Return something with `face`, and with `right` and `left` that have `x`, `y` and perhaps `confidence`.

        It may also have `gaze` and `head`, with `yaw` and `pitch`.
        """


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
class Directions:
    """The gaze or the head of the faces that have such a label, as (n, 2) yaws and pitches."""

    faces: Sequence[LabelledFace]
    truth: np.ndarray
    found: dict[str, np.ndarray]  # NaN where the tracker gave none


@dataclass(frozen=True)
class Evaluation:
    """Several trackers on one data set. The dictionaries of results are keyed by the tracker's name."""

    dataset: str
    faces: Sequence[LabelledFace]  # those with labelled pupils
    results: dict[str, Results]
    under: dict[Condition, dict[str, Results]]
    unreadable: int  # pictures that could not be read; each counts as a missed face
    directions: dict[str, Directions] = field(default_factory=dict)  # by "gaze" and "head", where they are labelled

    def renamed(self, names: Mapping[str, str]) -> "Evaluation":
        """`names` has a new name for each tracker."""

        def anew(by_name: Mapping[str, Any]) -> dict[str, Any]:
            return {names[name]: value for name, value in by_name.items()}

        return replace(
            self,
            results=anew(self.results),
            under={condition: anew(results) for condition, results in self.under.items()},
            directions={part: replace(each, found=anew(each.found)) for part, each in self.directions.items()},
        )


def is_scored(face: LabelledFace) -> bool:
    return any(label is not None for label in (face.pupils, face.gaze, face.head))


def evaluate(
    trackers: Mapping[str, Locator], faces: Sequence[LabelledFace], conditions: Sequence[Condition] = ()
) -> Evaluation:
    """Score whatever is labelled of the pupils, the gaze and the head. Every tracker sees the same pixels."""
    scored = [face for face in faces if is_scored(face)]
    with_pupils = {face: index for index, face in enumerate(face for face in scored if face.pupils is not None)}
    labels = np.array([face.pupils for face in with_pupils], float).reshape(-1, 2, 2)

    def blank() -> dict[str, Results]:
        shape = labels.shape
        return {name: Results(labels.copy(), np.full(shape, np.nan), np.full(shape[:2], np.nan)) for name in trackers}

    def locate(grey: np.ndarray) -> dict[str, Any]:
        return {name: tracker.locate(grey) for name, tracker in trackers.items()}

    plain, under = blank(), {condition: blank() for condition in conditions}
    seen: dict[LabelledFace, dict[str, Any]] = {}
    for face in counted(scored, "Scoring"):
        if face.pupils is not None and (face.pupils[0] == face.pupils[1]).all():
            raise PupiledgeError(f"{face.path}: both pupils are labelled at the same place")
        try:
            grey = read_grey(face.path)
        except PupiledgeError as error:
            log.warning("%s; it counts as a missed face", error)
            continue
        seen[face] = locate(grey)
        if (index := with_pupils.get(face)) is not None:
            _record(plain, index, seen[face], labels[index])
            for condition, results in under.items():
                changed, pupils = condition.apply(grey, labels[index], index)
                _record(results, index, locate(changed), pupils)
    directions = {part: _directions(part, scored, seen, trackers) for part in DIRECTIONS}
    labelled = {part: found for part, found in directions.items() if found.faces}
    return Evaluation(
        faces[0].dataset if faces else "", [*with_pupils], plain, under, len(scored) - len(seen), labelled
    )


def _record(results: dict[str, Results], index: int, samples: dict[str, Any], pupils: np.ndarray) -> None:
    for name, sample in samples.items():
        results[name].truth[index] = pupils
        if sample.face:
            eyes = (sample.right, sample.left)
            results[name].found[index] = [(eye.x, eye.y) for eye in eyes]
            results[name].confidence[index] = [getattr(eye, "confidence", np.nan) for eye in eyes]


def _directions(
    part: str, faces: Sequence[LabelledFace], seen: Mapping[LabelledFace, dict[str, Any]], names: Iterable[str]
) -> Directions:
    def angles(face: LabelledFace, name: str) -> tuple[float, float]:
        found = getattr(seen[face][name], part, None) if face in seen else None
        return (found.yaw, found.pitch) if found else (np.nan, np.nan)

    labelled = [face for face in faces if getattr(face, part) is not None]
    truth = np.array([getattr(face, part) for face in labelled])
    return Directions(labelled, truth, {name: np.array([angles(face, name) for face in labelled]) for name in names})
