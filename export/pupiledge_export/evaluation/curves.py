"""Cumulative error curves as SVG. The plot holds no picture, so it can be published."""

import io
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

LARGEST_ERROR = 0.125
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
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
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"]) | {"Title": _printable(title)}
        plot(title, errors).savefig(svg, format="svg", bbox_inches="tight", metadata=metadata)
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def plot(title: str, errors: Mapping[str, np.ndarray]) -> Figure:
    figure, limits = Figure(figsize=(7, 3.8)), np.linspace(0, LARGEST_ERROR, 251)
    axes = figure.subplots()
    axes.set(title=_printable(title), xlim=(0, LARGEST_ERROR), ylim=(0, 100))
    axes.set(xlabel="error of the worse eye, in eye distances", ylabel="pictures (%)")
    for values in errors.values():
        axes.plot(limits, 100 * np.mean(values[:, None] <= limits, axis=0), linewidth=2, clip_on=False)
    axes.legend(axes.lines, map(_printable, errors), loc="upper left", bbox_to_anchor=(0, -0.16), frameon=False)
    return figure


def _printable(text: str) -> str:
    """A file name may hold control characters or undecodable bytes, which XML and fonts refuse."""
    return "".join(character if character.isprintable() else "?" for character in text)
