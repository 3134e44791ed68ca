"""Noticing a camera that goes on sending one picture. A working sensor's noise makes every frame differ."""

import math
import zlib
from collections.abc import Callable

import numpy as np

FROZEN_S = 3.0
LOOK_S = 0.25  # between looks at a camera that seems well
ROW_STEP = 16
BLANK_RANGE = 16  # grey levels. Behind a lens cap or in a glare the noise is clipped away, and that is no fault


def _checksum(grey: np.ndarray) -> int:
    return zlib.crc32(grey.tobytes())


def _is_blank(grey: np.ndarray | None) -> bool:
    return grey is None or np.ptp(grey[::ROW_STEP]) < BLANK_RANGE


class FreezeWatch:
    """Outlives a reopening of the camera, so that the frozen picture is not taken for a new one."""

    def __init__(self) -> None:
        self._frozen = False
        self._looked = self._changed = -math.inf
        self._rows = b""
        self._whole: int | None = None

    def is_frozen(self, grey: np.ndarray, now: float, decode: Callable[[], np.ndarray | None] | None = None) -> bool:
        """With `decode`, `grey` is the frame as it came. It is decoded only if it seems to repeat."""
        if self._frozen or now - self._looked >= LOOK_S:
            self._looked = now
            if not self._repeats(grey, decode):
                self._changed = now
            self._frozen = now - self._changed >= FROZEN_S
        return self._frozen

    def _repeats(self, grey: np.ndarray, decode: Callable[[], np.ndarray | None] | None) -> bool:
        """A few rows nearly always show a change; only if they do not is the whole picture read."""
        rows = grey[::ROW_STEP]
        earlier_rows, self._rows = self._rows, rows.tobytes()
        earlier_whole, self._whole = self._whole, None
        if self._rows != earlier_rows or _is_blank(decode() if decode else grey):
            return False
        self._whole = _checksum(grey)
        return self._whole == earlier_whole
