"""Cumulative error curves as SVG. The plot holds no picture, so it can be published."""

from collections.abc import Mapping
from html import escape

import numpy as np

LEFT, TOP, WIDTH, HEIGHT = 60, 40, 560, 300
LARGEST_ERROR = 0.125
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def error_curves(title: str, errors: Mapping[str, np.ndarray]) -> str:
    """One curve for each name. `errors` holds e_max for each picture, infinite for a missed face."""
    bottom, middle = TOP + HEIGHT, LEFT + WIDTH // 2
    width, height = LEFT + WIDTH + 30, bottom + 56 + 20 * len(errors)
    parts = [
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<text x="{LEFT}" y="24" font-size="15" font-weight="bold">{escape(title)}</text>',
        f'<text x="{middle}" y="{bottom + 38}" text-anchor="middle">error of the worse eye, in eye distances</text>',
        f'<text transform="translate(18 {TOP + HEIGHT // 2}) rotate(-90)" text-anchor="middle">pictures (%)</text>',
    ]
    for step in range(6):
        x, y = LEFT + WIDTH * step // 5, bottom - HEIGHT * step // 5
        parts += [
            f'<path d="M{x} {TOP}v{HEIGHT}M{LEFT} {y}h{WIDTH}" stroke="#ddd"/>',
            f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{LARGEST_ERROR * step / 5:.3g}</text>',
            f'<text x="{LEFT - 8}" y="{y + 4}" text-anchor="end">{20 * step}</text>',
        ]
    along = np.linspace(0, 1, 251)
    for index, (name, values) in enumerate(errors.items()):
        shares = np.searchsorted(np.sort(values), along * LARGEST_ERROR, side="right") / len(values)
        points = " ".join(
            f"{LEFT + WIDTH * x:.1f},{bottom - HEIGHT * y:.1f}" for x, y in zip(along, shares, strict=True)
        )
        dashes, colour = divmod(index, len(COLOURS))
        pen = f'fill="none" stroke="{COLOURS[colour]}" stroke-width="2" stroke-dasharray="6 {3 * dashes}"'
        y = bottom + 58 + 20 * index
        parts += [
            f'<polyline points="{points}" {pen}/>',
            f'<path d="M{LEFT} {y}h28" {pen}/><text x="{LEFT + 36}" y="{y + 4}">{escape(name)}</text>',
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="sans-serif" font-size="13" fill="#222" role="img" aria-label="{escape(title)}">\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )
