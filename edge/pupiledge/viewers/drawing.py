"""The tracker's points, drawn on a picture."""

import math

import numpy as np

from pupiledge.records.sample import Point, Sample

Colour = tuple[int, int, int]
VALID_BGR, INVALID_BGR, CORNER_BGR = (60, 255, 60), (60, 60, 255), (0, 210, 255)
GAZE_LENGTH = 120  # of a gaze straight to the side, in eightieths of the eye distance


def _paint(picture: np.ndarray, left: int, top: int, cover: np.ndarray, colour: Colour) -> None:
    """`cover` is 0 to 1 for each pixel of a patch, which may reach outside the picture."""
    cover = cover[max(-top, 0) :, max(-left, 0) :]
    patch = picture[max(top, 0) :, max(left, 0) :][: cover.shape[0], : cover.shape[1]]
    patch[:] = patch + cover[: patch.shape[0], : patch.shape[1], None] * (np.array(colour) - patch) + 0.5


def _ring(picture: np.ndarray, centre: Point, radius: float, half_width: float, colour: Colour) -> None:
    """With a radius of 0 it is a dot."""
    reach = math.ceil(radius + half_width) + 1
    left, top = (round(value) - reach for value in centre)
    steps = np.arange(2 * reach + 1)
    distance = np.hypot(left + steps - centre[0], top + steps[:, None] - centre[1])
    _paint(picture, left, top, np.clip(half_width + 0.5 - abs(distance - radius), 0, 1), colour)


def _line(picture: np.ndarray, start: complex, end: complex, half_width: float, colour: Colour) -> None:
    reach = math.ceil(abs(end - start) / 2 + half_width) + 1
    left, top = round((start + end).real / 2) - reach, round((start + end).imag / 2) - reach
    steps = np.arange(2 * reach + 1)
    offsets = left + steps + 1j * (top + steps[:, None]) - start
    distance = abs(offsets - (end - start) * np.clip((offsets / (end - start or 1)).real, 0, 1))
    _paint(picture, left, top, np.clip(half_width + 0.5 - distance, 0, 1), colour)


def _number(picture: np.ndarray, centre: Point, scale: int, number: int) -> None:
    from PIL import Image, ImageDraw, ImageFont

    font, text = ImageFont.load_default(), str(number)
    width, height = (scale * math.ceil(side) for side in font.getbbox(text)[2:])
    label = Image.new("L", (width // scale, height // scale))
    ImageDraw.Draw(label).text((0, 0), text, fill=255, font=font)
    cover = np.asarray(label.resize((width, height))) / 255
    left, top = round(centre[0] - width / 2), max(round(centre[1] - height / 2), 0)
    _paint(picture, left, top, np.ones_like(cover), (0, 0, 0))
    _paint(picture, left, top, cover, CORNER_BGR)


def draw(grey: np.ndarray, sample: Sample) -> np.ndarray:
    """A BGR copy with a ring round each pupil (green if valid, else red), a line for the gaze and dots on corners.

    With several people in view, each has their id on the forehead.
    """
    picture = np.stack([grey] * 3, axis=2)
    for face in (sample, *sample.others):
        left, right = face.left, face.right
        if left is None or right is None:
            continue
        unit = max(math.dist(left[:2], right[:2]) / 80, 0.6)
        for corner in face.corners:
            _ring(picture, corner, 0, 1.8 * unit, CORNER_BGR)
        for eye in (left, right):
            colour = VALID_BGR if eye.valid else INVALID_BGR
            _ring(picture, (eye.x, eye.y), 8 * unit, max(0.7 * unit, 0.6), colour)
            _ring(picture, (eye.x, eye.y), 0, 1.8 * unit, colour)
            if eye.valid and face.gaze and face.gaze.valid:
                pupil, (yaw, pitch) = complex(eye.x, eye.y), map(math.radians, face.gaze[:2])
                ahead = GAZE_LENGTH * unit * complex(math.sin(yaw) * math.cos(pitch), math.sin(pitch))
                _line(picture, pupil, pupil + ahead, max(0.6 * unit, 0.5), colour)
        if sample.others and face.id is not None:
            _number(picture, ((left.x + right.x) / 2, (left.y + right.y) / 2 - 40 * unit), round(2 * unit), face.id)
    return picture
