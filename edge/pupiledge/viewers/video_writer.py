"""Writing a video in which every frame has its own time."""

from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pupiledge.system.extras import require_pyav
from pupiledge.system.files import replacing_without_trace


class Encoding(NamedTuple):
    codec: str
    pixels: str
    options: dict[str, str]


# What browsers play. Without B-frames, a file's length is right even if its rate varies.
_H264 = Encoding("libx264", "yuv420p", {"preset": "superfast", "crf": "20", "bf": "0", "colorspace": "smpte170m"})
ENCODINGS = {".mp4": _H264, ".mov": _H264, ".avi": Encoding("mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"})}
_FINE_TICK = Fraction(1, 90_000)


class VideoWriter:
    """A context manager. The file appears if its block ends well. Raises OSError and PyAV's errors."""

    def __init__(self, path: Path, shape: tuple[int, ...], fps: float) -> None:
        self._av = require_pyav("writing a video")
        suffix, rate = path.suffix.lower(), Fraction(fps).limit_denominator(1001)
        encoding = ENCODINGS[suffix]
        self._tick = 1 / rate if suffix == ".avi" else _FINE_TICK  # AVI has a slot for every tick
        self._last_tick = -1
        with ExitStack() as opened:
            scratch = opened.enter_context(replacing_without_trace(path))
            options = {} if suffix == ".avi" else {"movflags": "+faststart"}
            self._container = self._av.open(f"file:{scratch}", "w", suffix[1:], container_options=options)
            opened.push(self._finish)
            self._stream = stream = self._container.add_stream(encoding.codec, rate, options=dict(encoding.options))
            codec = stream.codec_context
            codec.height, codec.width = (side + side % 2 for side in shape[:2])
            codec.pix_fmt = encoding.pixels
            stream.time_base = codec.time_base = self._tick
            self._opened = opened.pop_all()

    def write(self, bgr: np.ndarray, t: float) -> None:
        """A picture of another size than the first is scaled to it."""
        if bgr.shape[0] % 2 or bgr.shape[1] % 2:  # 4:2:0 has no odd sizes, and scaling would move the points
            bgr = np.pad(bgr, ((0, bgr.shape[0] % 2), (0, bgr.shape[1] % 2), (0, 0)), mode="edge")
        frame = self._av.VideoFrame.from_ndarray(bgr, format="bgr24")
        self._last_tick = max(round(t / self._tick), self._last_tick + 1)
        frame.pts, frame.time_base = self._last_tick, self._tick
        self._container.mux(self._stream.encode(frame))

    def _finish(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._container.mux(self._stream.encode(None))
                self._container.close()
        finally:
            with suppress(self._av.FFmpegError, OSError):  # the first error is the one to report
                self._container.close()

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, *failure: Any) -> None:
        self._opened.__exit__(*failure)
