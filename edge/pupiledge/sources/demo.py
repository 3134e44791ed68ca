"""A camera that needs no hardware: a portrait that moves along a known path.

The portrait is of the astronaut Eileen Collins. It is NASA's and in the public domain, cut from the copy in
scikit-image (`skimage.data.astronaut`) and made grey.
"""

import math
import time
from pathlib import Path

import numpy as np

from pupiledge.records.sample import Point
from pupiledge.sources.base import CAMERA_FPS, CAMERA_SIZE, Frame, Size, SourceSpec
from pupiledge.system.clock import monotonic

# In pixels of the stored portrait:
PUPILS = ((159.2, 100.7), (202.3, 103.1))  # the subject's right and left; model-labelled (MediaPipe 0.10.21)
SWAY = 20  # how far the window moves each way; the portrait is that much larger than the window all round
PERIODS_S = (6.0, 4.0)  # across, and up and down


def _stretch_rows(grey: np.ndarray, count: int) -> np.ndarray:
    """Linear interpolation in integers, so that every machine makes the same frames."""
    last = len(grey) - 1
    position_q8 = np.clip((2 * np.arange(count, dtype=np.int64) + 1) * len(grey) * 128 // count - 128, 0, last << 8)
    above, weight_q8 = position_q8 >> 8, (position_q8 & 255).astype(np.uint16)[:, None]
    blend_q8 = grey[above] * (256 - weight_q8)  # the whole sum stays under 2**16
    blend_q8 += grey[np.minimum(above + 1, last)] * weight_q8
    blend_q8 += 128
    blend_q8 >>= 8
    return blend_q8.astype(np.uint8)


class DemoScene:
    """The demo's picture, and where its pupils are, at any time. It moves by whole pixels."""

    def __init__(self, size: Size = CAMERA_SIZE) -> None:
        with np.load(Path(__file__).with_name("portrait.npz")) as stored:
            portrait = stored["grey"]
        rows, columns = portrait.shape
        scale = max(size[0] / (columns - 2 * SWAY), size[1] / (rows - 2 * SWAY))
        width, height = math.ceil(columns * scale), math.ceil(rows * scale)
        self._canvas = _stretch_rows(np.ascontiguousarray(_stretch_rows(portrait.T, width).T), height)
        self._canvas.flags.writeable = False
        self._size = size
        self._sway = math.floor(SWAY * scale)
        self._centred = ((width - size[0]) // 2, self._sway)  # a wide frame loses the shoulders, not the head
        self._pupils = [((x + 0.5) * width / columns - 0.5, (y + 0.5) * height / rows - 0.5) for x, y in PUPILS]

    def _window(self, t: float) -> tuple[int, int]:
        across, down = (round(self._sway * math.sin(math.tau * t / period)) for period in PERIODS_S)
        return self._centred[0] - across, self._centred[1] - down

    def frame(self, t: float) -> np.ndarray:
        """A read-only view; nothing is copied."""
        left, top = self._window(t)
        return self._canvas[top : top + self._size[1], left : left + self._size[0]]

    def pupils(self, t: float) -> list[Point]:
        """The subject's right pupil, then the left, in `frame(t)`."""
        left, top = self._window(t)
        return [(x - left, y - top) for x, y in self._pupils]


class DemoSource:
    """Frame k has t = k / fps, counted from the first read. A slow reader misses frames, as with a camera."""

    live = True
    fov: float | None = None
    failed = False

    def __init__(self, size: Size = CAMERA_SIZE, fps: float = CAMERA_FPS) -> None:
        self.fps, self.dropped = fps, 0
        self._scene = DemoScene(size)
        self._started: float | None = None
        self._next = 0

    def wait_until_open(self, timeout: float) -> bool:
        return True

    def read(self, timeout: float) -> Frame | None:
        now = monotonic()
        if self._started is None:
            self._started = now
        wait = self._started + self._next / self.fps - now
        if wait > 0:
            time.sleep(min(wait, timeout))
            if wait > timeout:
                return None
        newest = max(self._next, int((monotonic() - self._started) * self.fps))
        self.dropped += newest - self._next
        self._next = newest + 1
        return Frame(self._scene.frame(newest / self.fps), newest / self.fps)

    def close(self) -> None:
        pass


def open_demo(spec: SourceSpec) -> DemoSource:
    return DemoSource(spec.size or CAMERA_SIZE, spec.fps or CAMERA_FPS)
