"""A decoded frame as upright grey pixels, made without computing its colours."""

from typing import Any

import numpy as np

from pupiledge.sources.base import Size
from pupiledge.sources.fitting import Fitter, Warn
from pupiledge.sources.video.containers import Matrix

_LUMA_FIRST = {"nv12", "nv21", "gray", *(f"yuv{j}{ratio}p" for j in ("", "j", "a") for ratio in (411, 420, 422, 444))}
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG


def _first_plane(frame: Any) -> np.ndarray:
    plane = frame.planes[0]
    return np.ndarray((frame.height, frame.width), np.uint8, plane, strides=(plane.line_size, 1))


def is_full_range(frame: Any) -> bool:
    stated = getattr(frame, "color_range", 0)  # from PyAV 12
    return frame.format.name.startswith(("yuvj", "gray")) or stated == _FULL_RANGE


def _starts_with_luma(frame: Any) -> bool:
    return frame.format.name in _LUMA_FIRST and frame.planes[0].line_size >= 0


def has_studio_levels(frame: Any) -> bool:
    """Whether its grey pixels will run from 16 to 235."""
    return not hasattr(frame, "grey") and _starts_with_luma(frame) and not is_full_range(frame)


class GreyMaker:
    """Turning and flipping give views. Every picture gets `size`, or else the size of the first."""

    def __init__(self, av: Any, matrix: Matrix, size: Size | None, warn: Warn | None = None) -> None:
        self._av, self._fit = av, Fitter(size, self._scaled, warn)
        self._converter, self._scaler = (av.video.reformatter.VideoReformatter() for _ in range(2))
        a, b, c, d = matrix
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._flips = slice(None, None, -1 if down < 0 else 1), slice(None, None, -1 if across < 0 else 1)

    def __call__(self, frame: Any) -> np.ndarray:
        return self._fit(self._turned(self._grey(frame)))

    def _turned(self, grey: np.ndarray) -> np.ndarray:
        return (grey.T if self._transposed else grey)[self._flips]

    def _grey(self, frame: Any) -> np.ndarray:
        if hasattr(frame, "grey"):
            return frame.grey
        return _first_plane(frame if _starts_with_luma(frame) else self._converter.reformat(frame, format="gray"))

    def _scaled(self, grey: np.ndarray, width: int, height: int) -> np.ndarray:
        """It is turned back first, since a turned picture is slow to copy."""
        stored = grey[self._flips]
        if self._transposed:
            stored, width, height = stored.T, height, width
        frame = self._av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), format="gray")
        return self._turned(_first_plane(self._scaler.reformat(frame, width, height, interpolation="AREA")))
