"""What the face cascade and the eye cascade each start from, and what they are taught."""

import numpy as np

from pupiledge.engine import Kernels
from pupiledge.engine.base import Scan
from pupiledge.engine.kernels.detector import ALL_LEVELS
from pupiledge.model.parts import EYE_SCORES, EYE_SIDES, FACE_SCORES, ONE_Q12, Cascade
from pupiledge.vision.faces import candidates
from pupiledge_export.recipe import Recipe
from pupiledge_export.training.descent import Task
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.face_examples import in_pixels
from pupiledge_export.training.portraits import as_complex, as_pairs, procrustes_mean
from pupiledge_export.training.shapes import Shapes

ACCURATE = 0.05  # eye distances; `confidence` is the chance that the pupil is this near the truth
SURELY_LOST = 1.6  # times a stage's reach; shapes between the two teach the scores nothing
MEAN_SHAPE_EXAMPLES = 20_000


def _jittered(
    origins: np.ndarray, axes: np.ndarray, spread: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Mostly as near as on a quiet video, sometimes as far as after a jerk of the head."""
    size = spread * rng.choice([0.4, 1.0, 2.2], len(origins), p=[0.5, 0.35, 0.15])
    shift, turn = (as_complex(rng.normal(0, 1, (len(origins), 2))) for _ in range(2))
    return origins + axes * shift * size, axes * np.exp(turn * (0.03 + 0.5 * size))


def _found(error: np.ndarray, reach: float) -> np.ndarray:
    """1 within reach, 0 far beyond it or with nothing to find, NaN between."""
    return np.where(error < reach, 1.0, np.where(error < SURELY_LOST * reach, np.nan, 0.0))


def _empty_cascade(mean_shape: np.ndarray, points: tuple[str, ...], scores: tuple[str, ...], realigns: bool) -> Cascade:
    return Cascade(np.rint(ONE_Q12 * as_pairs(mean_shape)).astype(np.int16), (), points, scores, realigns)


def face_task(kernels: Kernels, examples: Examples, scan: Scan, recipe: Recipe) -> tuple[Task, Cascade]:
    mean = procrustes_mean(examples.shapes[examples.visible[:, 0] > 0][:MEAN_SHAPE_EXAMPLES])
    mean /= (mean[2:4].sum() - mean[:2].sum()) / 2

    # Up to four of the detector's boxes for each picture, right or wrong; the true line where it has none.
    boxes = np.stack([examples.origins, examples.axes], axis=-1)[:, None].repeat(4, axis=1)
    for index in np.flatnonzero(examples.visible[:, 0]):
        hits = scan(examples.pictures[index], recipe.thresholds.still_hit, ALL_LEVELS)
        if lines := [in_pixels(line) for line in candidates(hits)]:
            boxes[index] = [lines[0], *(lines * 4)[:3]]

    def draw_starts(which: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        middles, axes = boxes[which, rng.integers(0, 4, len(which))].T
        kind = rng.random(len(which))
        tracked, astray = (kind < 0.3) | (examples.visible[which, 0] == 0), kind > 0.92
        middles, axes = (
            np.where(tracked, examples.origins[which], middles),
            np.where(tracked, examples.axes[which], axes),
        )
        middles, axes = _jittered(middles, axes, recipe.face.start_spread, rng)
        middles += astray * axes * as_complex(rng.normal((0, 0.3), 0.6, (len(which), 2)))
        axes *= np.exp(astray * rng.normal(-0.2, 0.35, len(which)))
        return middles - axes * mean[:4].mean(), axes

    def eye_error(shapes: Shapes) -> np.ndarray:
        return shapes.errors[:, :4].mean(axis=1)

    importance = np.where((np.array(recipe.face_points) >= 36) & (np.array(recipe.face_points) < 48), 3.0, 1.0)
    importance *= 4 / importance.sum()

    def step_weights(shapes: Shapes, reach: float) -> np.ndarray:
        return (eye_error(shapes) < SURELY_LOST * reach)[:, None] * importance

    def score_lesson(shapes: Shapes, reach: float) -> tuple[np.ndarray, np.ndarray]:
        return _found(eye_error(shapes), reach)[:, None], np.ones((len(shapes.which), 1))

    task = Task("face", kernels, examples, recipe.point_names("face"), [True], draw_starts, step_weights, score_lesson)
    return task, _empty_cascade(mean, recipe.point_names("face"), FACE_SCORES, realigns=True)


def eye_task(kernels: Kernels, examples: Examples, recipe: Recipe) -> tuple[Task, Cascade]:
    eye_count = 1 + recipe.joint_eyes
    upright = (examples.shapes - examples.origins[:, None]) / examples.axes[:, None]

    def draw_starts(which: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return _jittered(examples.origins[which], examples.axes[which], recipe.eye.start_spread, rng)

    def by_eye(shapes: Shapes) -> np.ndarray:
        return shapes.errors.reshape(-1, eye_count, 3)

    def step_weights(shapes: Shapes, reach: float) -> np.ndarray:
        near = by_eye(shapes)[..., :2].mean(axis=2) < SURELY_LOST * reach
        seen = np.maximum(examples.visible[shapes.which], 0.2)
        return ((near * seen)[..., None] * (0.7, 0.7, 1.0)).reshape(len(near), -1)

    def score_lesson(shapes: Shapes, reach: float) -> tuple[np.ndarray, np.ndarray]:
        errors, visible = by_eye(shapes), examples.visible[shapes.which]
        found = _found(errors[..., :2].mean(axis=2), reach)
        presence = np.where(visible == 0, 0.0, found)
        gap = np.where(found == 1, examples.gaps[shapes.which], np.nan)
        accuracy = np.where(presence == 0, 0.0, (1 + np.tanh((ACCURATE - errors[..., 2]) / 0.02)) / 2)
        targets = np.stack([presence, gap, accuracy], axis=-1).reshape(len(errors), -1)
        return targets, np.tile((1.0, 0.4, 2.0), (len(errors), eye_count))

    is_logit = [True, False, True] * eye_count
    task = Task("eye", kernels, examples, recipe.point_names("eye"), is_logit, draw_starts, step_weights, score_lesson)
    scores = tuple(side + name for side in (EYE_SIDES if recipe.joint_eyes else ("",)) for name in EYE_SCORES)
    return task, _empty_cascade(np.nanmean(upright, axis=0), recipe.point_names("eye"), scores, realigns=False)
