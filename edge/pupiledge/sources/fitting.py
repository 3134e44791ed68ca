"""Giving every frame of a stream one size, so that coordinates mean the same throughout."""

from collections.abc import Callable

import numpy as np

from pupiledge.sources.base import Size

Scale = Callable[[np.ndarray, int, int], np.ndarray]  # takes a picture, a width and a height
Warn = Callable[[str], None]


class Fitter:
    """Every picture gets `size`, or else the size of the first. `warn` hears of each that differs from the first."""

    def __init__(self, size: Size | None, scale: Scale, warn: Warn | None = None) -> None:
        self._size, self._stretches, self._scale, self._warn = size, size is not None, scale, warn

    def __call__(self, grey: np.ndarray) -> np.ndarray:
        height, width = grey.shape
        self._size = self._size or (width, height)
        if (width, height) == self._size:
            return grey
        if self._stretches:
            return self._scale(grey, *self._size)
        if self._warn:
            first = "{}x{}".format(*self._size)
            self._warn(f"frames of {width}x{height} are scaled to fit the first size, {first}; restart to use theirs")
        scale = min(self._size[0] / width, self._size[1] / height)  # a face must keep its shape
        width, height = max(round(width * scale), 1), max(round(height * scale), 1)
        return np.pad(self._scale(grey, width, height), ((0, self._size[1] - height), (0, self._size[0] - width)))
