"""The numbers that sum up an evaluation, as plain data for JSON and for tables. Shares are percentages."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pupiledge.viewers.documents.charts import Axis
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.datasets.bioid import ORIGIN_SHIFT
from pupiledge_export.evaluation.scoring import Directions, Evaluation, Results

LIMITS = (0.025, 0.05, 0.1, 0.25)
BAD_EYE = 0.05
DIRECTION_ERRORS = ("yaw_error", "pitch_error", "mean_error", "median_error")
CURVE_X, CURVE_Y = Axis("error of the worse eye, in eye distances", 0, 0.125), Axis("pictures (%)", 0, 100)
CURVE_LIMITS = np.linspace(CURVE_X.start, CURVE_X.end, 251)

Figures = dict[str, Any]


def accuracy(errors: np.ndarray) -> Figures:
    """`errors` holds at least one e_max."""
    within = {f"e<={limit}": _share(errors <= limit) for limit in LIMITS}
    return {"pictures": len(errors), "found": _share(np.isfinite(errors)), **within}


def cumulative(errors: np.ndarray) -> np.ndarray:
    """The share of pictures within each of CURVE_LIMITS."""
    return 100 * np.mean(errors[:, None] <= CURVE_LIMITS, axis=0)


def least_confident_tenth(results: Results) -> Figures | None:
    """How many bad eyes go if the least confident tenth is dropped. None if there are no confidences."""
    rated = np.isfinite(results.confidence)
    if not rated.any():
        return None
    bad = (results.eye_errors()[rated] > BAD_EYE)[np.argsort(results.confidence[rated], kind="stable")]
    return {"eyes": len(bad), "errors": int(bad.sum()), "in_least_confident_tenth": int(bad[: len(bad) // 10].sum())}


def direction_accuracy(truth: np.ndarray, found: np.ndarray) -> Figures:
    """In degrees. A missed face counts as facing the camera in the means, and as the worst error in the median."""
    given, guessed = np.isfinite(found[:, 0]), np.nan_to_num(found)
    (yaw, pitch), (true_yaw, true_pitch) = np.radians(guessed).T, np.radians(truth).T
    cosine = np.sin(pitch) * np.sin(true_pitch) + np.cos(pitch) * np.cos(true_pitch) * np.cos(yaw - true_yaw)
    between = np.degrees(np.arccos(np.clip(cosine, -1, 1)))
    errors = [*abs(guessed - truth).mean(axis=0), between.mean(), np.median(np.where(given, between, 180))]
    rounded = {name: round(float(error), 2) for name, error in zip(DIRECTION_ERRORS, errors, strict=True)}
    return {"pictures": len(truth), "found": _share(given), **rounded}


def summarise(evaluation: Evaluation) -> dict[str, Figures]:
    """Everything about one data set, keyed by the tracker's name."""
    return {
        name: (_pupil_figures(evaluation, name) if evaluation.faces else {})
        | {
            part: _direction_figures(directions, name)
            for part, directions in evaluation.directions.items()
            if np.isfinite(directions.found[name]).any()
        }
        for name in evaluation.results
    }


def _pupil_figures(evaluation: Evaluation, name: str) -> Figures:
    faces, results = evaluation.faces, evaluation.results[name]
    errors = results.errors()
    figures: Figures = accuracy(errors) | {"model_labelled": sum(face.model_labelled for face in faces)}
    if evaluation.dataset == "bioid":
        figures["unshifted"] = accuracy(replace(results, truth=results.truth + ORIGIN_SHIFT).errors())
    figures["tags"] = _by_tag(faces, lambda members: accuracy(errors[members]))
    figures["conditions"] = {}
    for condition, by_name in evaluation.under.items():
        figures["conditions"].setdefault(condition.group, {})[condition.name] = accuracy(by_name[name].errors())
    figures["confidence"] = least_confident_tenth(results)
    return figures


def _direction_figures(directions: Directions, name: str) -> Figures:
    truth, found = directions.truth, directions.found[name]
    by_tag = _by_tag(directions.faces, lambda members: direction_accuracy(truth[members], found[members]))
    return direction_accuracy(truth, found) | {"tags": by_tag}


def _by_tag(faces: Sequence[LabelledFace], figures_of: Callable[[np.ndarray], Figures]) -> Figures:
    names = sorted({tag for face in faces for tag in face.tags})
    tags = {tag: np.array([face.tags.get(tag, "unknown") for face in faces]) for tag in names}
    return {tag: {str(v): figures_of(values == v) for v in np.unique(values)} for tag, values in tags.items()}


def _share(flags: np.ndarray) -> float:
    return round(100 * float(flags.mean()), 2)
