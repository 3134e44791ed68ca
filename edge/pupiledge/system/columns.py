"""Giving a grey picture another width, five times as fast as the general scalers do.

Each new pixel is a blend of the two nearest in its row. Eight of them are a group, and come from 16 adjacent pixels.
"""

from functools import lru_cache
from importlib import import_module

import numpy as np

from pupiledge.system.limits import MAX_SIDE

# The twin of Blend in kernels.h. `picks` count from `start`, and each pair of `weights_q6` adds up to 64.
GROUP = np.dtype([("picks", np.uint8, (8, 2)), ("weights_q6", np.uint8, (8, 2)), ("start", np.int32)])
REACH = 16


def can_stretch(height: int, width: int, new_width: int) -> bool:
    """At less than half the width, blends of two would leave pixels out."""
    return REACH <= width <= 2 * new_width and max(height, width, new_width) <= MAX_SIDE


@lru_cache(2)
def groups_for(width: int, new_width: int) -> bytes:
    """An even number of them, so the last pixels may be spare."""
    columns = np.minimum(np.arange(-(-new_width // 16) * 16), new_width - 1).reshape(-1, 8)
    places_q6 = np.clip(np.rint(64 * ((columns + 0.5) * width / new_width - 0.5)), 0, 64 * (width - 1)).astype(int)
    left = np.minimum(places_q6 >> 6, width - 2)
    groups, right_q6 = np.zeros(len(columns), GROUP), places_q6 - 64 * left
    groups["start"] = start = np.minimum(left[:, 0], width - REACH)
    groups["picks"] = (left - start[:, None])[..., None] + (0, 1)
    groups["weights_q6"] = np.stack([64 - right_q6, right_q6], axis=-1)
    return groups.tobytes()


def blend_columns(grey: np.ndarray, groups: bytes, /) -> bytes | bytearray:
    """The definition of the kernel. Its sums are at most 64 * 255 + 32."""
    table = np.frombuffer(groups, GROUP)
    taps = grey[:, table["start"][:, None, None] + table["picks"]] * table["weights_q6"].astype(np.uint16)
    return ((taps[..., 0] + taps[..., 1] + 32) >> 6).astype(np.uint8).tobytes()


try:
    _blend = import_module("pupiledge._native").blend_columns
except ImportError:
    _blend = blend_columns


def stretched(grey: np.ndarray, new_width: int) -> np.ndarray:
    """Requires `can_stretch`."""
    rows = grey if grey.strides[1] == 1 else np.ascontiguousarray(grey)
    pixels = _blend(rows, groups_for(grey.shape[1], new_width))
    return np.frombuffer(pixels, np.uint8).reshape(len(grey), -1)[:, :new_width]
