"""Training pictures for the face cascade and the detector."""

from collections.abc import Iterator, Sequence

import numpy as np

from pupiledge.backends.base import Scan
from pupiledge.faces import EyeLine, candidates
from pupiledge.kernels.detector import ALL_LEVELS
from pupiledge_export.recipe import Synthesis
from pupiledge_export.synthesis import camera, clutter, head
from pupiledge_export.training.examples import Example, Examples, gather
from pupiledge_export.training.portraits import Portrait
from pupiledge_export.training.progress import counted

SIDE = 128
EYE_DISTANCES = (29, 38)  # pixels; the runtime reduces a larger face to about this range before sampling it
EYES_AT = complex(64, 50)
FALSE_ALARM_SHARE = 0.3
LARGEST_ROLL = np.radians(38)


def face_examples(
    portraits: Sequence[Portrait],
    scenery: Sequence[np.ndarray],
    synthesis: Synthesis,
    points: Sequence[int],
    count: int,
    rng: np.random.Generator,
) -> Examples:
    """`origins` and `axes` hold each face's eye line."""

    def make(index: int) -> Example:
        portrait = portraits[index // 2 % len(portraits)]
        seen = _seen_again(portrait.mirrored() if index % 2 else portrait, scenery, synthesis, rng)
        return Example(seen.picture, seen.landmarks[list(points)], *seen.eye_line)

    return gather(make, count, "face pictures")


def _seen_again(
    portrait: Portrait, scenery: Sequence[np.ndarray], synthesis: Synthesis, rng: np.random.Generator
) -> Portrait:
    middle, axis = portrait.eye_line
    roll = rng.uniform(-LARGEST_ROLL, LARGEST_ROLL) if rng.random() < 0.45 else rng.normal(0, 0.12)
    gain = camera.log_uniform(rng, *EYE_DISTANCES) * np.exp(1j * roll) / axis
    skew = gain * axis / axis.conjugate() * complex(rng.normal(0, 0.03), rng.normal(0, 0.015))
    shift = EYES_AT + complex(*rng.uniform(-2, 2, 2)) - gain * middle - skew * middle.conjugate()
    picture = camera.warp(camera.through_lens(rng, portrait.picture, abs(gain)), gain, shift, (SIDE, SIDE), skew)
    seen = Portrait(picture, gain * portrait.landmarks + skew * portrait.landmarks.conj() + shift, np.empty(0), "")
    (middle, axis), landmarks, picture = seen.eye_line, seen.landmarks, picture.astype(np.float32)

    room, unit = scenery[rng.integers(len(scenery))], abs(axis)
    if rng.random() < synthesis.background:
        view = camera.random_view(rng, room, camera.log_uniform(rng, 0.5, 2), SIDE)
        picture = head.replace_background(picture, landmarks, axis, view * np.float32(rng.uniform(0.4, 1.3)))
    for add, share in ((clutter.add_frame, synthesis.glasses), (clutter.add_glare, synthesis.glare)):
        if rng.random() < share / 2:
            for eye in (middle - axis / 2, middle + axis / 2):
                add(rng, picture, eye, unit)
    if rng.random() < 2 * synthesis.cover:
        over = rng.choice([-0.55, 0.55, complex(rng.normal(0, 0.5), rng.uniform(0.9, 1.6)), -0.8j])
        clutter.add_cover(rng, picture, middle + over * axis, unit, room)
    if rng.random() < synthesis.head_turn:
        turn = complex(rng.uniform(-0.35, 0.35), rng.uniform(-0.35, 0.35))
        picture, landmarks = head.turn_head(picture, landmarks, middle, axis, turn)
    if rng.random() < synthesis.cover:  # the frame's edge cuts the head
        top, bottom = round(middle.imag - unit * rng.uniform(0.4, 1.3)), round(middle.imag + unit * rng.uniform(0.9, 2))
        picture = picture[np.clip(np.arange(SIDE), top, bottom)]
    return Portrait(camera.through_sensor(rng, picture), landmarks, np.empty(0), "")


def in_pixels(line: EyeLine) -> tuple[complex, complex]:
    return complex(line.x, line.y) / 256, complex(line.dx, line.dy) / 256


def put_false_alarms(
    examples: Examples, scan: Scan, threshold: int, scenery: Sequence[np.ndarray], rng: np.random.Generator
) -> None:
    """Replace the last part of the examples with places where the detector is wrong."""
    alarms = _false_alarms(scan, threshold, scenery, examples.shapes.shape[1], rng)
    for index in counted(range(round(len(examples) * (1 - FALSE_ALARM_SHARE)), len(examples)), "false alarms"):
        examples.put(index, next(alarms))


def _false_alarms(
    scan: Scan, threshold: int, scenery: Sequence[np.ndarray], point_count: int, rng: np.random.Generator
) -> Iterator[Example]:
    """Without end, face-free pictures centred on what the detector takes for a face."""
    while True:
        room = scenery[rng.integers(len(scenery))]
        frame = camera.through_sensor(rng, camera.random_view(rng, room, camera.log_uniform(rng, 0.5, 3), 480))
        lines = [in_pixels(line) for line in candidates(scan(frame, threshold, ALL_LEVELS))]
        # A random place as well: it is what a track sees when its face has gone.
        lines += [(complex(*rng.uniform(60, 420, 2)), complex(camera.log_uniform(rng, 30, 100)))] * (rng.random() < 0.2)
        for middle, axis in lines:
            gain = camera.log_uniform(rng, *EYE_DISTANCES) / axis
            softened = camera.through_lens(rng, frame, abs(gain)) if abs(gain) < 0.7 else frame
            picture = camera.warp(softened, gain, EYES_AT - gain * middle, (SIDE, SIDE))
            yield Example(picture, np.full(point_count, np.nan, complex), EYES_AT, gain * axis, (0.0,))
