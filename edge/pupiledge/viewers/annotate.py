"""`track --annotate`: a video or a picture with the tracker's points drawn on it."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.loop import View
from pupiledge.records.sample import Sample
from pupiledge.sources import Source
from pupiledge.system.extras import require_pillow, require_pyav
from pupiledge.system.pictures import write_picture
from pupiledge.viewers.drawing import draw
from pupiledge.viewers.video_writer import ENCODINGS, VideoWriter

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
_FROM_STUDIO_LEVELS = np.interp(range(256), (16, 235), (0, 255)).round().astype(np.uint8).tobytes()


def _full_range(view: View) -> np.ndarray:
    """A copy of the picture, with black at 0 and white at 255."""
    pixels = view.shown.tobytes().translate(_FROM_STUDIO_LEVELS if view.studio_levels else None)
    return np.frombuffer(pixels, np.uint8).reshape(view.shown.shape)


class PictureAnnotator:
    """Draws the last frame when it is closed."""

    def __init__(self, path: Path) -> None:
        self.failed = False
        self._path = path
        self._last: tuple[np.ndarray, Sample] | None = None

    def show(self, view: View) -> None:
        self._last = _full_range(view), view.record.sample

    def close(self) -> None:
        try:
            if self._last is not None:
                write_picture(self._path, draw(*self._last))
        except PupiledgeError as error:
            log.error("%s", error)
            self.failed = True


class VideoAnnotator:
    """Draws every frame, at its record's time. The file appears when this is closed."""

    def __init__(self, path: Path, source: Callable[[], Source]) -> None:
        self.failed = False
        self._errors = require_pyav("--annotate").FFmpegError, OSError, ValueError  # the last, for a missing codec
        self._path, self._current_source = path, source
        self._source: Source | None = None
        self._video: VideoWriter | None = None
        self._opened = ExitStack()
        self._origin = self._end = 0.0

    def show(self, view: View) -> None:
        if self.failed:
            return
        source = self._current_source()
        if source is not self._source:  # each camera has a clock of its own, and a reload can bring another
            self._source, self._origin = source, view.record.t - self._end if source.live else 0.0
        t = view.record.t - self._origin
        self._end = t + 1 / source.fps
        picture = draw(_full_range(view), view.record.sample)
        try:
            if self._video is None:
                self._video = self._opened.enter_context(VideoWriter(self._path, picture.shape, source.fps))
            self._video.write(picture, t)
        except self._errors as error:
            self._opened.__exit__(type(error), error, None)
            self._give_up(error)

    def close(self) -> None:
        try:
            self._opened.close()
        except self._errors as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        log.error("cannot write %s: %s", self._path, getattr(error, "strerror", None) or repr(error))
        self.failed = True


Annotator = PictureAnnotator | VideoAnnotator


def open_annotator(path: Path, source: Callable[[], Source]) -> Annotator:
    """`source` gives the source in use, and is first called with the first frame."""
    if path.suffix.lower() not in (*ENCODINGS, *PICTURE_SUFFIXES):
        raise UsageError(f"annotate: {path} must end in one of {', '.join((*ENCODINGS, *PICTURE_SUFFIXES))}")
    if path.suffix.lower() in ENCODINGS:
        return VideoAnnotator(path, source)
    require_pillow("--annotate")
    return PictureAnnotator(path)
