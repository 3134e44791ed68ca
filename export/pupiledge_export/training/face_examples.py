"""Training pictures for the face cascade and the detector."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from pupiledge.engine.base import Scan
from pupiledge.engine.kernels.detector import ALL_LEVELS
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.vision.faces import candidates
from pupiledge_export.recipe import Synthesis
from pupiledge_export.synthesis import camera, clutter, head
from pupiledge_export.training.examples import Example, Examples, gather
from pupiledge_export.training.portraits import Portrait
from pupiledge_export.training.progress import counted
from pupiledge_export.training.rendered import RenderedPortraits
from pupiledge_export.training.sitters import sitters

SIDE = 128
EYE_DISTANCES = (29, 38)  # pixels; the runtime reduces a larger face to about this range before sampling it
EYES_AT = complex(64, 50)
FALSE_ALARM_SHARE = 0.36
HARDEST_OF = 25
LARGEST_TURN = 0.35 + 0.35j  # radians of yaw, and of pitch, by which a photograph is warped
LARGEST_ROLL = np.radians(38)


def face_examples(
    portraits: Sequence[Portrait],
    scenery: Sequence[np.ndarray],
    synthesis: Synthesis,
    points: Sequence[int],
    count: int,
    rng: np.random.Generator,
    rendered: RenderedPortraits | None = None,
    share: float = 0.0,
    largest_turn: complex = LARGEST_TURN,
) -> Examples:
    """`origins` and `axes` hold each face's eye line. A `share` of the faces are rendered."""
    faces = sitters(portraits, rendered, share, rng)

    def make(_: int) -> Example:
        sitter = next(faces)
        seen = _seen_again(sitter, scenery, synthesis, largest_turn, rng)
        return Example(
            seen.picture, seen.landmarks[list(points)], *seen.eye_line, head=seen.head, rendered=bool(sitter.truth)
        )

    return gather(make, count, "face pictures")


def _seen_again(
    portrait: Portrait,
    scenery: Sequence[np.ndarray],
    synthesis: Synthesis,
    largest_turn: complex,
    rng: np.random.Generator,
) -> Portrait:
    middle, axis = portrait.eye_line
    roll = rng.uniform(-LARGEST_ROLL, LARGEST_ROLL) if rng.random() < 0.45 else rng.normal(0, 0.12)
    gain = camera.log_uniform(rng, *EYE_DISTANCES) * np.exp(1j * roll) / axis
    skew = gain * axis / axis.conjugate() * complex(rng.normal(0, 0.03), rng.normal(0, 0.015))
    shift = EYES_AT + complex(*rng.uniform(-2, 2, 2)) - gain * middle - skew * middle.conjugate()
    picture = camera.warp(camera.through_lens(rng, portrait.picture, abs(gain)), gain, shift, (SIDE, SIDE), skew)
    seen = Portrait(picture, gain * portrait.landmarks + skew * portrait.landmarks.conj() + shift, np.empty(0), "")
    (middle, axis), landmarks, picture = seen.eye_line, seen.landmarks, picture.astype(np.float32)

    room, unit = camera.any_of(rng, scenery), abs(axis)
    direction, is_photograph = portrait.head, not portrait.truth
    if rng.random() < synthesis.background * is_photograph:
        view = camera.random_view(rng, room, camera.log_uniform(rng, 0.5, 2), SIDE)
        picture = head.replace_background(picture, landmarks, axis, view * np.float32(rng.uniform(0.4, 1.3)))
    if rng.random() < synthesis.glasses * is_photograph:
        clutter.add_spectacles(rng, picture, middle, axis)
    if rng.random() < synthesis.glare / 2:
        for eye in (middle - axis / 2, middle + axis / 2):
            clutter.add_glare(rng, picture, eye, unit)
    if rng.random() < synthesis.mask * is_photograph:
        clutter.add_mask(rng, picture, middle, axis)
    elif rng.random() < synthesis.dark_lenses * is_photograph:
        level, seed = float(picture[44:84, 44:84].mean()), rng.integers(1 << 31)
        for eye in (middle - axis / 2, middle + axis / 2):
            clutter.add_dark_lens(np.random.default_rng(seed), picture, eye, axis, level)
    elif rng.random() < 4 * synthesis.cover:
        if rng.random() < 0.4:  # a patch or hair
            clutter.add_cover(rng, picture, middle + rng.choice([-0.55, 0.55, -0.8j]) * axis, unit, room)
        else:  # a hand, a cup or a mask
            mouth = middle + complex(rng.normal(0, 0.4), rng.uniform(0.95, 1.5)) * axis
            clutter.add_cover(rng, picture, mouth, unit * rng.uniform(1, 1.5), room)
    if rng.random() < synthesis.head_turn * is_photograph:
        turn = complex(*(rng.uniform(-most, most) for most in (largest_turn.real, largest_turn.imag)))
        picture, landmarks = head.turn_head(picture, landmarks, middle, axis, turn)
        direction += turn
    if rng.random() < synthesis.blur / 2:
        picture = camera.out_of_focus(rng, picture, unit)
    picture = camera.through_sensor(rng, picture)
    reaches = np.full(4, np.inf)  # above, below, left and right of the eyes' midpoint, in eye distances
    if rng.random() < synthesis.close_up:
        reaches = rng.uniform((0.25, 0.35, 0.7, 0.7), (1.0, 1.2, 1.6, 1.6))
    elif rng.random() < 4 * synthesis.cover:
        edge = rng.integers(4)
        reaches[edge] = rng.uniform(*((0.2, 0.9), (0.65, 1.6), (0.55, 1.2), (0.55, 1.2))[edge])
    return Portrait(camera.cut_by_the_frame(picture, middle, unit * reaches), landmarks, np.empty(0), "", direction)


def in_pixels(line: EyeLine) -> tuple[complex, complex]:
    return complex(line.x, line.y) / 256, complex(line.dx, line.dy) / 256


def put_false_alarms(
    examples: Examples, scan: Scan, threshold: int, scenery: Sequence[np.ndarray], rng: np.random.Generator
) -> None:
    """Replace the last part of the examples with places where the detector is wrong."""
    places = _suspect_places(scan, threshold, scenery, rng)
    for index in counted(range(round(len(examples) * (1 - FALSE_ALARM_SHARE)), len(examples)), "false alarms"):
        examples.put(index, _false_alarm(*next(places), examples.shapes.shape[1], rng))


def harden_false_alarms(
    examples: Examples,
    scan: Scan,
    threshold: int,
    scenery: Sequence[np.ndarray],
    score: Callable[[np.ndarray, EyeLine], int],
    rng: np.random.Generator,
) -> None:
    """Replace half the false alarms with ones that fool the face cascade too: each the best of many by `score`."""
    places = _suspect_places(scan, threshold, scenery, rng)
    for index in counted(range(round(len(examples) * (1 - FALSE_ALARM_SHARE / 2)), len(examples)), "hard false alarms"):
        hardest = max(islice(places, HARDEST_OF), key=lambda place: score(*place))
        examples.put(index, _false_alarm(*hardest, examples.shapes.shape[1], rng))


def _suspect_places(
    scan: Scan, threshold: int, scenery: Sequence[np.ndarray], rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, EyeLine]]:
    """Without end, face-free frames with a place that the detector takes for a face."""
    while True:
        frame = camera.random_view(rng, camera.any_of(rng, scenery), camera.log_uniform(rng, 0.5, 2.5), 480)
        if rng.random() < 0.25:
            frame = camera.through_sensor(rng, frame)
        yield from ((frame, line) for line in candidates(scan(frame, threshold, ALL_LEVELS)))
        # A random place as well: it is what a track sees when its face has gone.
        x, y = (256 * rng.integers(60, 420, 2)).tolist()
        yield frame, EyeLine(x, y, round(256 * camera.log_uniform(rng, 30, 100)), 0)


def _false_alarm(frame: np.ndarray, line: EyeLine, point_count: int, rng: np.random.Generator) -> Example:
    middle, axis = in_pixels(line)
    gain = camera.log_uniform(rng, *EYE_DISTANCES) / axis
    softened = cv2.GaussianBlur(frame, (0, 0), 0.35 / abs(gain)) if abs(gain) < 0.7 else frame
    picture = camera.warp(softened, gain, EYES_AT - gain * middle, (SIDE, SIDE))
    # Else a cheap camera's noise, which every face has, would itself tell faces from rooms.
    picture = camera.through_sensor(rng, picture) if rng.random() < 0.4 else picture
    if rng.random() < 0.12:  # nor may the frame's edge
        picture = camera.cut_by_the_frame(picture, EYES_AT, abs(gain * axis) * rng.uniform(0.3, 1.6, 4))
    return Example(picture, np.full(point_count, np.nan, complex), EYES_AT, gain * axis, (0.0,))
