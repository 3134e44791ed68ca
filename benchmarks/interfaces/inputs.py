"""Frames, videos and photographs, made from the demo's portrait."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from noise import noisy

from pupiledge import Calibration, Gaze, Tracker
from pupiledge.sources.base import Size
from pupiledge.sources.demo import DemoScene

FPS = 30
SMALL, USUAL, HD, FULL_HD = (320, 240), (640, 480), (1280, 720), (1920, 1080)
ENCODINGS = {
    ".mp4": ("libx264", "yuv420p", {"preset": "veryfast", "crf": "20"}),
    ".mkv": ("libx264", "yuv420p", {"preset": "veryfast", "crf": "20"}),
    ".avi": ("mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}),
}


def label(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def frames(size: Size, count: int = 120) -> list[np.ndarray]:
    """The demo's, with a sensor's noise. They go there and back, so that they can be played in a loop."""
    there = list(noisy(map(DemoScene(size).frame, np.arange(count // 2) / FPS)))
    return there + there[::-1]


def in_colour(grey: np.ndarray) -> np.ndarray:
    return cv2.merge([cv2.convertScaleAbs(grey, alpha=gain) for gain in (0.85, 1.0, 1.06)])


def jpeg(grey: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", in_colour(grey), (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()


def calibration() -> Calibration:
    """Of the usual size, though nobody looked at its targets."""
    tracker, targets = Tracker(), [(x, y) for x in (0.1, 0.5, 0.9) for y in (0.1, 0.5, 0.9)]
    samples = [tracker.locate(frame) for frame in frames(USUAL, 2 * len(targets))]
    gazes = [Gaze(30 * x, 20 * y, True) for x, y in targets]
    looks = [each._replace(gaze=gaze, gazes=(gaze, gaze)) for each, gaze in zip(samples, gazes, strict=False)]
    return Calibration.fit(looks, targets)


class Inputs:
    """Files for one row, in a folder that is removed after it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def video(self, pictures: list[np.ndarray], suffix: str, laps: int = 1, aspect: Fraction | None = None) -> Path:
        """`aspect` is a pixel's width over its height."""
        path, (codec, pixels, options) = self.folder / f"video{suffix}", ENCODINGS[suffix]
        with av.open(str(path), "w") as file:
            stream = file.add_stream(codec, FPS, options=dict(options))
            assert isinstance(stream, av.VideoStream)
            coder = stream.codec_context
            (coder.height, coder.width), coder.pix_fmt = pictures[0].shape, pixels
            if aspect:
                stream.codec_context.sample_aspect_ratio = aspect
            for grey in pictures * laps:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(in_colour(grey), format="bgr24")))
            file.mux(stream.encode(None))
        return path

    def photographs(self, pictures: list[np.ndarray]) -> Path:
        """A folder of numbered JPEG files."""
        (folder := self.folder / "pictures").mkdir()
        for number, grey in enumerate(pictures):
            (folder / f"{number:04}.jpg").write_bytes(jpeg(grey))
        return folder

    def calibration(self) -> Path:
        calibration().save(path := self.folder / "screen.json")
        return path
