"""One self-contained HTML page: error curves, tables, and the worst cases with label and result drawn on them."""

import base64
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.pictures import read_grey
from pupiledge_export.evaluation.curves import error_curves
from pupiledge_export.evaluation.scoring import Evaluation, Results
from pupiledge_export.evaluation.tables import Table, tables, title

WORST_SHOWN, MISSED_SHOWN = 12, 6
CROP_PIXELS = 480  # the widest that an embedded crop may be


def report(evaluations: Sequence[Evaluation]) -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>pupiledge evaluation</title>
<style>{files(__package__).joinpath("report.css").read_text()}</style>
<h1>pupiledge evaluation</h1>
<p>The error is the worse eye's distance from its label, divided by the distance between the labelled pupils.
A missed face fails at every limit. This page holds crops of faces: share it only if their data set allows that.</p>
{"".join(part for evaluation in evaluations for part in _section(evaluation))}
</html>
"""


def _section(evaluation: Evaluation) -> Iterator[str]:
    yield f"<h2>{escape(title(evaluation))}</h2>\n"
    pupil_results = evaluation.results if evaluation.faces else {}
    if pupil_results:
        yield error_curves("Cumulative error", {name: results.errors() for name, results in pupil_results.items()})
    yield from map(_table, tables(evaluation))
    for name, results in pupil_results.items():
        errors = results.errors()
        worst_first = np.argsort(-errors, kind="stable")
        missed = int(np.isinf(errors).sum())
        yield f"<h3>Worst cases: {escape(name)}</h3>\n"
        yield '<p><span class="key label">○ label</span> <span class="key result">+ result</span>'
        yield f" Missed faces: {missed}{f', of which {MISSED_SHOWN} are shown' if missed > MISSED_SHOWN else ''}.</p>"
        yield '<div class="cases">\n'
        for index in [*worst_first[missed:][:WORST_SHOWN], *worst_first[:missed][:MISSED_SHOWN]]:
            yield _case(evaluation.faces[index].path, results, index, errors[index])
        yield "</div>\n"


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        kinds = ["text" if column < table.text_columns else "number" for column in range(len(cells))]
        return "<tr>" + "".join(f'<{tag} class="{k}">{escape(c)}</{tag}>' for k, c in zip(kinds, cells, strict=True))

    rows = "\n".join([row(table.header, "th"), *(row(cells, "td") for cells in table.rows)])
    return f'<div class="table"><table><caption>{escape(table.caption)}</caption>\n{rows}</table></div>\n'


def _case(path: Path, results: Results, index: int, error: float) -> str:
    try:
        drawing = _drawing(read_grey(path), results.truth[index], results.found[index])
        verdict = f"error {error:.3f}" if np.isfinite(error) else "no face found"
        if np.isfinite(confidence := results.confidence[index, results.eye_errors()[index].argmax()]):
            verdict += f", confidence {confidence:.2f}"
    except PupiledgeError:
        drawing, verdict = "", "the picture cannot be read"
    name = f'<span title="{escape(str(path))}">{escape(path.name)}</span>'
    return f"<figure>{drawing}<figcaption>{name}<br>{verdict}</figcaption></figure>\n"


def _drawing(grey: np.ndarray, truth: np.ndarray, found: np.ndarray) -> str:
    """The eyes, and the result however far off it is. The SVG's units are the picture's pixels."""
    found = found[np.isfinite(found).all(axis=1)]
    points = np.vstack([truth, found])
    margin = np.linalg.norm(truth[1] - truth[0]) * (0.9 if len(found) else 3)
    width = float(np.max((np.ptp(points, axis=0) + margin) * (1, 2)))
    view = np.array([width, width / 2])
    corner = (points.min(axis=0) + points.max(axis=0) - view) / 2

    size = np.array(grey.shape[::-1])
    left, top = np.clip(corner, 0, size - 1).astype(int)
    right, bottom = np.clip(corner + view + 2, 1, size).astype(int)
    crop = grey[top:bottom, left:right]
    if (shrink := CROP_PIXELS / crop.shape[1]) < 1:
        crop = cv2.resize(crop, (CROP_PIXELS, max(round(crop.shape[0] * shrink), 1)), interpolation=cv2.INTER_AREA)
    jpeg = base64.b64encode(cv2.imencode(".jpg", crop)[1].tobytes()).decode()

    mark = width / 60
    return (
        f'<svg viewBox="{corner[0]:.2f} {corner[1]:.2f} {view[0]:.2f} {view[1]:.2f}">'
        f'<image x="{left - 0.5}" y="{top - 0.5}" width="{right - left}" height="{bottom - top}"'
        f' preserveAspectRatio="none" href="data:image/jpeg;base64,{jpeg}"/>'
        + "".join(f'<circle class="label" cx="{x:.2f}" cy="{y:.2f}" r="{mark:.2f}"/>' for x, y in truth)
        + "".join(
            f'<path class="result" d="M{x - mark:.2f} {y:.2f}H{x + mark:.2f}M{x:.2f} {y - mark:.2f}V{y + mark:.2f}"/>'
            for x, y in found
        )
        + "</svg>"
    )
