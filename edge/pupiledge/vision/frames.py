"""What the tracker accepts as a picture."""

import numpy as np

from pupiledge.errors import FrameError
from pupiledge.system.limits import MAX_SIDE

_GREY = np.dtype(np.uint8)


def checked_frame(grey: np.ndarray) -> np.ndarray:
    """`grey` itself, or a copy if its rows are not contiguous."""
    if not isinstance(grey, np.ndarray):
        raise FrameError(f"a frame must be a NumPy array, not {type(grey).__name__}")
    if grey.ndim != 2:
        raise FrameError(f"a frame must be a 2-D grey picture, not of shape {grey.shape}; convert colour to grey first")
    if grey.dtype != _GREY:
        raise FrameError(f"a frame must be uint8 (0 to 255), not {grey.dtype}")
    height, width = grey.shape
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        raise FrameError(f"a frame must be 1 to {MAX_SIDE} pixels on each side, not {width}x{height}")
    return grey if grey.strides[1] == 1 else np.ascontiguousarray(grey)
