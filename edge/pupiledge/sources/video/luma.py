"""A decoded frame as upright, square, grey pixels of one instant, made without computing its colours."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from pupiledge.sources.base import Size
from pupiledge.sources.fitting import Fitter, Warn
from pupiledge.sources.video.containers import UPRIGHT, Matrix, major_version

_LUMA_FIRST = {"nv12", "nv21", "gray", *(f"yuv{j}{ratio}p" for j in ("", "j", "a") for ratio in (411, 420, 422, 444))}
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
_EARLIER_ROW = {2: 0, 3: 1, 4: 0, 5: 1}  # by AVFieldOrder, of an interlaced stream: where its earlier field starts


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
    return _starts_with_luma(frame) and not is_full_range(frame)


def _one_field(grey: np.ndarray, first_row: int) -> np.ndarray:
    """The rows between those of one field show another instant, so each becomes the mean of its neighbours."""
    above, below, whole = grey[first_row:-2:2], grey[first_row + 2 :: 2], grey.copy()
    whole[first_row + 1 : -1 : 2] = (above & below) + ((above ^ below) >> 1)  # the mean, within eight bits
    return whole


class _Scaler:
    """It keeps one frame to scale from, since making one from an array takes three times as long as the scaling."""

    def __init__(self, av: Any) -> None:
        self._frame_of_size = lru_cache(1)(lambda height, width: av.VideoFrame(width, height, "gray"))
        options = {"threads": 1} if major_version(av) >= 18 else {}  # more would only add CPU time
        self._reformat = partial(av.video.reformatter.VideoReformatter().reformat, interpolation="AREA", **options)

    def __call__(self, grey: np.ndarray, width: int, height: int) -> np.ndarray:
        frame = self._frame_of_size(*grey.shape)
        _first_plane(frame)[:] = grey
        return _first_plane(self._reformat(frame, width, height))


class GreyMaker:
    """Every picture gets the size of the first, which is scaled to fit `size` once turned. Turning gives views."""

    def __init__(self, av: Any, size: Size | None, matrix: Matrix = UPRIGHT, warn: Warn | None = None) -> None:
        a, b, c, d = matrix
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._flips = slice(None, None, -1 if down < 0 else 1), slice(None, None, -1 if across < 0 else 1)
        self._converter = av.video.reformatter.VideoReformatter()
        self._fit = Fitter(size[::-1] if size and self._transposed else size, _Scaler(av), warn)

    def follow(self, codec: Any, aspect: float = 0) -> None:
        """Call before a stream's frames, and after any are left out. `aspect` overrules the codec's."""
        self._codec, self._overruling = codec, aspect
        self._aspect = aspect or float(codec.sample_aspect_ratio or 1)
        self._earlier_row = _EARLIER_ROW.get(getattr(codec, "field_order", 0))  # not in older PyAV

    def __call__(self, frame: Any) -> np.ndarray:
        if hasattr(frame, "grey"):
            grey = frame.grey
        else:
            if frame.key_frame:  # a broadcast changes its shape from one programme to the next
                self.follow(self._codec, self._overruling)
            grey = _first_plane(frame if _starts_with_luma(frame) else self._converter.reformat(frame, format="gray"))
        if frame.interlaced_frame or self._earlier_row is not None:
            grey = _one_field(grey, self._earlier_row or 0)
        grey = self._fit(grey, self._aspect)
        return (grey.T if self._transposed else grey)[self._flips]
