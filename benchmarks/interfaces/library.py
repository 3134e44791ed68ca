"""The Python library, flat out."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image

from interfaces.inputs import FPS, FULL_HD, SMALL, USUAL, Inputs, calibration, frames, in_colour, label
from interfaces.rows import Row, Times, work_in_turns
from pupiledge import Sample, Tracker, draw
from pupiledge.app.profiling import Kernel, watched
from pupiledge.model.bundle import bundle_path
from pupiledge.sources.base import Size

LAPS = 6
SHAPES = "the same shapes with OpenCV"
KERNELS = "its calls to C, replayed"
GREY_KERNELS = "the calls to C for grey frames"


def _kernels_alone(work: Callable[[Tracker], object], **options: Any) -> Callable[[], None]:
    """A call that repeats what a tracker asks of the kernels during `work`, with no decision in between."""
    calls: list[Callable[[], object]] = []

    def noted(_: str, kernel: Kernel) -> Kernel:
        def call(*arguments: object) -> object:
            calls.append(partial(kernel, *arguments))
            return calls[-1]()

        return call

    plain = Tracker()
    work(Tracker(plain.bundle, watched(plain.engine, noted), **options))

    def replay() -> None:
        for call in calls:
            call()

    return replay


def _stream(pictures: list[Any], faces: int, tracker: Tracker) -> None:
    tracker.reset()
    found = 0
    for number, picture in enumerate(pictures * LAPS):
        sample = tracker.update(picture, number / FPS)
        found += sample.face + len(sample.others)
    if abs(found / LAPS / len(pictures) - faces) > 0.05 * faces:
        sys.exit(f"the tracker did not follow {faces} faces")


def _updates(greys: list[np.ndarray], given_as: Callable[[np.ndarray], Any], present: int, **options: Any) -> Times:
    ours = partial(_stream, list(map(given_as, greys)), present, Tracker(**options))
    floor = _kernels_alone(partial(_stream, greys, present), **options)
    return work_in_turns(ours, floor, LAPS * len(greys), turns=7)


def _update(name: str, size: Size, given_as: Callable[[np.ndarray], Any] = np.asarray, **options: Any) -> Row:
    floor = KERNELS if given_as is np.asarray else GREY_KERNELS
    return Row(
        f"`update`, {name}, {label(size)}", "frame", floor, lambda _: _updates(frames(size, 60), given_as, 1, **options)
    )


def _turned(grey: np.ndarray) -> np.ndarray:
    """An upright view of a picture that is stored on its side."""
    return np.rot90(np.rot90(grey).copy(), -1)


def _in_yuyv(grey: np.ndarray) -> np.ndarray:
    """As most webcams give it, with a byte of colour after each pixel."""
    return np.dstack([grey, grey])[..., 0]


def _pil(grey: np.ndarray) -> Image.Image:
    return Image.fromarray(in_colour(grey)[..., ::-1].copy())


def _calibrated(_: Inputs) -> Times:
    return _updates(frames(USUAL, 60), np.asarray, 1, calibration=calibration())


def _crowd(_: Inputs) -> Times:
    return _updates([np.tile(grey, (2, 4)) for grey in frames((480, 540), 60)], np.asarray, 8, faces=8)


def _nobody(_: Inputs) -> Times:
    return _updates([grey[:, :120].repeat(5, axis=1) for grey in frames(USUAL, 60)], np.asarray, 0)


def _locate(size: Size, count: int, _: Inputs) -> Times:
    pictures = frames(size, 2 * count)[:count]

    def locate(tracker: Tracker) -> None:
        samples: list[Sample] = [tracker.locate(picture) for picture in pictures]
        if not all(sample.face for sample in samples):
            sys.exit("locate missed a face")

    return work_in_turns(partial(locate, Tracker()), _kernels_alone(locate), count, turns=5)


def _drawing(size: Size, _: Inputs) -> Times:
    tracker, greys = Tracker(), frames(size, 60)
    samples, picture = [tracker.update(grey, number / FPS) for number, grey in enumerate(greys)], in_colour(greys[0])

    def with_opencv() -> None:
        for sample in samples:
            assert sample.left and sample.right and sample.gaze
            unit, (yaw, pitch, _) = (sample.left.x - sample.right.x) / 80, sample.gaze
            pupils = [(round(eye.x), round(eye.y)) for eye in (sample.left, sample.right)]
            for x, y in (*sample.corners, *pupils):
                cv2.circle(picture, (round(x), round(y)), round(2 * unit), (0, 255, 0), -1, cv2.LINE_AA)
            for x, y in pupils:
                end = round(x + 2 * unit * yaw), round(y + 2 * unit * pitch)
                cv2.circle(picture, (x, y), round(8 * unit), (0, 255, 0), round(unit), cv2.LINE_AA)
                cv2.line(picture, (x, y), end, (0, 255, 0), round(unit), cv2.LINE_AA)

    return work_in_turns(lambda: [draw(picture, sample) for sample in samples], with_opencv, len(samples), turns=7)


def _loading(_: Inputs) -> Times:
    def unpack() -> None:
        with np.load(bundle_path(None)) as arrays:
            dict(arrays)

    return work_in_turns(Tracker, unpack, turns=9)


ROWS = [
    *(_update("grey", size) for size in (SMALL, USUAL, FULL_HD)),
    *(_update("BGR", size, in_colour) for size in (USUAL, FULL_HD)),
    *(_update("YUYV", size, _in_yuyv) for size in (USUAL, FULL_HD)),
    *(_update("turned view", size, _turned) for size in (USUAL, FULL_HD)),
    *(_update("PIL in RGB", size, _pil) for size in (USUAL, FULL_HD)),
    Row("`update`, a calibration, 640x480", "frame", KERNELS, _calibrated),
    _update('`eyes="svr"`', USUAL, eyes="svr"),
    Row("`update`, `faces=8`, eight in 1920x1080", "frame", KERNELS, _crowd),
    Row("`update`, nobody in view, 600x480", "frame", KERNELS, _nobody),
    Row("`Tracker.locate`, 128x128", "picture", KERNELS, partial(_locate, (128, 128), 30)),
    Row("`Tracker.locate`, 8000x6000", "picture", KERNELS, partial(_locate, (8000, 6000), 1)),
    *(Row(f"`draw`, BGR, {label(size)}", "frame", SHAPES, partial(_drawing, size)) for size in (USUAL, FULL_HD)),
    Row("`Tracker()`", "call", "unpacking the bundle's arrays", _loading),
]
