"""A decoded frame as upright grey pixels from 0 to 255, made without computing its colours."""

from typing import Any

import numpy as np

from pupiledge.sources.base import Size
from pupiledge.sources.fitting import Fitter
from pupiledge.sources.video.containers import Matrix

_LUMA_FIRST = {"nv12", "nv21", "gray", *(f"yuv{j}{ratio}p" for j in ("", "j", "a") for ratio in (411, 420, 422, 444))}
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG


def _first_plane(frame: Any) -> np.ndarray:
    plane = frame.planes[0]
    rows = np.frombuffer(plane, np.uint8, frame.height * plane.line_size).reshape(frame.height, -1)
    return rows[:, : frame.width]


def is_full_range(frame: Any) -> bool:
    stated = getattr(frame, "color_range", 0)  # from PyAV 12
    return frame.format.name.startswith(("yuvj", "gray")) or stated == _FULL_RANGE


class GreyMaker:
    """Turning and flipping give views. Every picture gets `size`, or else the size of the first."""

    def __init__(self, av: Any, matrix: Matrix, size: Size | None) -> None:
        self._av, self._fit = av, Fitter(size, self._scaled)
        self._converter, self._scaler = (av.video.reformatter.VideoReformatter() for _ in range(2))
        self._buffers = np.empty((2, 0, 0), np.uint8)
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
        if frame.format.name not in _LUMA_FIRST or frame.planes[0].line_size < 0:
            return _first_plane(self._converter.reformat(frame, format="gray"))
        return _first_plane(frame) if is_full_range(frame) else self._in_full_range(_first_plane(frame))

    def _in_full_range(self, luma: np.ndarray) -> np.ndarray:
        """16 to 235 becomes 0 to 255, within one level. A look-up table or fresh arrays would take far longer."""
        if self._buffers.shape[1:] != luma.shape:
            self._buffers = np.empty((2, *luma.shape), np.uint8)
        grey, sixth = self._buffers
        np.clip(luma, np.uint8(16), np.uint8(235), out=grey)
        grey -= np.uint8(16)
        grey += np.floor_divide(grey, np.uint8(6), out=sixth)  # 219 + 219 // 6 is 255
        return grey

    def _scaled(self, grey: np.ndarray, width: int, height: int) -> np.ndarray:
        """It is turned back first, since a turned picture is slow to copy."""
        stored = grey[self._flips]
        if self._transposed:
            stored, width, height = stored.T, height, width
        frame = self._av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), format="gray")
        return self._turned(_first_plane(self._scaler.reformat(frame, width, height, interpolation="AREA")))
