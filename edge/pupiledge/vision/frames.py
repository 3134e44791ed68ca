"""What the tracker accepts as a picture."""

from typing import Any

import numpy as np
from numpy import ndarray

from pupiledge.errors import FrameError
from pupiledge.system.limits import MAX_SIDE

BYTE = np.dtype(np.uint8)
_DEEP_MODES = ("I", "F")  # and "I;16" and its kin; Pillow would clip them to white


def checked_frame(picture: Any) -> np.ndarray:
    """An array itself, whatever its strides; or a PIL image's grey pixels."""
    frame = picture if isinstance(picture, ndarray) else _of_pil_image(picture)
    shape = frame.shape
    if len(shape) != 2:
        if len(shape) != 3 or shape[2] not in (1, 3, 4):
            raise FrameError(f"a frame must be 2-D if grey, or have 3 or 4 channels last, not the shape {shape}")
        frame = frame[..., 0] if shape[2] == 1 else frame
    if frame.dtype != BYTE:
        raise FrameError(f"a frame must be uint8 (0 to 255), not {frame.dtype}")
    if not (0 < shape[0] <= MAX_SIDE and 0 < shape[1] <= MAX_SIDE):
        raise FrameError(f"a frame must be 1 to {MAX_SIDE} pixels on each side, not {shape[1]}x{shape[0]}")
    return frame


def _of_pil_image(image: Any) -> np.ndarray:
    if not (hasattr(image, "mode") and hasattr(image, "convert")):
        raise FrameError(f"a frame must be a NumPy array or a PIL image, not {type(image).__name__}")
    if image.mode.startswith(_DEEP_MODES):
        raise FrameError(f"a PIL image must have 8 bits a channel, not the mode {image.mode}")
    if max(image.size) > MAX_SIDE:
        raise FrameError(f"a frame must be 1 to {MAX_SIDE} pixels on each side, not {image.width}x{image.height}")
    try:
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    except (OSError, ValueError) as error:
        raise FrameError(f"the PIL image cannot be read: {error}") from error
