"""Pictures and videos with the tracker's points drawn on them."""

import logging
import math
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.loop import View
from pupiledge.records.sample import Point, Sample
from pupiledge.system.files import replacing
from pupiledge.system.opencv import require_opencv
from pupiledge.system.pictures import write_picture

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
VIDEO_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".avi": "MJPG"}
VALID_BGR, INVALID_BGR, CORNER_BGR = (60, 255, 60), (60, 60, 255), (0, 210, 255)
_FRACTION_BITS = 4


def draw(grey: np.ndarray, sample: Sample) -> np.ndarray:
    """A BGR copy with a ring round each pupil (green if valid, else red) and a dot on each eye corner."""
    cv2 = require_opencv("--annotate")
    picture = cv2.cvtColor(np.ascontiguousarray(grey), cv2.COLOR_GRAY2BGR)
    if sample.left is None or sample.right is None:
        return picture
    unit = max(math.dist(sample.left[:2], sample.right[:2]) / 80, 0.6)

    def circle(centre: Point, radius: float, colour: tuple[int, int, int], thickness: int) -> None:
        x, y, r = (round(value * (1 << _FRACTION_BITS)) for value in (*centre, radius))
        cv2.circle(picture, (x, y), r, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)

    for corner in sample.corners:
        circle(corner, 1.3 * unit, CORNER_BGR, cv2.FILLED)
    for eye in (sample.left, sample.right):
        colour = VALID_BGR if eye.valid else INVALID_BGR
        circle((eye.x, eye.y), 8 * unit, colour, max(1, round(unit)))
        circle((eye.x, eye.y), 1.3 * unit, colour, cv2.FILLED)
    return picture


class Annotator:
    """Writes every frame to a video, or the last one to a picture. The file appears when this is closed."""

    def __init__(self, path: Path, fps: Callable[[], float]) -> None:
        if path.suffix.lower() not in (*VIDEO_CODECS, *PICTURE_SUFFIXES):
            raise UsageError(f"annotate: {path} must end in one of {', '.join((*VIDEO_CODECS, *PICTURE_SUFFIXES))}")
        self.failed = False
        self._cv2 = require_opencv("--annotate")
        self._path, self._fps = path, fps
        self._codec = VIDEO_CODECS.get(path.suffix.lower())
        self._last: tuple[np.ndarray, Sample] | None = None
        self._video: Any = None
        self._finishing = ExitStack()
        self._written = 0

    def show(self, view: View) -> None:
        if self._codec is None:
            self._last = view.shown.copy(), view.record.sample
            return
        picture = draw(view.shown, view.record.sample)
        if self._video is None:
            self._size = picture.shape[1::-1]
            self._scratch = str(self._finishing.enter_context(replacing(self._path)).absolute())
            codec = self._cv2.VideoWriter_fourcc(*self._codec)
            self._video = self._cv2.VideoWriter(self._scratch, codec, self._fps(), self._size)
        if picture.shape[1::-1] != self._size:  # after a reload; the writer would skip it silently
            picture = self._cv2.resize(picture, self._size)
        self._video.write(picture)
        self._written += 1

    def _finish_video(self) -> None:
        with self._finishing:
            self._video.release()
            # The writer reports no errors, not even a full disk. In these formats the frame count shows one.
            result = self._cv2.VideoCapture(self._scratch)
            stored = result.get(self._cv2.CAP_PROP_FRAME_COUNT)
            result.release()
            if stored < self._written:
                raise PupiledgeError(f"{self._path} could not be written: the disk is full, or the codec is missing")

    def close(self) -> None:
        try:
            if self._last is not None:
                write_picture(self._path, draw(*self._last))
            elif self._video is not None:
                self._finish_video()
        except (PupiledgeError, OSError) as error:
            log.error("%s", error)
            self.failed = True
