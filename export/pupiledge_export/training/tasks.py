"""What each cascade starts from, and what it is taught."""

import numpy as np

from pupiledge.engine import Kernels
from pupiledge.engine.base import Scan
from pupiledge.engine.kernels.detector import ALL_LEVELS
from pupiledge.model.parts import FACE_SCORES, HEAD_SCORES, ONE_Q12, Cascade
from pupiledge.vision.faces import candidates
from pupiledge_export.recipe import Recipe
from pupiledge_export.training.descent import Task
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.face_examples import in_pixels
from pupiledge_export.training.network import of_twins
from pupiledge_export.training.portraits import as_complex, as_pairs, procrustes_mean
from pupiledge_export.training.shapes import Shapes

ACCURATE = 0.05  # eye distances; `confidence` is the chance that the pupil is this near the truth
SURELY_LOST = 1.6  # times a stage's reach; shapes between the two teach the scores nothing
MEAN_SHAPE_EXAMPLES = 20_000
EYE_STEP_WEIGHTS = (2.0, 2.0, 3.0)  # of the corners and the pupil
EYE_SCORE_WEIGHTS = {"presence": 1.0, "gap": 0.4, "accuracy": 2.0, "shut": 1.0}
# The spread of the directions across and down, and the most that a rare one counts.
USUAL_TURN, RARE_TURN_WEIGHT = (0.32, 0.14), (8.0, 40.0)
YAW_WEIGHT = 5.0  # or pitch, with its larger weights, would crowd yaw out
PHOTO_NOD_GAIN = 1.35  # a real nod changes a face less than a photograph's points and warps suggest
USUAL_GAZE, RARE_GAZE_WEIGHT = (0.45, 0.4), 2.5
TWINS_TURN = (0.1, 1.0)  # an expression is mostly taken for a nod
PUPIL_SHOWS_GAPS = (0.08, 0.16)  # in eye widths: from not at all to well enough
EYES_HEAD_WEIGHT = 0.5  # of the head's direction, which the eye cascade learns only for the gaze's sake
REFLECTION_WEIGHT = 4.0  # how strongly a photograph behind a reflection is taught the gaze that it has without
STEEP_GAZE = 0.66  # beyond 41 degrees the lids hide the iris, and such looks would teach that a low lid is a low gaze
BLIND_WEIGHT = 0.15  # of the gaze of a shut or hidden eye, which can only be guessed from the head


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


def _rarity(directions: np.ndarray, spread: tuple[float, float]) -> np.ndarray:
    """Large angles are rare. Counted only as often as they come, they would be learnt as smaller ones."""
    return np.exp((np.nan_to_num(directions) / spread) ** 2 / 2)


def _mean_shape(examples: Examples) -> np.ndarray:
    return np.nanmean((examples.shapes - examples.origins[:, None]) / examples.axes[:, None], axis=0)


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

    task = Task(
        "face", kernels, examples, recipe.point_names("face"), FACE_SCORES, draw_starts, step_weights, score_lesson
    )
    return task, _empty_cascade(mean, recipe.point_names("face"), FACE_SCORES, realigns=True)


def eye_task(kernels: Kernels, examples: Examples, recipe: Recipe) -> tuple[Task, Cascade]:
    eye_count = 1 + recipe.joint_eyes

    def draw_starts(which: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return _jittered(examples.origins[which], examples.axes[which], recipe.eye.start_spread, rng)

    def by_eye(shapes: Shapes) -> np.ndarray:
        return shapes.errors.reshape(-1, eye_count, 3)

    def step_weights(shapes: Shapes, reach: float) -> np.ndarray:
        near = by_eye(shapes)[..., :2].mean(axis=2) < SURELY_LOST * reach
        seen = np.maximum(examples.visible[shapes.which], 0.2)
        return ((near * seen)[..., None] * EYE_STEP_WEIGHTS).reshape(len(near), -1)

    def score_lesson(shapes: Shapes, reach: float) -> tuple[np.ndarray, np.ndarray]:
        errors, visible = by_eye(shapes), examples.visible[shapes.which]
        found = _found(errors[..., :2].mean(axis=2), reach)
        presence = np.where(visible == 0, 0.0, found)
        gap = np.where(found == 1, examples.gaps[shapes.which], np.nan)
        accuracy = np.where(presence == 0, 0.0, (1 + np.tanh((ACCURATE - errors[..., 2]) / 0.02)) / 2)
        # A pupil behind the lids is only guessed, however near the guess comes to its label.
        accuracy *= np.interp(np.nan_to_num(examples.gaps[shapes.which], nan=1), PUPIL_SHOWS_GAPS, (0, 1))
        shut = np.where(found == 1, examples.shut[shapes.which], np.nan)
        lessons = {"presence": presence, "gap": gap, "accuracy": accuracy, "shut": shut}
        targets = np.stack([lessons[name] for name in taught], axis=-1).reshape(len(errors), -1)
        weights = np.tile([EYE_SCORE_WEIGHTS[name] for name in taught], (len(errors), eye_count))
        if not recipe.gaze:
            return targets, weights
        gazes, heads = shapes.along_axes(examples.gazes), shapes.along_axes(examples.heads)
        return np.hstack([targets, gazes, heads]), np.hstack(
            [weights, direction_weights(shapes, reach) * examples.rendered[shapes.which, None]]
        )

    def direction_weights(shapes: Shapes, reach: float) -> np.ndarray:
        which, near = shapes.which, shapes.errors[:, :2].mean(axis=1) < SURELY_LOST * reach
        tells = (examples.visible[which, 0] > 0) & (examples.shut[which, 0] != 1)
        tells &= ~(abs(examples.gazes[which]) > STEEP_GAZE)
        rarity = np.minimum(_rarity(as_pairs(examples.gazes[which]), USUAL_GAZE).prod(axis=1), RARE_GAZE_WEIGHT)
        weights = np.column_stack([np.where(tells, rarity, BLIND_WEIGHT), np.full(len(which), EYES_HEAD_WEIGHT)])
        return (weights * near[:, None]).repeat(2, axis=1)

    def twin_weights(shapes: Shapes, reach: float) -> np.ndarray:
        which, weights = shapes.which, direction_weights(shapes, reach) * (1, 1, 0, 0)
        pull = np.where(examples.rendered[which], recipe.eye.twins, REFLECTION_WEIGHT * examples.reflected[which])
        return np.hstack([np.zeros((len(which), len(taught))), np.minimum(weights, of_twins(weights)) * pull[:, None]])

    points, scores = recipe.point_names("eye"), recipe.eye_scores
    taught = [name for name in EYE_SCORE_WEIGHTS if any(score.endswith(name) for score in scores)]
    twins = twin_weights if recipe.gaze else None
    task = Task("eye", kernels, examples, points, scores, draw_starts, step_weights, score_lesson, twins, recipe.gaze)
    return task, _empty_cascade(_mean_shape(examples), points, scores, realigns=False)


def head_task(kernels: Kernels, examples: Examples, recipe: Recipe) -> tuple[Task, Cascade]:
    """The mean face is laid on the eye line and stays there. Where the real one differs from it tells the pose."""
    assert recipe.head
    spread, twins, points = recipe.head.start_spread, recipe.head.twins, recipe.point_names("head")

    def draw_starts(which: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return _jittered(examples.origins[which], examples.axes[which], spread, rng)

    def score_lesson(shapes: Shapes, reach: float) -> tuple[np.ndarray, np.ndarray]:
        targets = shapes.along_axes(examples.heads)
        targets[~examples.rendered[shapes.which], 1] *= PHOTO_NOD_GAIN
        return targets, np.minimum(_rarity(targets, USUAL_TURN), RARE_TURN_WEIGHT) * (YAW_WEIGHT, 1)

    def twin_weights(shapes: Shapes, reach: float) -> np.ndarray:
        return twins * examples.rendered[shapes.which, None] * np.array(TWINS_TURN)

    task = Task(
        "head", kernels, examples, points, HEAD_SCORES, draw_starts, lambda *_: np.empty(0), score_lesson, twin_weights
    )
    return task, _empty_cascade(_mean_shape(examples), points, HEAD_SCORES, realigns=False)
