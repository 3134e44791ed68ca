"""One true verdict on how the camera is aimed, with what to do about it."""

import math
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pupiledge.loop import View
from pupiledge.model.parts import Model
from pupiledge.records.sample import HIDDEN, SHUT, Eye, Sample
from pupiledge.sources.exposure import face_brightness
from pupiledge.viewers.preview.trials import Found, Trials
from pupiledge.vision.orientation import Orientation

SMALLEST_EYE_DISTANCE = 40  # pixels
DARK_FACE, WASHED_OUT_FACE, DARK_PICTURE = 32, 238, 25  # mean grey levels
# The room that a face needs around the middle of its eyes, in eye distances, up to a share of the picture.
SIDE_ROOM, TOP_ROOM, BOTTOM_ROOM, MOST_ROOM = 1.3, 0.9, 1.4, 0.3
MOST_YAW, MOST_PITCH = 35, 30  # degrees
STEADY_S = 0.9  # the verdict is the commonest over this time, so a blink does not change it


class Verdict(NamedTuple):
    title: str
    advice: str
    good: bool = False


TRACKING = Verdict("tracking", "Both eyes are clear.", good=True)
ONE_EYE = Verdict("tracking one eye", "The other is shut or cannot be seen, so the gaze is less accurate.", good=True)
TOO_DARK = Verdict("too dark", "Put more light on your face, and none behind you.")
TOO_BRIGHT = Verdict("too bright", "Your face is washed out. Put less light on it.")
TOO_FAR = Verdict("too far", "Come closer, or raise the frame size.")
NO_FACE = Verdict("no face", "Sit an arm's length from the camera, and face it.")
TURNED_AWAY = Verdict("turned away", "Face the camera, or put it nearer to what you look at.")
EYES_HIDDEN = Verdict("eyes hidden", "Take off dark glasses, or move the lamp that your glasses mirror.")
EYES_SHUT = Verdict("eyes shut", "Open your eyes. If they are open, put the camera lower.")
EYES_UNCLEAR = Verdict("eyes unclear", "Put more light on your face, and check the focus.")


def _at_the_edge(middle: complex, unit: float, shape: tuple[int, ...]) -> Verdict | None:
    """The picture is not mirrored, so its left is the person's right."""
    height, width = shape
    for room, needed, side, way in (
        (middle.real, SIDE_ROOM, width, "Move to your left"),
        (width - middle.real, SIDE_ROOM, width, "Move to your right"),
        (middle.imag, TOP_ROOM, height, "Move down"),
        (height - middle.imag, BOTTOM_ROOM, height, "Move up"),
    ):
        if room < min(needed * unit, MOST_ROOM * side):
            return Verdict("at the edge", f"{way}, or point the camera at your face.")
    return None


def _of_face(upright: np.ndarray, sample: Sample, right: Eye, left: Eye) -> Verdict:
    unit, brightness = math.dist(right[:2], left[:2]), face_brightness(upright, sample)
    if unit < SMALLEST_EYE_DISTANCE:
        return TOO_FAR
    if edge := _at_the_edge(complex(right.x + left.x, right.y + left.y) / 2, unit, upright.shape):
        return edge
    if brightness is not None and not DARK_FACE < brightness < WASHED_OUT_FACE:
        return TOO_DARK if brightness <= DARK_FACE else TOO_BRIGHT
    if sample.head and (abs(sample.head.yaw) > MOST_YAW or abs(sample.head.pitch) > MOST_PITCH):
        return TURNED_AWAY
    if right.valid or left.valid:
        return TRACKING if right.valid and left.valid else ONE_EYE
    states = right.state, left.state
    return EYES_HIDDEN if HIDDEN in states else EYES_SHUT if SHUT in states else EYES_UNCLEAR


def _of_trial(found: Found, orientation: Orientation) -> Verdict:
    if not found.turn:
        return TOO_FAR
    rotate = (orientation.rotate + (-found.turn if orientation.mirrored_source else found.turn)) % 360
    title = "picture upside down" if found.turn == 180 else "picture on its side"
    return Verdict(title, f"Set rotate = {rotate} in the configuration, or start with --rotate {rotate}.")


class Judge:
    def __init__(self, model: Callable[[], Model]) -> None:
        self._trials = Trials(model)
        self._recent: deque[tuple[float, Verdict]] = deque()
        self._tally: Counter[Verdict] = Counter()

    def verdict(self, view: View) -> Verdict:
        t, recent = view.record.t, self._recent
        while recent and not 0 <= t - recent[0][0] < STEADY_S:
            self._tally[recent.popleft()[1]] -= 1
        recent.append((t, present := self._of_frame(view)))
        self._tally[present] += 1
        return self._tally.most_common(1)[0][0]

    def _of_frame(self, view: View) -> Verdict:
        sample, upright = view.record.unmirrored, view.upright
        right, left = sample.right, sample.left
        sees_an_eye = right and left and (right.valid or left.valid)
        if not sees_an_eye and (found := self._trials.found(upright, view.orientation, enlarge=not sample.face)):
            return _of_trial(found, view.orientation)
        if right and left:
            return _of_face(upright, sample, right, left)
        return TOO_DARK if upright[::16, ::16].mean() < DARK_PICTURE else NO_FACE
