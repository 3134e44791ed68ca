"""Charts whose marks stretch with the page while their words, which are HTML, keep their size."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pupiledge.viewers.documents.page import text

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
HEAT = ("#fdeeb3", "#fdd276", "#fca94e", "#f47a35", "#dc4a2b", "#ab2230", "#660b32")
_DASHES = (("solid", "none"), ("dashed", "8 4"), ("dotted", "2 3"))
_SIDE = 1000  # of the drawing, in its own units


class Axis(NamedTuple):
    """`start` is at the left, or at the bottom, and may be the larger."""

    label: str
    start: float
    end: float

    def share(self, value: np.ndarray | float) -> np.ndarray:
        return (np.asarray(value) - self.start) / (self.end - self.start)

    def ticks(self) -> list[float]:
        low, high = sorted((self.start, self.end))
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(power * size for size in (1, 2, 2.5, 5, 10) if (high - low) / (power * size) < 5.001)
        return [step * count for count in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]


class Chart:
    def __init__(self, title: str, x: Axis, y: Axis) -> None:
        self._title, self._x, self._y = title, x, y
        self._marks: list[str] = []
        self._keys: list[str] = []

    def _places(self, x: Sequence[float] | np.ndarray, y: Sequence[float] | np.ndarray) -> np.ndarray:
        return _SIDE * np.column_stack([self._x.share(np.asarray(x)), 1 - self._y.share(np.asarray(y))])

    def line(self, x: np.ndarray, y: np.ndarray, index: int = 0, name: str = "") -> None:
        """It breaks where `y` is NaN."""
        colour, (border, dashes) = COLOURS[index % len(COLOURS)], _DASHES[index // len(COLOURS) % len(_DASHES)]
        steps, drawing = [], False
        for across, down in self._places(x, y).tolist():
            if not math.isnan(down):
                steps.append(f"L{across:.1f} {down:.1f}" if drawing else f"M{across:.1f} {down:.1f}h0")
            drawing = not math.isnan(down)
        self._marks.append(f'<path class="line" stroke="{colour}" stroke-dasharray="{dashes}" d="{"".join(steps)}"/>')
        if name:
            self._keys.append(f'<li><i style="border-top:3px {border} {colour}"></i>{text(name)}')

    def boxes(self, edges: Iterable[np.ndarray], colour: str = COLOURS[0], name: str = "") -> None:
        """`edges` are the boxes' two x and two y. A box with a NaN is left out."""
        left, right, low, high = np.broadcast_arrays(*edges)
        corners = np.hstack([self._places(left, low), self._places(right, high)])
        path = "".join(
            f"M{a:.1f} {b:.1f}H{c:.1f}V{d:.1f}H{a:.1f}z" for a, b, c, d in corners[np.isfinite(corners).all(1)]
        )
        self._marks.append(f'<path class="boxes" fill="{colour}" d="{path}"/>')
        if name:
            self._keys.append(f'<li><i style="height:1em;background:{colour}"></i>{text(name)}')

    def html(self, note: str = "", aspect: float | None = None) -> str:
        """`aspect` is the drawing's width over its height, where that has a meaning."""

        def labels(axis: Axis, side: str) -> str:
            return "".join(f'<span style="{side}:{axis.share(at):.2%}">{at:g}</span>' for at in axis.ticks())

        grid = "".join(f"M{_SIDE * self._x.share(at):.1f} 0V{_SIDE}" for at in self._x.ticks())
        grid += "".join(f"M0 {_SIDE * (1 - self._y.share(at)):.1f}H{_SIDE}" for at in self._y.ticks())
        shape = f' style="height:auto;aspect-ratio:{aspect:.3f}"' if aspect else ""
        return (
            f'<section class="chart{" map" if aspect else ""}"><h3>{text(self._title)}</h3>'
            f'<p class="aside">{text(self._y.label)}</p><div class="plot"{shape}>'
            f'<svg viewBox="0 0 {_SIDE} {_SIDE}" preserveAspectRatio="none" role="img"'
            f' aria-label="{text(self._title)}"><path class="grid" d="{grid}"/>{"".join(self._marks)}</svg>'
            f'<div class="y">{labels(self._y, "bottom")}</div><div class="x">{labels(self._x, "left")}</div></div>'
            f'<p class="aside across">{text(self._x.label)}</p><ul class="keys">{"".join(self._keys)}</ul>'
            + (f'<p class="aside">{text(note)}</p>' if note else "")
            + "</section>\n"
        )
