"""The face detector: a soft cascade of ferns, tried at every position of a picture pyramid."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels.describe import blend, reduce
from pupiledge.model.parts import DETECTOR_WINDOW, FERNS_PER_GATE, Detector

BASE_LEVEL = 2  # the pyramid starts at a quarter of the frame's size
STEPS_Q8 = (256, 323, 406)  # the cube roots of two
BORDER = 5  # repeated edge pixels, so that a face may hang over the frame
MAX_HITS = 4096

# The part of the pyramid to scan is a mask: a bit for each level, then two that leave out rows of windows.
ALL_LEVELS = (1 << 30) - 1
SKIP_EVEN_ROWS, SKIP_ODD_ROWS = 1 << 30, 1 << 31

# A pixel of the frame, and a box in the window: left, top, right and bottom. A window with it in there is left out.
Spared = tuple[int, int, int, int, int, int]
NONE_SPARED: Spared = (0, 0, 0, 0, 0, 0)


class Hit(NamedTuple):
    score: int
    level: int
    column: int  # the window's top-left pixel in the bordered level
    row: int


_SMALLEST_SIDE = DETECTOR_WINDOW - 2 * BORDER
_LEAF_BITS = np.array([8, 4, 2, 1], np.uint8)[:, None]


def shrink(picture: np.ndarray, step_q8: int) -> np.ndarray:
    y_q8, x_q8 = (np.arange(size * 256 // step_q8) * step_q8 + (step_q8 - 256) // 2 for size in picture.shape)
    return (blend(picture, x_q8 >> 2, y_q8[:, None] >> 2) + 2048) >> 12


def pyramid(frame: np.ndarray, part: int) -> Iterator[tuple[int, np.ndarray]]:
    """The chosen levels with their borders. The largest faces come first."""
    octaves = [reduce(frame, BASE_LEVEL)]
    while min(octaves[-1].shape) >= 2 * _SMALLEST_SIDE:
        octaves.append(reduce(octaves[-1], 1))
    for level in reversed(range(3 * len(octaves))):
        octave, step_q8 = octaves[level // 3], STEPS_Q8[level % 3]
        if part >> level & 1 and min(octave.shape) * 256 // step_q8 >= _SMALLEST_SIDE:
            yield level, np.pad(shrink(octave, step_q8).astype(np.uint8), BORDER, mode="edge")


def _are_spared(columns: np.ndarray, rows: np.ndarray, level: int, spared: Spared) -> np.ndarray:
    x, y, left, top, right, bottom = spared
    scale_q8 = STEPS_Q8[level % 3] << BASE_LEVEL + level // 3
    across, down = x * 256 // scale_q8 + BORDER - columns, y * 256 // scale_q8 + BORDER - rows[:, None]
    return (left <= across) & (across < right) & (top <= down) & (down < bottom)


def scan_level(
    detector: Detector, picture: np.ndarray, threshold: int, level: int = 0, part: int = 0, spared: Spared = NONE_SPARED
) -> list[Hit]:
    height, width = picture.shape
    pixels, tests = picture.ravel(), detector.tests.astype(np.intp)
    first, second = (tests[..., i + 1, None] * width + tests[..., i, None] for i in (0, 2))
    rows, columns = (np.arange(size - DETECTOR_WINDOW + 1) for size in (height, width))
    rows = rows[np.where(rows % 2, not part & SKIP_ODD_ROWS, not part & SKIP_EVEN_ROWS)]
    windows = (rows[:, None] * width + columns)[~_are_spared(columns, rows, level, spared)]
    scores = np.zeros(len(windows), np.int64)
    # A window that will end above a strict threshold is ahead all along, so the gates rise with it and save time.
    excess = min(max(threshold - int(detector.gates[-1]), 0), 32767)
    for index, gate in enumerate(detector.gates.astype(np.int64) + excess * 7 // 8):
        if not len(windows):
            break
        ferns = slice(index * FERNS_PER_GATE, (index + 1) * FERNS_PER_GATE)
        leaves = ((pixels[windows + first[ferns]] >= pixels[windows + second[ferns]]) * _LEAF_BITS).sum(axis=1)
        scores += np.take_along_axis(detector.votes[ferns], leaves.astype(np.intp), axis=1).sum(axis=0)
        windows, scores = windows[scores > gate], scores[scores > gate]
    found = zip(scores.tolist(), windows.tolist(), strict=True)
    return [Hit(score, level, at % width, at // width) for score, at in found if score > threshold][:MAX_HITS]


def scan(detector: Detector, frame: np.ndarray, threshold: int, part: int, spared: Spared = NONE_SPARED) -> list[Hit]:
    levels = (scan_level(detector, picture, threshold, level, part, spared) for level, picture in pyramid(frame, part))
    return [hit for hits in levels for hit in hits][:MAX_HITS]
