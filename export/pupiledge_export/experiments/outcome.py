"""An experiment's figures, and their table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pupiledge_export.datasets import LabelledFace
from pupiledge_export.datasets.bioid import ORIGIN_SHIFT
from pupiledge_export.evaluation.figures import Figures, accuracy
from pupiledge_export.evaluation.scoring import Results
from pupiledge_export.evaluation.tables import TITLES, Table, markdown_table

UNSHIFTED = "unshifted e<=0.05"
SHOWN = ("RMSE", "correlation", "e<=0.025", "e<=0.05", "e<=0.1", UNSHIFTED, "preset")

Scores = dict[str, Figures]  # by the set of pictures


class Outcome(NamedTuple):
    title: str
    rows: dict[str, list[Scores]]  # by variant, then one for each split


def scored(faces: Sequence[LabelledFace], found: np.ndarray) -> Figures:
    """`found` is (n, 2 eyes, xy) in pixels, and NaN for a missed face."""
    results = Results(np.array([face.pupils for face in faces]), found, np.empty(0))
    figures = accuracy(results.errors())
    if faces[0].dataset == "bioid":
        figures[UNSHIFTED] = accuracy(replace(results, truth=results.truth + ORIGIN_SHIFT).errors())["e<=0.05"]
    return figures


def markdown(outcome: Outcome) -> str:
    firsts = [splits[0] for splits in outcome.rows.values()]
    columns = dict.fromkeys(
        (name, figure) for scores in firsts for name in scores for figure in SHOWN if figure in scores[name]
    )
    rows = [
        [label, *(_cell([scores.get(name, {}).get(figure) for scores in splits], figure) for name, figure in columns)]
        for label, splits in outcome.rows.items()
    ]
    header = ["", *(f"{TITLES.get(name, name)} {figure}" for name, figure in columns)]
    count = max(map(len, outcome.rows.values()))
    spread = f"; mean ± standard deviation of {count} splits" if count > 1 else ""
    return markdown_table(Table(outcome.title + spread, header, rows, text_columns=1))


def _cell(values: list[float | None], figure: str) -> str:
    if None in values:
        return ""
    numbers, digits = np.array(values), 3 if figure in ("RMSE", "correlation") else 1
    return f"{numbers.mean():.{digits}f}" + (f" ± {numbers.std(ddof=1):.{digits}f}" if len(values) > 1 else "")
