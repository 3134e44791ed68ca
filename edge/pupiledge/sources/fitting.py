"""Giving every frame of a stream square pixels and one size. A face keeps its shape, and so its angles."""

from collections.abc import Callable

import numpy as np

from pupiledge.sources.base import Size
from pupiledge.system.columns import can_stretch, stretched
from pupiledge.system.limits import MAX_SIDE

Scale = Callable[[np.ndarray, int, int], np.ndarray]  # takes a picture, a width and a height
Warn = Callable[[str], None]

SQUARE_WITHIN = 0.01  # ordinary files state such ratios as 1280:1281, which are not worth scaling for
MOST_STRETCH = 4  # no format goes so far, so a greater ratio is a mistake in the file


def _within(size: Size, bounds: Size) -> Size:
    scale = min(bounds[0] / size[0], bounds[1] / size[1])
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


class Fitter:
    """The first picture is scaled to fit within `bounds`, if given. `warn` hears of each later one of another size."""

    def __init__(self, bounds: Size | None, scale: Scale, warn: Warn | None = None) -> None:
        self._bounds, self._scale, self._warn = bounds, scale, warn
        self._first: Size | None = None

    def _scaled(self, grey: np.ndarray, width: int, height: int) -> np.ndarray:
        if height == len(grey) and can_stretch(height, grey.shape[1], width):
            return stretched(grey, width)
        return self._scale(grey, width, height)

    def __call__(self, grey: np.ndarray, aspect: float = 1.0) -> np.ndarray:
        """`aspect` is a pixel's width over its height. As in a player, it changes the width of the picture."""
        height, width = grey.shape
        is_stretched = abs(aspect - 1) > SQUARE_WITHIN and 1 / MOST_STRETCH <= aspect <= MOST_STRETCH
        shown = max(round(width * aspect), 1) if is_stretched else width, height
        if self._first is None:
            self._first, self._size = shown, _within(shown, self._bounds or (min(shown[0], MAX_SIDE), height))
        if shown == self._first:
            return grey if (width, height) == self._size else self._scaled(grey, *self._size)
        if self._warn and not self._bounds:
            now, first = ("{}x{}".format(*size) for size in (shown, self._first))
            self._warn(f"frames of {now} are scaled to fit the first size, {first}; restart to use theirs")
        width, height = _within(shown, self._size)
        spare = self._size[1] - height, self._size[0] - width  # on both sides, as angles count from the middle
        return np.pad(self._scaled(grey, width, height), [(count // 2, count - count // 2) for count in spare])
