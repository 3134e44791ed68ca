"""A video in a file or a pipe, read frame by frame as fast as the reader asks."""

import itertools
import os
import sys
from contextlib import ExitStack
from typing import Any

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sources.base import CAMERA_FPS, STANDARD_INPUT, Frame, Size
from pupiledge.sources.schemes import FORMS
from pupiledge.sources.video import containers
from pupiledge.sources.video.decoding import Decoder
from pupiledge.sources.video.losses import Losses
from pupiledge.sources.video.luma import GreyMaker, has_studio_levels
from pupiledge.sources.video.pipes import Pipe, standard_input
from pupiledge.system.extras import require_pyav
from pupiledge.system.limits import MAX_SIDE

_NO_TIMESTAMPS = 0x80  # AVFMT_NOTIMESTAMPS
_FASTEST_FPS = 500  # a stated rate above this is only the tick of the file's clock


def _holds_no_timing(container_format: Any) -> bool:
    """FFmpeg makes up 25 frames a second for bare streams and for pictures put end to end."""
    is_pictures = container_format.name.endswith(("_pipe", "image2", "mpjpeg"))
    return is_pictures or bool(container_format.flags & _NO_TIMESTAMPS)


def _stated_fps(stream: Any) -> float:
    rates = (stream.guessed_rate, stream.average_rate)
    return next((float(rate) for rate in rates if rate and rate <= _FASTEST_FPS), CAMERA_FPS)


def _check_file(path: str) -> None:
    if os.path.isdir(path):
        raise PupiledgeError(f"{path} is a folder with no pictures in it; name a video")
    if not os.path.exists(path):
        raise PupiledgeError(f"{path}: no such file; a source is {FORMS}")
    if not os.access(path, os.R_OK):
        raise PupiledgeError(f"{path}: no permission to read it")


class VideoSource:
    """Frames are scaled to fit `size`. `fps` replaces the file's own timing. With `quiet`, damage is not logged."""

    live = False
    fov: float | None = None
    dropped = 0

    def __init__(self, path: str, size: Size | None = None, fps: float | None = None, *, quiet: bool = False) -> None:
        self._pipe: Pipe | None = None
        self._was_damaged = False
        self._path = self._name = path
        with ExitStack() as opened:
            if path == STANDARD_INPUT:
                self._pipe, self._name = Pipe(standard_input()), "standard input"
                self._path = "/dev/stdin" if sys.platform == "linux" else ""  # only there is it opened afresh
            else:
                _check_file(path)
                if not os.path.isfile(path):
                    self._pipe = Pipe(opened.enter_context(open(path, "rb")))
            self._av = av = require_pyav("reading a video")
            self._losses, self._is_cut = Losses(self._name, quiet=quiet), containers.is_cut_short(self._path)
            stream = self._open_stream(opened)
            if fps is None and _holds_no_timing(stream.container.format):
                raise UsageError(
                    f"{self._name} holds no timing: give the rate that it was recorded at, such as --fps 30. "
                    "For still pictures use pupiledge locate"
                )
            self._check_size(stream.codec_context)
            self.fps = fps or _stated_fps(stream)
            seconds = (stream.container.duration or 0) / av.time_base
            self.stated_seconds = None if fps else seconds
            self.stated_frames: float = stream.frames or seconds * float(stream.average_rate or 0)
            self._decoder = Decoder(av, stream, self._losses, self.fps, own_timing=fps is None)
            aspect, frames = containers.overruling_aspect(av, stream), iter(self._decoder)
            if (first := next(frames, None)) is None:
                raise self._unreadable()
            self._frames = itertools.chain([first], frames)
            self._to_grey = GreyMaker(av, size, self._matrix(stream, first[0]))
            self._to_grey.follow(stream.codec_context, aspect)
            self._studio_levels = has_studio_levels(first[0])
            self._opened = opened.pop_all()

    @property
    def failed(self) -> bool:
        return self._losses.any

    @property
    def progress(self) -> str:
        """Such as "3.2 s of 10.0 s"."""
        return f"{self._decoder.t:.1f} s" + (f" of {self.stated_seconds:.1f} s" if self.stated_seconds else "")

    def wait_until_open(self, timeout: float) -> bool:
        return True

    def read(self, timeout: float) -> Frame:
        found = next(self._frames, None)
        self._check_pipe()
        if found is not None:
            self._check_size(found[0])
            return Frame(self._to_grey(found[0]), found[1], studio_levels=self._studio_levels)
        if self._is_cut or self._decoder.ended_early:
            self._losses.cut_short(self._decoder.t)
            self._is_cut = self._decoder.ended_early = False  # told once
        self._losses.tell()
        raise EOFError

    def close(self) -> None:
        self._losses.tell()
        self._frames = itertools.chain()
        self._opened.close()

    def _check_pipe(self) -> None:
        if self._pipe and self._pipe.interruption:
            self._losses.any, self._losses.quiet = self._was_damaged, True  # what broke off here is no damage
            raise self._pipe.interruption
        self._was_damaged = self._losses.any

    def _open_stream(self, opened: ExitStack) -> Any:
        # "file:", because FFmpeg takes what stands before a colon for a protocol. With sortdts it reads an AVI by its
        # index, so that damage does not shift the times of all later frames.
        options = {"fflags": "+sortdts"} if self._path.lower().endswith(".avi") else {}
        if self._pipe:
            options["protocol_whitelist"] = "none"  # or a playlist could name anything to fetch
        try:
            with self._av.logging.Capture() as messages:
                file = self._pipe or f"file:{self._path}"
                container = containers.open_container(self._av, file, container_options=options)
        except self._av.FFmpegError as error:
            raise self._unreadable() from error
        opened.callback(container.close)
        streams = [stream for stream in container.streams.video if stream.codec_context is not None]
        if not streams or container.format.name == "tty":  # FFmpeg would play a text file
            raise self._unreadable()
        if any(name == container.format.name == "matroska,webm" for _, name, _ in messages):
            self._losses.damaged(0)  # it has read ahead, and skipped something
        return max(streams, key=lambda stream: bool(stream.average_rate))  # cover art has no rate

    def _matrix(self, stream: Any, frame: Any) -> containers.Matrix:
        if self._av.library_versions["libavcodec"] < (60, 31) and "mp4" in stream.container.format.name:
            return containers.mp4_matrix(self._path, stream.id)
        attached = frame.side_data.get("DISPLAYMATRIX")
        return containers.UPRIGHT if attached is None else containers.unpack_matrix(bytes(attached))

    def _check_size(self, picture: Any) -> None:
        if max(picture.width, picture.height) > MAX_SIDE:
            raise PupiledgeError(f"{self._name}: its frames are larger than the limit of {MAX_SIDE}x{MAX_SIDE} pixels")

    def _unreadable(self) -> PupiledgeError:
        self._check_pipe()
        if self._is_cut:
            return PupiledgeError(f"{self._name} is cut short, and no frame of it can be read")
        hint = "; an MP4 or MOV file with its index at the end cannot be piped" if self._pipe else ""
        return PupiledgeError(f"{self._name}: not a video that can be decoded, or a damaged one{hint}")
