"""The tracker's points, drawn on a picture."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pupiledge.errors import FrameError, UsageError
from pupiledge.records.sample import Point, Sample
from pupiledge.vision.frames import checked_frame

Colour = tuple[int, int, int]
VALID_BGR, INVALID_BGR, CORNER_BGR = (60, 255, 60), (60, 60, 255), (0, 210, 255)
# Sizes are in units of an eightieth of the eye distance.
DOT_RADIUS, RING_RADIUS, RING_HALF_WIDTH, LINE_HALF_WIDTH = 1.8, 8, 0.7, 0.6
GAZE_LENGTH = 120  # of a gaze straight to the side
LEAST_UNIT = 0.6  # pixels
# Places and sizes are rounded to these, so that a few stamps serve a whole video.
STEPS_IN_PIXEL, SIZE_STEP = 4, 1.06
_DIGITS = (
    0o75557,
    0o26227,
    0o71747,
    0o71717,
    0o55711,
    0o74717,
    0o74757,
    0o71111,
    0o75757,
    0o75717,
)  # five rows of 3 bits


class _Stamp(NamedTuple):
    """A pixel becomes (pixel * kept + added) / 256, which stays within 16 bits."""

    left: int  # from the pixel that it is put at
    top: int
    kept_q8: np.ndarray
    added_q8: np.ndarray

    @classmethod
    def of(cls, left: int, top: int, cover: np.ndarray, colour: Colour) -> "_Stamp":
        """`cover` is 1 or more where the colour is solid, and 0 or less where there is none."""
        cover_q8 = (np.minimum(np.maximum(cover, 0), 1) * 256).astype(np.uint16)
        kept_q8 = (256 - cover_q8).repeat(3).reshape(*cover.shape, 3)
        added_q8 = np.empty_like(kept_q8)
        for channel, level in enumerate(colour):
            added_q8[..., channel] = cover_q8 * level + 128
        return cls(left, top, kept_q8, added_q8)

    def put(self, picture: np.ndarray, x: int, y: int) -> None:
        """It may reach outside the picture."""
        left, top, (kept_q8, added_q8) = x + self.left, y + self.top, self[2:]
        height, width, _ = kept_q8.shape
        patch = picture[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        if patch.shape != kept_q8.shape:
            first_row, first_column = max(-top, 0), max(-left, 0)
            inside = np.s_[first_row : first_row + patch.shape[0], first_column : first_column + patch.shape[1]]
            kept_q8, added_q8 = kept_q8[inside], added_q8[inside]
        patch[:] = (patch * kept_q8 + added_q8) >> 8


@lru_cache(128)
def _spot(x_steps: int, y_steps: int, unit: float, is_ringed: bool, colour: Colour) -> _Stamp:
    half_width = max(RING_HALF_WIDTH * unit, 0.6)
    reach = math.ceil(RING_RADIUS * unit + half_width if is_ringed else DOT_RADIUS * unit) + 1
    steps = np.arange(-reach, reach + 1, dtype=np.float32)
    distance = np.hypot(steps - x_steps / STEPS_IN_PIXEL, steps[:, None] - y_steps / STEPS_IN_PIXEL)
    depth = DOT_RADIUS * unit - distance
    if is_ringed:
        depth = np.maximum(depth, half_width - abs(distance - RING_RADIUS * unit))
    return _Stamp.of(-reach, -reach, depth + 0.5, colour)


def _put_spot(picture: np.ndarray, centre: Point, unit: float, is_ringed: bool, colour: Colour) -> None:
    x, x_steps = divmod(round(centre[0] * STEPS_IN_PIXEL), STEPS_IN_PIXEL)
    y, y_steps = divmod(round(centre[1] * STEPS_IN_PIXEL), STEPS_IN_PIXEL)
    _spot(x_steps, y_steps, unit, is_ringed, colour).put(picture, x, y)


def _line(x: float, y: float, half_width: float, colour: Colour) -> _Stamp:
    """From (0, 0) to there."""
    length, margin = math.hypot(x, y), math.ceil(half_width) + 1
    cos, sin = (x / length, y / length) if length else (1, 0)
    left, top = math.floor(min(x, 0)) - margin, math.floor(min(y, 0)) - margin
    columns = np.arange(left, max(x, 0) + margin, dtype=np.float32)
    rows = np.arange(top, max(y, 0) + margin, dtype=np.float32)[:, None]
    beside, beyond = abs(columns * sin - rows * cos), abs(columns * cos + (rows * sin - length / 2)) - length / 2
    return _Stamp.of(left, top, half_width + 0.5 - np.maximum(beside, beyond), colour)


@lru_cache(16)
def _number(number: int, scale: int) -> _Stamp:
    """On black, around its middle."""
    bits = [[_DIGITS[int(digit)] >> 3 * row & 7 for digit in str(number)] for row in range(4, -1, -1)]
    lit = np.pad((np.array(bits)[..., None] >> np.arange(3, -1, -1) & 1).reshape(5, -1), ((1, 1), (0, 1)))
    added_q8 = (lit.repeat(scale, 0).repeat(scale, 1)[..., None] * CORNER_BGR << 8).astype(np.uint16)
    return _Stamp(-added_q8.shape[1] // 2, -len(added_q8) // 2, np.zeros_like(added_q8), added_q8)


def _draw_face(picture: np.ndarray, face: Sample, is_numbered: bool) -> None:
    left, right = face.left, face.right
    if left is None or right is None:
        return
    unit = SIZE_STEP ** round(math.log(max(math.dist(left[:2], right[:2]) / 80, LEAST_UNIT), SIZE_STEP))
    for corner in face.corners:
        _put_spot(picture, corner, unit, False, CORNER_BGR)
    line = None
    if face.gaze and face.gaze.valid:
        length, yaw, pitch = GAZE_LENGTH * unit, math.radians(face.gaze.yaw), math.radians(face.gaze.pitch)
        ahead = length * math.sin(yaw) * math.cos(pitch), length * math.sin(pitch)
        line = _line(*ahead, max(LINE_HALF_WIDTH * unit, 0.5), VALID_BGR)
    for eye in (left, right):
        _put_spot(picture, (eye.x, eye.y), unit, True, VALID_BGR if eye.valid else INVALID_BGR)
        if line and eye.valid:
            line.put(picture, round(eye.x), round(eye.y))
    if is_numbered and face.id is not None:
        label = _number(face.id, round(3 * unit))
        x, y = round((left.x + right.x) / 2), round((left.y + right.y) / 2 - 40 * unit)
        label.put(picture, x, max(y, -label.top))


def draw(frame: np.ndarray, sample: Sample) -> np.ndarray:
    """Draw a sample on the frame that it came from, and return the picture.

    A colour frame, with blue first as OpenCV has it, is drawn on in place. For a grey or a read-only one, a colour
    copy is returned. Each pupil gets a ring, which is green if it is valid and red if not, and a line for the gaze.
    The eyes' corners get dots. With several people in view, each has their id on the forehead.
    """
    if not isinstance(frame, np.ndarray):
        raise FrameError(f"draw needs a NumPy array, not {type(frame).__name__}")
    if not isinstance(sample, Sample):
        raise UsageError(f"draw needs a Sample after the frame, not {type(sample).__name__}")
    picture = checked_frame(frame)
    if picture.ndim == 2:
        picture = np.stack([picture] * 3, axis=2)
    elif not picture.flags.writeable:
        picture = picture.copy()
    for face in (sample, *sample.others):
        _draw_face(picture[..., :3], face, bool(sample.others))
    return picture
