"""Cumulative error curves as SVG. The plot holds no picture, so it can be published."""

import io
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from pupiledge.viewers.documents.charts import COLOURS
from pupiledge.viewers.documents.names import printable
from pupiledge_export.evaluation.figures import CURVE_LIMITS, CURVE_X, CURVE_Y, cumulative

_STYLE: dict[str, Any] = {
    "axes.grid": True,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "grid.color": "#ddd",
    "svg.fonttype": "none",  # text is written as text, not as outlines
    "svg.hashsalt": "pupiledge",  # or the ids are random
    "text.parse_math": False,  # a name may hold dollar signs
}


def error_curves(title: str, errors: Mapping[str, np.ndarray]) -> str:
    """An <svg> element with one curve for each name. `errors` has e_max for each picture, infinite for a miss."""
    svg = io.StringIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw the text, not matplotlib's
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"]) | {"Title": printable(title)}
        plot(title, errors).savefig(svg, format="svg", bbox_inches="tight", metadata=metadata)
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def plot(title: str, errors: Mapping[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(7, 3.8))
    axes = figure.subplots()
    axes.set(title=printable(title), xlim=CURVE_X[1:], ylim=CURVE_Y[1:])
    axes.set(xlabel=CURVE_X.label, ylabel=CURVE_Y.label)
    for values in errors.values():
        axes.plot(CURVE_LIMITS, cumulative(values), linewidth=2, clip_on=False)
    axes.legend(axes.lines, map(printable, errors), loc="upper left", bbox_to_anchor=(0, -0.16), frameon=False)
    return figure
