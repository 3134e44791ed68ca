"""A video file, read frame by frame as fast as the reader asks."""

import logging
import os

from pupiledge.errors import PupiledgeError
from pupiledge.sources.base import CAMERA_FPS, Frame, Size
from pupiledge.sources.spec import FORMS
from pupiledge.system.limits import MAX_SIDE
from pupiledge.system.opencv import require_opencv, to_grey

log = logging.getLogger(__name__)


class VideoSource:
    """`size` scales the frames. `fps` replaces the file's own timing."""

    live = False
    dropped = 0

    def __init__(self, path: str, size: Size | None = None, fps: float | None = None) -> None:
        if os.path.isdir(path):
            raise PupiledgeError(f"{path} is a folder; for still pictures use pupiledge locate")
        if not os.path.exists(path):
            raise PupiledgeError(f"{path}: no such file; a source is {FORMS}")
        if not os.access(path, os.R_OK):
            raise PupiledgeError(f"{path}: no permission to read it")
        self._cv2 = cv2 = require_opencv("reading a video")
        self._path, self._size, self._own_timing = path, size, fps is None
        # An absolute path, because FFmpeg takes what stands before a colon for a protocol.
        self._capture = cv2.VideoCapture(os.path.abspath(path))
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # OpenCV 4.11 would leave a phone's video on its side
        turned = self._capture.get(cv2.CAP_PROP_ORIENTATION_META) in (90, 270)
        self._upside_down = turned and cv2.__version__.startswith("4.6.")  # which turns it the wrong way
        try:
            if max(map(self._capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))) > MAX_SIDE:
                raise PupiledgeError(f"{path}: its frames are larger than the limit of {MAX_SIDE}x{MAX_SIDE} pixels")
            self._has_frame = self._capture.grab()
            if not self._has_frame:
                raise PupiledgeError(f"{path}: not a video that OpenCV can decode, or a damaged one")
        except PupiledgeError:
            self.close()
            raise
        stated = self._capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps or (stated if stated > 0 else CAMERA_FPS)
        self._count = 0
        self._t = -1 / self.fps

    def wait_until_open(self, timeout: float) -> bool:
        return True

    def read(self, timeout: float) -> Frame:
        cv2 = self._cv2
        picture = self._capture.retrieve()[1] if self._has_frame else None
        if picture is None:
            stated = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)  # some containers allow only an estimate
            if self._count + 2 < 0.95 * stated:
                log.warning("%s ended after %d of its %d frames; it may be damaged", self._path, self._count, stated)
            raise EOFError
        stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3 if self._own_timing else self._count / self.fps
        self._t = stamp if stamp > self._t else self._t + 1 / self.fps
        self._count += 1
        grey = cv2.rotate(to_grey(picture), cv2.ROTATE_180) if self._upside_down else to_grey(picture)
        if self._size is not None:
            grey = cv2.resize(grey, self._size, interpolation=cv2.INTER_AREA)
        self._has_frame = self._capture.grab()
        return Frame(grey, self._t)

    def close(self) -> None:
        self._capture.release()
