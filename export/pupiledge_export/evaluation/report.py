"""One self-contained HTML page: error curves, tables, and the worst cases with label and result drawn on them."""

import base64
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.pictures import read_grey
from pupiledge.viewers.documents.charts import Chart
from pupiledge.viewers.documents.names import short_names
from pupiledge.viewers.documents.page import page, table, text
from pupiledge_export.evaluation.figures import CURVE_LIMITS, CURVE_X, CURVE_Y, cumulative, summarise
from pupiledge_export.evaluation.headlines import explanations, headlines
from pupiledge_export.evaluation.scoring import Evaluation, Results
from pupiledge_export.evaluation.tables import tables, title

WORST_SHOWN, MISSED_SHOWN = 12, 6
CROP_PIXELS = 480  # the widest that an embedded crop may be


def report(evaluations: Sequence[Evaluation], arguments: Sequence[str] = (), method: Sequence[str] = ()) -> str:
    """`arguments` are the command's, with no absolute path. `method` says what only the command knows."""
    body = [
        "<p>This page holds crops of faces: share it only if their data set allows that.</p>\n",
        *(part for evaluation in evaluations for part in _section(_with_short_names(evaluation))),
    ]
    style = files(__package__).joinpath("report.css").read_text()
    return page("pupiledge evaluation", body, [*_method(evaluations), *method], arguments, style)


def _method(evaluations: Sequence[Evaluation]) -> Iterator[str]:
    yield "Each picture is searched on its own, with no hint of where the face is. Every model sees the same pixels."
    if any(evaluation.faces for evaluation in evaluations):
        yield (
            "The error e is the worse eye's distance from its label, divided by the distance between the labelled "
            "pupils. An error of 0.05 is roughly within the pupil, 0.1 within the iris and 0.25 within the eye. "
            "Shares are of all pictures, so a missed face fails at every limit. An eye counts even if it is not valid."
        )
    if any(evaluation.dataset == "bioid" for evaluation in evaluations):
        yield "BioID's labels are moved by -0.5 px in x and y, except in the row that says they are as published."
    if any(evaluation.directions for evaluation in evaluations):
        yield (
            "yaw_error and pitch_error are each angle's mean error. mean_error and median_error are of the angle "
            "between the true direction and the one found. A missed face counts as facing the camera in the means, "
            "and as 180 degrees off in the median."
        )
    if any(evaluation.under for evaluation in evaluations):
        yield "For each condition, every picture is scored again after it is turned, resized, or dimmed with noise."
    if unreadable := sum(evaluation.unreadable for evaluation in evaluations):
        yield f"Pictures that could not be read, and count as missed faces: {unreadable}."


def _with_short_names(evaluation: Evaluation) -> Evaluation:
    """A model is named by its path."""
    short = short_names(name for name in evaluation.results if "/" in name)
    names = {name: short[Path(name)] if "/" in name else name for name in evaluation.results}
    if len(set(names.values())) < len(names):  # as with "rig" and "/models/rig"
        names = {name: f"{number}: {names[name]}" for number, name in enumerate(names, 1)}
    return evaluation.renamed(names)


def _section(evaluation: Evaluation) -> Iterator[str]:
    yield f"<h2>{text(title(evaluation))}</h2>\n"
    summary = summarise(evaluation)
    yield '<dl class="tiles">'
    for model, value, meaning, detail in (map(text, headline) for headline in headlines(summary)):
        yield f'<div><dt>{model}</dt><dd class="value">{value}</dd><dd>{meaning}.</dd>'
        yield f'<dd class="aside">{detail}</dd></div>'
    yield "</dl>\n"
    pupil_results = evaluation.results if evaluation.faces else {}
    if pupil_results:
        chart = Chart("Cumulative error", CURVE_X, CURVE_Y)
        for index, (name, results) in enumerate(pupil_results.items()):
            chart.line(CURVE_LIMITS, cumulative(results.errors()), index, name)
        yield chart.html()
    yield from map(table, tables(evaluation))
    yield from (f"<p>{text(words)}</p>\n" for words in explanations(summary))
    names = short_names(face.path.absolute() for face in evaluation.faces)
    for name, results in pupil_results.items():
        errors = results.errors()
        worst_first = np.argsort(-errors, kind="stable")
        missed = int(np.isinf(errors).sum())
        yield f"<h3>Worst cases: {text(name)}</h3>\n"
        yield '<p><span class="key label">○ label</span> <span class="key result">+ result</span>'
        yield f" Missed faces: {missed}{f', of which {MISSED_SHOWN} are shown' if missed > MISSED_SHOWN else ''}.</p>"
        yield '<div class="cases">\n'
        for index in [*worst_first[missed:][:WORST_SHOWN], *worst_first[:missed][:MISSED_SHOWN]]:
            path = evaluation.faces[index].path
            yield _case(path, names[path.absolute()], results, index, errors[index])
        yield "</div>\n"


def _case(path: Path, name: str, results: Results, index: int, error: float) -> str:
    try:
        drawing = _drawing(read_grey(path), results.truth[index], results.found[index])
        verdict = f"error {error:.3f}" if np.isfinite(error) else "no face found"
        if np.isfinite(confidence := results.confidence[index, results.eye_errors()[index].argmax()]):
            verdict += f", confidence {confidence:.2f}"
    except PupiledgeError:
        drawing, verdict = "", "the picture cannot be read"
    return f"<figure>{drawing}<figcaption>{text(name)}<br>{verdict}</figcaption></figure>\n"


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
