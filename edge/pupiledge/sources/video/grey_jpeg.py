"""Motion JPEG with its colour left undecoded, which FFmpeg cannot do. It takes about half the time."""

from typing import Any, NamedTuple

import numpy as np


class GreyFrame(NamedTuple):
    """Stands in for one of PyAV's frames."""

    grey: np.ndarray
    width: int
    height: int
    pts: int | None
    dts: int | None
    is_corrupt: bool = False
    interlaced_frame: bool = False


class GreyJpeg:
    """Decodes packets like the one that gave `first`, each into the same buffer. OpenCV and Pillow overlook damage."""

    def __init__(self, first: Any) -> None:
        from simplejpeg import decode_jpeg  # type: ignore[import-untyped,import-not-found,unused-ignore]

        self._decode_jpeg, self._buffer = decode_jpeg, np.empty((first.height, first.width, 1), np.uint8)

    def decode(self, packet: Any) -> GreyFrame | None:
        """None leaves the packet to FFmpeg: it is damaged, interlaced or of another size."""
        try:
            grey = self._decode_jpeg(bytes(packet), "GRAY", buffer=self._buffer, strict=True)
        except ValueError:
            return None
        if grey.shape != self._buffer.shape:
            return None
        return GreyFrame(grey[..., 0], grey.shape[1], grey.shape[0], packet.pts, packet.dts)
