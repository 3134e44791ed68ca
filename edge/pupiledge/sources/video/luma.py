"""A decoded frame as upright grey pixels from 0 to 255, made without computing its colours."""

from typing import Any

import numpy as np

from pupiledge.sources.base import Size
from pupiledge.sources.fitting import Fitter
from pupiledge.sources.video.containers import Matrix

_LUMA_FIRST = {"nv12", "nv21", "gray", *(f"yuv{j}{ratio}p" for j in ("", "j", "a") for ratio in (411, 420, 422, 444))}
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
_BAND_BYTES = 240_000  # so that a band stays in the cache from one pass to the next
_BLACK, _WHITE, _SIX = (np.array(value, np.uint8) for value in (16, 235, 6))


def _first_plane(frame: Any) -> np.ndarray:
    plane = frame.planes[0]
    return np.ndarray((frame.height, frame.width), np.uint8, plane, strides=(plane.line_size, 1))


def is_full_range(frame: Any) -> bool:
    stated = getattr(frame, "color_range", 0)  # from PyAV 12
    return frame.format.name.startswith(("yuvj", "gray")) or stated == _FULL_RANGE


class _Stretcher:
    """16 to 235 becomes 0 to 255, within one level. A look-up table or fresh arrays would take far longer."""

    def __init__(self, height: int, width: int) -> None:
        self.shape, self._grey = (height, width), np.empty((height, width), np.uint8)
        step = _BAND_BYTES // (width or 1) + 1
        sixth, bands = np.empty((step, width), np.uint8), [slice(top, top + step) for top in range(0, height, step)]
        self._bands = [(rows, self._grey[rows], sixth[: height - rows.start]) for rows in bands]

    def __call__(self, luma: np.ndarray) -> np.ndarray:
        for rows, band, sixth in self._bands:
            luma[rows].clip(_BLACK, _WHITE, band)
            band -= _BLACK
            band += np.floor_divide(band, _SIX, sixth)  # 219 + 219 // 6 is 255
        return self._grey


class GreyMaker:
    """Turning and flipping give views. Every picture gets `size`, or else the size of the first."""

    def __init__(self, av: Any, matrix: Matrix, size: Size | None) -> None:
        self._av, self._fit = av, Fitter(size, self._scaled)
        self._converter, self._scaler = (av.video.reformatter.VideoReformatter() for _ in range(2))
        self._stretch = _Stretcher(0, 0)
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
        luma = _first_plane(frame)
        if is_full_range(frame):
            return luma
        if self._stretch.shape != luma.shape:
            self._stretch = _Stretcher(*luma.shape)
        return self._stretch(luma)

    def _scaled(self, grey: np.ndarray, width: int, height: int) -> np.ndarray:
        """It is turned back first, since a turned picture is slow to copy."""
        stored = grey[self._flips]
        if self._transposed:
            stored, width, height = stored.T, height, width
        frame = self._av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), format="gray")
        return self._turned(_first_plane(self._scaler.reformat(frame, width, height, interpolation="AREA")))
