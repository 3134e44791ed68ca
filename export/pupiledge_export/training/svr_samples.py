"""Training samples for the SVR patch expert: eyes as the device samples them, and labelled patches of those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels import svr
from pupiledge.errors import PupiledgeError
from pupiledge.model.parts import OUTLINE_POINTS, PLACES, TEMPLATE_SIDE
from pupiledge_export.recipe import SvrRecipe
from pupiledge_export.synthesis import camera
from pupiledge_export.synthesis.eye import EYE_DISTANCE, SHAPE, EditableEye
from pupiledge_export.training.portraits import Portrait, as_complex, as_pairs
from pupiledge_export.training.progress import counted

EYE_DISTANCES = (36, 96)  # pixels
CORNER_NOISE = 0.012  # eye distances; about what the eye cascade leaves
NEAR_SHARE = 0.4  # of an eye's patches are drawn near its pupil, or few would have a label above 0
RIGHT_EYE = list(OUTLINE_POINTS[0])


class EyeArea(NamedTuple):
    samples: np.ndarray  # (51, 51), before preprocessing
    distances: np.ndarray  # (729,) from each place to the pupil, in samples; infinite outside the lids


def eye_areas(portraits: Sequence[Portrait], recipe: SvrRecipe, rng: np.random.Generator) -> list[EyeArea]:
    """Right eyes and mirrored left ones. Those of one portrait are neighbours, so a cut of the list parts faces."""
    usable = [p for p in portraits if np.isfinite([*p.pupils, *p.landmarks[36:48]]).all()]
    areas = []
    for index in counted(range(recipe.eyes if usable else 0), "SVR eyes"):
        portrait = usable[index * len(usable) // recipe.eyes]
        area = _area(portrait.mirrored() if index % 2 else portrait, recipe, rng)
        if np.isfinite(area.distances).any():
            areas.append(area)
    if len(areas) < 10:
        raise PupiledgeError("the SVR patch expert needs open eyes with labelled lids and pupils")
    return areas


def _area(portrait: Portrait, recipe: SvrRecipe, rng: np.random.Generator) -> EyeArea:
    middle, axis = portrait.eye_line
    gain = EYE_DISTANCE / axis
    shift = complex(SHAPE[1], SHAPE[0]) / 2 - gain * (middle - axis / 2)
    upright = camera.warp(portrait.picture, gain, shift, SHAPE, sharp=True).astype(np.float32)
    outline, pupil = gain * portrait.landmarks[RIGHT_EYE] + shift, complex(gain * portrait.pupils[0] + shift)
    if rng.random() < recipe.slid_iris:
        eye = EditableEye(upright, outline, pupil)
        eye.slide_iris(rng)
        pupil = eye.pupil

    scale = camera.log_uniform(rng, *EYE_DISTANCES) / EYE_DISTANCE
    shape = round(scale * SHAPE[0]), round(scale * SHAPE[1])
    picture = camera.through_sensor(rng, camera.warp(camera.through_lens(rng, upright, scale), scale, 0, shape))
    lids = np.rint(256 * scale * as_pairs(outline)).astype(np.int64)
    guessed = lids + np.rint(rng.normal(0, 256 * scale * EYE_DISTANCE * CORNER_NOISE, lids.shape)).astype(np.int64)
    places = svr.positions(guessed, 1, PLACES).reshape(-1, 2)
    distances = abs(as_complex(places) - 256 * scale * pupil) * (svr.AREA_SIDE - 1)
    distances /= max(abs(complex(*(guessed[3] - guessed[0]))), 1)
    return EyeArea(svr.sample_area(picture, guessed, 1), np.where(svr.within(lids, 1, places), distances, np.inf))


def labelled_patches(
    areas: Sequence[EyeArea], recipe: SvrRecipe, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(n, 625) patches with no mean and about unit length, and their Gaussian labels. None lies outside the lids."""
    patches = np.empty((len(areas), recipe.patches, TEMPLATE_SIDE**2))
    labels = np.empty(patches.shape[:2])
    for index, (samples, distances) in enumerate(areas):
        inside = np.isfinite(distances)
        near = np.exp(-((distances - distances.min()) ** 2) / (2 * recipe.sigma**2))
        chances = NEAR_SHARE * near / near.sum() + (1 - NEAR_SHARE) * inside / inside.sum()
        chosen = rng.choice(len(chances), recipe.patches, p=chances)
        area = svr.preprocess(samples, recipe.equalise, recipe.blur, recipe.sobel)
        rows, columns = np.divmod(chosen, PLACES)
        values = svr.patches(area)[rows, columns].reshape(len(chosen), -1)
        contrasts = svr.spreads(area)[rows, columns, None] / TEMPLATE_SIDE
        patches[index] = (values - values.mean(axis=1, keepdims=True)) / contrasts
        labels[index] = np.exp(-(distances[chosen] ** 2) / (2 * recipe.sigma**2))
    return patches.reshape(labels.size, -1), labels.ravel()
