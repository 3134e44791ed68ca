"""Training pictures for the eye cascade."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pupiledge_export.datasets.face import MODEL_LABELLED
from pupiledge_export.recipe import Synthesis
from pupiledge_export.synthesis import camera, clutter
from pupiledge_export.synthesis.eye import EYE_DISTANCE, SHAPE, EditableEye
from pupiledge_export.training.examples import Example, Examples, gather
from pupiledge_export.training.portraits import UNKNOWN, Portrait, lid_gap, shut_by_gap
from pupiledge_export.training.rendered import RenderedPortraits
from pupiledge_export.training.sitters import sitters

EYE_DISTANCES = (27, 76)  # pixels; the runtime reduces a larger face to about this range before sampling it
SURELY_SHUT_GAP, SURELY_OPEN_GAP = 0.1, 0.2  # MUCT marks shut lids up to 0.2 apart, so gaps between these are unknown
DARK_LENS_SHADE = 0.5  # eyes darker than this share of the cheeks are mostly behind sunglasses
HALF_HEIGHT = 0.63  # of a picture at its largest eye distance, in eye distances


def eye_examples(
    portraits: Sequence[Portrait],
    scenery: Sequence[np.ndarray],
    synthesis: Synthesis,
    joint: bool,
    count: int,
    rng: np.random.Generator,
    rendered: RenderedPortraits | None = None,
    share: float = 0.0,
) -> Examples:
    """Each shows a right eye, or a left one mirrored; with `joint`, both eyes. A `share` of them are rendered."""
    # Labellers mark eyes that they cannot see, which would teach that a dark lens is an open eye.
    bare = [portrait for portrait in portraits if _shade(portrait) > DARK_LENS_SHADE] or portraits
    faces = sitters([portrait for portrait in bare for _ in range(_rarity(portrait))], rendered, share, rng)

    def pairs() -> Iterator[Example]:
        """Some twins differ only by a reflection, so that even photographs can teach that it moves no gaze."""
        for first, second in zip(faces, faces, strict=True):
            if not first.truth and rng.random() < synthesis.screen:
                seed = rng.integers(1 << 62)
                for reflections in (None, rng):
                    example = _example(first, scenery, synthesis, joint, np.random.default_rng(seed), reflections)
                    yield example._replace(reflected=reflections is not None)
            else:
                for twin in (first, second):
                    reflects = twin.truth and rng.random() < synthesis.screen
                    yield _example(twin, scenery, synthesis, joint, rng, rng if reflects else None)

    examples = pairs()
    return gather(lambda _: next(examples), count, "eye pictures")


def _shade(portrait: Portrait) -> float:
    """The grey of the brighter eye, as a share of that of the cheeks and nose."""
    middle, axis = portrait.eye_line
    gain = 40 / axis
    band = camera.warp(portrait.picture, gain, 48 + 24j - gain * middle, (64, 96))
    eyes = [np.percentile(band[21:33, x - 8 : x + 8], 70) for x in (28, 68)]
    return float(max(eyes) / (np.median(band[44:56, 24:72]) + 1))


def _rarity(portrait: Portrait) -> int:
    """How often a face is used: most if it looks aside or has narrow eyes, and least if its pupils are unknown."""
    middle, axis = portrait.eye_line
    aside = abs(((portrait.pupils.mean() - middle) / axis).real)
    gaps = lid_gap(portrait.landmarks[36:42]), lid_gap(portrait.landmarks[42:48])
    if not (np.isfinite(portrait.pupils).all() or max(gaps) < SURELY_SHUT_GAP):
        return 1
    return 8 if aside > 0.04 or sum(gaps) < 2 * SURELY_OPEN_GAP else 4


def _example(
    portrait: Portrait,
    scenery: Sequence[np.ndarray],
    synthesis: Synthesis,
    joint: bool,
    rng: np.random.Generator,
    reflections: np.random.Generator | None,
) -> Example:
    """With `reflections`, a screen is mirrored before each eye. That takes no number from `rng`."""
    half_size = complex(HALF_HEIGHT + 0.5 * joint, HALF_HEIGHT)
    middle, axis = portrait.eye_line
    centre, gain = 1.3 * EYE_DISTANCE * half_size, EYE_DISTANCE / axis
    shift = centre - gain * (middle if joint else middle - axis / 2)
    upright = _upright(portrait, gain, shift, _shape(centre)).astype(np.float32)
    landmarks, pupils = gain * portrait.landmarks + shift, gain * portrait.pupils + shift

    eyes = [
        _dress_eye(
            upright, portrait, side, landmarks[36 + 6 * side : 42 + 6 * side], pupils[side], scenery, synthesis, rng
        )
        for side in range(1 + joint)
    ]
    if reflections:
        for eye in eyes:
            place = (eye.points[0] + eye.points[1]) / 2
            clutter.add_screen(reflections, upright, place, EYE_DISTANCE, camera.any_of(reflections, scenery))
    if rng.random() < synthesis.mask and not portrait.truth:
        clutter.add_mask(rng, upright, gain * middle + shift, EYE_DISTANCE)
    gaze, head = portrait.truth.gaze if portrait.truth else 0j, portrait.head
    if rng.random() < synthesis.cover:
        view = camera.random_view(rng, camera.any_of(rng, scenery), camera.log_uniform(rng, 0.7, 4), upright.shape[1])
        upright, eyes, gaze, head = view[: len(upright)], [_Eye((np.nan,) * 3)] * len(eyes), UNKNOWN, UNKNOWN
    if rng.random() < synthesis.blur:
        upright = camera.out_of_focus(rng, upright, EYE_DISTANCE)
    points = [point for eye in eyes for point in eye.points]

    scale = camera.log_uniform(rng, *EYE_DISTANCES) / EYE_DISTANCE
    gain = scale * np.exp(1j * rng.normal(0, 0.2))
    skew = gain * complex(rng.normal(0, 0.04), rng.normal(0, 0.025))
    shape = _shape(EYE_DISTANCES[1] * half_size)
    origin = complex(shape[1] / 2 - rng.random(), shape[0] / 2 - rng.random())
    shift = origin - gain * centre - skew * centre.conjugate()
    picture = camera.warp(camera.through_lens(rng, upright, scale), gain, shift, shape, skew)
    truth = gain * np.array(points, complex) + skew * np.conj(points) + shift
    stretch = ((gain - skew) / (gain + skew)).real
    picture = camera.through_sensor(rng, picture)
    if rng.random() < synthesis.close_up / 2:
        reaches = np.array([*rng.uniform((0.25, 0.35), 0.7), 0.5 * joint + rng.uniform(0.27, 0.7), np.inf])
        picture = camera.cut_by_the_frame(picture, origin, abs(gain) * EYE_DISTANCE * reaches)
    _, visible, gaps, shut = zip(*eyes, strict=True)
    gaps = tuple(gap * stretch for gap in gaps)
    axis = (gain + skew) * EYE_DISTANCE
    return Example(picture, truth, origin, axis, visible, gaps, shut, gaze, head, bool(portrait.truth))


@lru_cache(1)
def _upright(portrait: Portrait, gain: complex, shift: complex, shape: tuple[int, int]) -> np.ndarray:
    """A photograph's twin comes next, and this is the dearest step."""
    return camera.warp(portrait.picture, gain, shift, shape, sharp=True)


class _Eye(NamedTuple):
    points: tuple[complex, ...]  # outer corner, inner corner, pupil
    visible: float = 0.0
    gap: float = np.nan
    shut: float = np.nan


def _dress_eye(
    picture: np.ndarray,
    portrait: Portrait,
    side: int,
    outline: np.ndarray,
    pupil: complex,
    scenery: Sequence[np.ndarray],
    synthesis: Synthesis,
    rng: np.random.Generator,
) -> _Eye:
    """Change one eye in place. A render has most changes already, so it gets only half the clutter."""
    if truth := portrait.truth:
        seen, gap, shut, often = truth.seen[side], truth.gaps[side], truth.shut[side], 0.5
    else:
        pupil, gap = _change_eye(picture, outline, complex(pupil), synthesis, rng)
        if np.isnan(gap) and np.isfinite(pupil) and portrait.dataset.endswith(MODEL_LABELLED):
            gap = lid_gap(outline)  # unlike MUCT's, such narrow gaps are true, and they teach a smile or a low look
        seen, shut, often = True, shut_by_gap(gap), 1.0
    corners, middle = (outline[3 * side], outline[3 - 3 * side]), complex(outline[0] + outline[3]) / 2
    extras = (clutter.add_shadow, synthesis.shadow), (clutter.add_frame, synthesis.glasses)
    for add, share in (*extras, (clutter.add_glare, synthesis.glare)):
        if rng.random() < often * share:
            add(rng, picture, middle, EYE_DISTANCE)
    if rng.random() < often * synthesis.dark_lenses:
        clutter.add_dark_lens(rng, picture, middle, EYE_DISTANCE, float(picture.mean()))
    elif rng.random() < often * synthesis.dark_lenses:
        clutter.add_mirroring_lens(rng, picture, middle, EYE_DISTANCE, camera.any_of(rng, scenery))
    elif rng.random() < often * synthesis.cover:
        clutter.add_cover(rng, picture, middle, EYE_DISTANCE, camera.any_of(rng, scenery))
    elif seen:
        return _Eye((*corners, pupil), 1.0, gap, shut)
    return _Eye((*corners, middle))


def _shape(half_size: complex) -> tuple[int, int]:
    return round(2 * half_size.imag), round(2 * half_size.real)


def _change_eye(
    picture: np.ndarray, outline: np.ndarray, pupil: complex, synthesis: Synthesis, rng: np.random.Generator
) -> tuple[complex, float]:
    """Perhaps change the gaze and the lid in place. Returns the pupil and the lid gap."""
    gap = lid_gap(outline)
    if gap < SURELY_SHUT_GAP:
        return complex(outline[[1, 2, 4, 5]].mean()) - 0.5j, max(gap, 0.0) / 2
    if not gap > SURELY_OPEN_GAP:
        return pupil, np.nan
    gaze, lid = rng.random(), rng.random()
    changes_gaze, changes_lid = (
        gaze < synthesis.slid_iris + synthesis.painted_gaze,
        lid < synthesis.shut_lid + synthesis.lowered_lid,
    )
    width = (outline[3] - outline[0]).real
    if not ((changes_gaze or changes_lid) and np.isfinite(pupil) and 0.3 * SHAPE[1] < width < 0.85 * SHAPE[1]):
        return pupil, gap
    middle = complex(outline[0] + outline[3]) / 2
    left, top = round(middle.real) - SHAPE[1] // 2, round(middle.imag) - SHAPE[0] // 2
    corner = complex(left, top)
    eye = EditableEye(picture[top : top + SHAPE[0], left : left + SHAPE[1]], outline - corner, pupil - corner)
    gap_before = eye.gap
    if gaze < synthesis.slid_iris:
        eye.slide_iris(rng)
    elif changes_gaze:
        eye.paint_gaze(rng)
    if changes_lid:
        eye.close_lid(rng, 1.0 if lid < synthesis.shut_lid else rng.uniform(0.15, 0.9))
    return eye.pupil + corner, gap * eye.gap / max(gap_before, 0.1)
