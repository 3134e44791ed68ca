"""The rules that say what is wrong with how the camera is aimed, and what to do about it.

They read the upright, unmirrored picture, whose left is the person's right.
"""

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pupiledge.records.sample import HIDDEN, SHUT, Sample
from pupiledge.sources.exposure import face_brightness
from pupiledge.vision.orientation import Orientation

SMALLEST_EYE_DISTANCE = 40  # pixels
# The room that a face needs around the middle of its eyes, in eye distances. A close-up, which shows only part of the
# face, needs no more than a share of the picture, as long as that holds its eyes.
SIDE_ROOM, TOP_ROOM, BOTTOM_ROOM, EYES_ROOM, MOST_ROOM = 1.3, 0.9, 1.4, 0.75, 0.3
MOST_YAW, MOST_PITCH, MOST_ROLL = 35, 30, 30  # degrees; a search begins to miss faces at a roll of 40
BLACK, PALE, WHITE = 32, 170, 230  # grey levels; many cameras give only 16 to 235
LEAST_DETAIL = 0.05  # sharp faces have 0.08 to 0.4; this is a blur of 0.04 eye distances, which moves the gaze by 4°


class Verdict(NamedTuple):
    title: str
    advice: str
    good: bool = False


TOO_FAR = Verdict("too far", "Come closer, or raise the frame size.")
TOO_NEAR = Verdict("too near", "Move back from the camera.")
TILTED = Verdict("tilted", "Turn the camera, or your head, until your eyes are level in the picture.")
TOO_DARK = Verdict("too dark", "Put more light on your face, and none behind you.")
TOO_BRIGHT = Verdict("too bright", "The picture is washed out. Put less light on your face, and none into the lens.")
BLURRED = Verdict("blurred", "Focus the camera, or clean its lens. If its focus is fixed, move further from it.")
TURNED_AWAY = Verdict("turned away", "Face the camera, or put it nearer to what you look at.")
EYES_HIDDEN = Verdict("eyes hidden", "Take off dark glasses, or move the lamp that your glasses mirror.")
EYES_SHUT = Verdict("eyes shut", "Open your eyes. If they are open, put the camera lower.")
EYES_UNCLEAR = Verdict("eyes unclear", "Put more light on your face, and check the focus.")
_SHOW_FACE = "Face the camera from an arm's length, with your whole face upright in the middle of the picture."


def eye_line(sample: Sample) -> tuple[complex, complex]:
    """The middle of a face's eyes, and the step from its right eye to its left."""
    assert sample.right and sample.left
    right, left = complex(*sample.right[:2]), complex(*sample.left[:2])
    return (right + left) / 2, left - right


def around(picture: np.ndarray, middle: complex, across: float, down: float) -> np.ndarray:
    """As much of the picture as lies within those distances of `middle`, and a pixel at least."""

    def within(centre: float, reach: float, side: int) -> slice:
        return slice(min(max(round(centre - reach), 0), side - 1), max(round(centre + reach), 0) + 1)

    return picture[within(middle.imag, down, picture.shape[0]), within(middle.real, across, picture.shape[1])]


def not_upright(line: complex, orientation: Orientation) -> Verdict | None:
    roll = math.degrees(cmath.phase(line))
    if abs(math.remainder(roll, 90)) > MOST_ROLL:  # no `rotate` would mend it
        return TILTED
    if not (turn := 90 * round(roll / 90)):
        return None
    rotate = (orientation.rotate + (turn if orientation.mirrored_source else -turn)) % 360
    title = "picture upside down" if abs(turn) == 180 else "picture on its side"
    return Verdict(title, f"Set rotate = {rotate} in the configuration and restart, or start with --rotate {rotate}.")


def at_the_edge(middle: complex, unit: float, shape: tuple[int, ...]) -> Verdict | None:
    height, width = shape
    side = max(min(SIDE_ROOM * unit, MOST_ROOM * width), EYES_ROOM * unit)
    for room, needed, way in (
        (middle.real, side, "Move to your left, or turn the camera"),
        (width - middle.real, side, "Move to your right, or turn the camera"),
        (middle.imag, min(TOP_ROOM * unit, MOST_ROOM * height), "Move down, or point the camera higher"),
        (height - middle.imag, min(BOTTOM_ROOM * unit, MOST_ROOM * height), "Move up, or point the camera lower"),
    ):
        if room < needed:
            return Verdict("at the edge", f"{way}, until your face is in the middle of the picture.")
    return None


@lru_cache(16)
def _spectrum_tools(height: int, width: int, unit: int) -> tuple[np.ndarray, np.ndarray]:
    """A window, and rows that average a spectrum over its coarse detail, its fine detail and its noise."""
    cycles = unit * np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width)).ravel()  # in an eye distance
    bands = np.array([(low <= cycles) & (cycles < high) for low, high in ((2, 4), (6, 10), (16, 99))])
    return np.outer(np.hanning(height), np.hanning(width)), bands / bands.sum(axis=1, keepdims=True)


def _is_blurred(eyes: np.ndarray, unit: float) -> bool:
    """Compares detail of the size of an iris with that of the size of an eye, so light and distance do not count."""
    window, bands = _spectrum_tools(*eyes.shape, round(unit))
    coarse, fine, noise = bands @ abs(np.fft.rfft2((eyes - eyes.mean()) * window)).ravel() ** 2
    return bool(fine - noise < LEAST_DETAIL**2 * coarse)


def _of_eyes(sample: Sample, use_eye: str) -> Verdict:
    eyes = {side: getattr(sample, side) for side in ("left", "right")}
    clear = [side for side, eye in eyes.items() if eye.valid]
    if use_eye in clear:
        return Verdict("tracking", f"Your {use_eye} eye is clear, and it is the one in use.", good=True)
    if len(clear) == 2:
        return Verdict("tracking", "Both eyes are clear.", good=True)
    if not clear:
        states = [eye.state for eye in eyes.values()]
        return EYES_HIDDEN if HIDDEN in states else EYES_SHUT if SHUT in states else EYES_UNCLEAR
    seen, unseen = clear[0], "left" if clear == ["right"] else "right"
    remedy = f'set use_eye = "{seen}" in the configuration and restart, or start with --use-eye {seen}'
    return Verdict(f"{unseen} eye not seen", f"Open or uncover it. To use your {seen} eye alone, {remedy}.")


def of_face(upright: np.ndarray, sample: Sample, orientation: Orientation, use_eye: str) -> Verdict:
    middle, line = eye_line(sample)
    unit = abs(line)
    if askew := not_upright(line, orientation):
        return askew
    if not SMALLEST_EYE_DISTANCE <= unit <= upright.shape[1] / 2:
        return TOO_FAR if unit < SMALLEST_EYE_DISTANCE else TOO_NEAR
    if edge := at_the_edge(middle, unit, upright.shape):
        return edge
    step = int(unit / SMALLEST_EYE_DISTANCE)
    eyes = around(upright, middle, unit, unit / 2)[::step, ::step]
    if (face_brightness(upright, sample) or 0) <= BLACK:
        return TOO_DARK
    if np.count_nonzero(eyes >= WHITE) > eyes.size / 2 or eyes.min() > PALE:
        return TOO_BRIGHT
    if sample.head and (abs(sample.head.yaw) > MOST_YAW or abs(sample.head.pitch) > MOST_PITCH):
        return TURNED_AWAY
    return BLURRED if _is_blurred(eyes, unit / step) else _of_eyes(sample, use_eye)


def of_no_face(upright: np.ndarray) -> Verdict:
    """The light can only suggest a cause, since the room may be empty. So each advice says where to sit as well."""
    levels = np.sort(upright[::16, ::16], axis=None)
    dark, middle, bright = (levels[levels.size * tenths // 10] for tenths in (1, 5, 9))
    if dark <= BLACK and bright >= WHITE:
        return Verdict("no face against the light", f"Shade any window or lamp behind you. {_SHOW_FACE}")
    if middle <= BLACK:
        return Verdict("too dark", f"Put more light on your face, and see that the lens is not covered. {_SHOW_FACE}")
    if middle >= WHITE or dark > PALE:
        return Verdict("too bright", f"{TOO_BRIGHT.advice} {_SHOW_FACE}")
    return Verdict(
        "no face", f"{_SHOW_FACE} If it is there, uncover it, light it only from the front and focus the camera."
    )
