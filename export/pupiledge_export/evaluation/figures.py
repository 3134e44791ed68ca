"""The numbers that sum up an evaluation, as plain data for JSON and for tables. Shares are percentages."""

from dataclasses import replace
from typing import Any

import numpy as np

from pupiledge_export.datasets.bioid import ORIGIN_SHIFT
from pupiledge_export.evaluation.scoring import Evaluation, Results

LIMITS = (0.025, 0.05, 0.1, 0.25)
BAD_EYE = 0.05

Figures = dict[str, Any]


def accuracy(errors: np.ndarray) -> Figures:
    """`errors` holds at least one e_max."""
    within = {f"e<={limit}": _share(errors <= limit) for limit in LIMITS}
    return {"pictures": len(errors), "found": _share(np.isfinite(errors)), **within}


def least_confident_tenth(results: Results) -> Figures | None:
    """How many bad eyes go if the least confident tenth is dropped. None if there are no confidences."""
    rated = np.isfinite(results.confidence)
    if not rated.any():
        return None
    bad = (results.eye_errors()[rated] > BAD_EYE)[np.argsort(results.confidence[rated], kind="stable")]
    return {"eyes": len(bad), "errors": int(bad.sum()), "in_least_confident_tenth": int(bad[: len(bad) // 10].sum())}


def summarise(evaluation: Evaluation) -> dict[str, Figures]:
    """Everything about one data set, keyed by the tracker's name."""
    faces = evaluation.faces
    tags = {tag: np.array([face.tags.get(tag, "unknown") for face in faces]) for tag in _tag_names(evaluation)}
    summary = {}
    for name, results in evaluation.results.items():
        errors = results.errors()
        figures: Figures = accuracy(errors) | {"model_labelled": sum(face.model_labelled for face in faces)}
        if faces[0].dataset == "bioid":
            figures["unshifted"] = accuracy(replace(results, truth=results.truth + ORIGIN_SHIFT).errors())
        figures["tags"] = {
            tag: {str(value): accuracy(errors[values == value]) for value in np.unique(values)}
            for tag, values in tags.items()
        }
        figures["conditions"] = {}
        for condition, by_name in evaluation.under.items():
            figures["conditions"].setdefault(condition.group, {})[condition.name] = accuracy(by_name[name].errors())
        figures["confidence"] = least_confident_tenth(results)
        summary[name] = figures
    return summary


def _tag_names(evaluation: Evaluation) -> list[str]:
    return sorted({tag for face in evaluation.faces for tag in face.tags})


def _share(flags: np.ndarray) -> float:
    return round(100 * float(flags.mean()), 2)
