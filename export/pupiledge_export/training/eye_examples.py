"""Training pictures for the eye cascade."""

from collections.abc import Sequence

import numpy as np

from pupiledge_export.recipe import Synthesis
from pupiledge_export.synthesis import camera, clutter
from pupiledge_export.synthesis.eye import EYE_DISTANCE, SHAPE, EditableEye
from pupiledge_export.training.examples import Example, Examples, gather
from pupiledge_export.training.portraits import Portrait

EYE_DISTANCES = (27, 76)  # pixels; the runtime reduces a larger face to about this range before sampling it
SURELY_SHUT_GAP, SURELY_OPEN_GAP = 0.1, 0.2  # MUCT marks shut lids up to 0.2 apart, so gaps between these are unknown
HALF_HEIGHT = 0.63  # of a picture at its largest eye distance, in eye distances


def eye_examples(
    portraits: Sequence[Portrait],
    scenery: Sequence[np.ndarray],
    synthesis: Synthesis,
    joint: bool,
    count: int,
    rng: np.random.Generator,
) -> Examples:
    """Each shows a right eye, or a left one mirrored; with `joint`, both eyes."""
    usable = [portrait for portrait in portraits if np.isfinite(portrait.pupils).all() or _is_shut(portrait)]
    usable = [portrait for portrait in usable or portraits for _ in range(_rarity(portrait))]
    order = rng.permutation(len(usable))

    def make(index: int) -> Example:
        portrait = usable[order[index // 2 % len(usable)]]
        return _example(portrait.mirrored() if index % 2 else portrait, scenery, synthesis, joint, rng)

    return gather(make, count, "eye pictures")


def _rarity(portrait: Portrait) -> int:
    """How often a face is used. Few look aside or have narrow eyes, and no synthetic one is as good."""
    middle, axis = portrait.eye_line
    aside = abs(((portrait.pupils.mean() - middle) / axis).real)
    narrow = _lid_gap(portrait.landmarks[36:42]) + _lid_gap(portrait.landmarks[42:48]) < 2 * SURELY_OPEN_GAP
    return 2 if aside > 0.04 or narrow else 1


def _lid_gap(outline: np.ndarray) -> float:
    return float(((outline[4] + outline[5] - outline[1] - outline[2]) / (2 * (outline[3] - outline[0]))).imag)


def _is_shut(portrait: Portrait) -> bool:
    return max(_lid_gap(portrait.landmarks[36:42]), _lid_gap(portrait.landmarks[42:48])) < SURELY_SHUT_GAP


def _example(
    portrait: Portrait, scenery: Sequence[np.ndarray], synthesis: Synthesis, joint: bool, rng: np.random.Generator
) -> Example:
    half_size = complex(HALF_HEIGHT + 0.5 * joint, HALF_HEIGHT)
    middle, axis = portrait.eye_line
    centre, gain = 1.3 * EYE_DISTANCE * half_size, EYE_DISTANCE / axis
    shift = centre - gain * (middle if joint else middle - axis / 2)
    upright = camera.warp(portrait.picture, gain, shift, _shape(centre), sharp=True).astype(np.float32)
    landmarks, pupils = gain * portrait.landmarks + shift, gain * portrait.pupils + shift

    points, visible, gaps = [], [], []
    for outline, pupil, corners in [(landmarks[36:42], pupils[0], (0, 3)), (landmarks[42:48], pupils[1], (3, 0))][
        : 1 + joint
    ]:
        pupil, gap = _change_eye(upright, outline, complex(pupil), synthesis, rng)
        eye = complex(outline[0] + outline[3]) / 2
        if rng.random() < synthesis.shadow:
            clutter.add_shadow(rng, upright, eye, EYE_DISTANCE)
        if rng.random() < synthesis.glasses:
            clutter.add_frame(rng, upright, eye, EYE_DISTANCE)
        if rng.random() < synthesis.glare:
            clutter.add_glare(rng, upright, eye, EYE_DISTANCE)
        covered = rng.random() < synthesis.cover
        if covered:
            clutter.add_cover(rng, upright, eye, EYE_DISTANCE, camera.any_of(rng, scenery))
        points += [outline[corners[0]], outline[corners[1]], eye if covered else pupil]
        visible.append(float(not covered))
        gaps.append(np.nan if covered else gap)
    if rng.random() < synthesis.cover:
        view = camera.random_view(rng, camera.any_of(rng, scenery), camera.log_uniform(rng, 0.7, 4), upright.shape[1])
        upright, points = view[: len(upright)], [np.nan] * len(points)
        visible, gaps = [0.0] * len(visible), [np.nan] * len(gaps)

    scale = camera.log_uniform(rng, *EYE_DISTANCES) / EYE_DISTANCE
    gain = scale * np.exp(1j * rng.normal(0, 0.2))
    skew = gain * complex(rng.normal(0, 0.04), rng.normal(0, 0.025))
    shape = _shape(EYE_DISTANCES[1] * half_size)
    origin = complex(shape[1] / 2 - rng.random(), shape[0] / 2 - rng.random())
    shift = origin - gain * centre - skew * centre.conjugate()
    picture = camera.warp(camera.through_lens(rng, upright, scale), gain, shift, shape, skew)
    truth = gain * np.array(points, complex) + skew * np.conj(points) + shift
    stretch = ((gain - skew) / (gain + skew)).real
    return Example(
        camera.through_sensor(rng, picture),
        truth,
        origin,
        (gain + skew) * EYE_DISTANCE,
        tuple(visible),
        tuple(gap * stretch for gap in gaps),
    )


def _shape(half_size: complex) -> tuple[int, int]:
    return round(2 * half_size.imag), round(2 * half_size.real)


def _change_eye(
    picture: np.ndarray, outline: np.ndarray, pupil: complex, synthesis: Synthesis, rng: np.random.Generator
) -> tuple[complex, float]:
    """Perhaps change the gaze and the lid in place. Returns the pupil and the lid gap."""
    gap = _lid_gap(outline)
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
