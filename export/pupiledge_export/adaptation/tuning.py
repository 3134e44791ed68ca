"""Teaching each eye stage the new camera, while holding it to what it knew.

Three things stand in for the original training data: blinks, glare and gaze painted on the new frames; the stage's
own former answers on an ordinary portrait; and a steady pull of every weight towards its former value.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from pupiledge import Tracker
from pupiledge.engine import choose_kernels
from pupiledge.engine.kernels.cascade import regress
from pupiledge.model.parts import GAZE_SCORES, HEAD_SCORES, ONE_Q12, Cascade, Stage
from pupiledge_export.adaptation.pictures import FOR_NEW_FRAMES, FOR_ONE_PORTRAIT, ordinary_portrait, varied
from pupiledge_export.adaptation.thawing import freeze, thaw
from pupiledge_export.recipe import Recipe, StageRecipe
from pupiledge_export.training.descent import Task, output_units
from pupiledge_export.training.network import Lesson
from pupiledge_export.training.portraits import Portrait
from pupiledge_export.training.tasks import eye_task
from pupiledge_export.training.threads import one_thread

PICTURES_PER_FRAME = 40  # painting one costs more than all that is learnt from it
FEWEST_PICTURES, MOST_PICTURES = 3000, 20_000
PASSES = 24  # over the pictures, each time from new starts
ROUND = 2048  # examples between two pulls
REHEARSAL = 0.4  # the share of a round that shows the ordinary portrait
LEARNING_RATE = 0.0005
JUDGE_RATE = 0.0015  # for a stage that only gives scores, and so cannot spoil a position
PULL = 0.08  # the share of the way back that a weight goes after a round, at the full learning rate
GAP_EMPHASIS = 4.0  # or the scores that change most, presence and accuracy, would crowd blinks out
DIRECTION_WEIGHT = 0.5  # frames have no labels of gaze, so a stage that gives it is held to its former answers

log = logging.getLogger("pupiledge.training")


def tuned_eyes(tracker: Tracker, recipe: Recipe, portraits: Sequence[Portrait], rng: np.random.Generator) -> Cascade:
    """The tracker's eye cascade, with the same patches and layer sizes, and so the same speed."""
    count = min(max(PICTURES_PER_FRAME * len(portraits), FEWEST_PICTURES), MOST_PICTURES)
    with one_thread():
        kernels, joint = choose_kernels(), recipe.joint_eyes
        new, _ = eye_task(kernels, varied(portraits, joint, count, rng, FOR_NEW_FRAMES), recipe)
        rehearsed = varied([ordinary_portrait(tracker)], joint, int(REHEARSAL * count), rng, FOR_ONE_PORTRAIT)
        old, _ = eye_task(kernels, rehearsed, recipe)
        base = tracker.bundle.eye
        cascade = replace(base, stages=())
        for index, (stage, settings) in enumerate(zip(base.stages, recipe.eye.stages, strict=False), start=1):
            log.info("Adapting eye stage %d of %d", index, len(recipe.eye.stages))
            tuned = _StageTuner(cascade, stage, settings, new, old, rng).tuned(PASSES * count // ROUND + 1)
            cascade = replace(cascade, stages=(*cascade.stages, tuned))
    return replace(cascade, stages=cascade.stages + base.stages[len(cascade.stages) :])


class _StageTuner:
    def __init__(
        self, earlier: Cascade, stage: Stage, settings: StageRecipe, new: Task, old: Task, rng: np.random.Generator
    ) -> None:
        self._earlier, self._stage, self._settings, self._rng = earlier, stage, settings, rng
        self._new, self._old = new, old
        self._step_count = earlier.mean_shape_q12.size * stage.moves
        self._is_logit = np.array([False] * self._step_count + list(new.is_logit) * settings.scores)
        names = [""] * self._step_count + list(new.scores) * settings.scores
        self._is_direction = np.isin(names, GAZE_SCORES + HEAD_SCORES)

    def tuned(self, rounds: int) -> Stage:
        from pupiledge_export.training.learning import Learner

        sample = self._round(4 * ROUND)
        units = output_units(sample, self._step_count, self._is_logit).astype(np.float32)
        # Weights cannot change the output at the centre, and biases learn slowly: so centre on what should not change.
        centre = self._lesson(self._old, ROUND).features.mean(axis=0)
        former = thaw(self._stage, units, centre)
        learner = Learner(former, self._step_count, self._is_logit)
        rate = LEARNING_RATE if self._stage.moves else JUDGE_RATE
        for index in range(rounds):
            lesson, pace = self._round(ROUND), 1 - index / rounds
            learner.learn(lesson._replace(targets=lesson.targets / units), rate * pace)
            pairs = zip(learner.network.weights, former.weights, strict=True)
            pulled = [weights + PULL * pace * (before - weights) for weights, before in pairs]
            learner.network = learner.network._replace(weights=pulled)
        return freeze(learner.network, self._stage, units, sample.features)

    def _round(self, count: int) -> Lesson:
        rehearsed = int(REHEARSAL * count)
        lessons = self._lesson(self._new, count - rehearsed), self._lesson(self._old, rehearsed)
        order = self._rng.permutation(count)
        return Lesson(*(np.concatenate(parts)[order] for parts in zip(*lessons, strict=True)))

    def _lesson(self, task: Task, count: int) -> Lesson:
        which = self._rng.integers(0, len(task.examples), count)
        shapes = task.shapes(self._earlier, which, self._rng).shaken(self._settings.shake, self._rng)
        targets, weights = task.targets(shapes, self._settings)
        weights[:, self._step_count :] *= np.where(self._is_logit[self._step_count :], 1.0, GAP_EMPHASIS)
        features, is_direction = shapes.features(self._stage.patches), self._is_direction
        if task is self._old or is_direction.any():
            answers = regress(self._stage.layers, features, task.kernels.apply_layer) / ONE_Q12
            targets[:, is_direction], weights[:, is_direction] = answers[:, is_direction], DIRECTION_WEIGHT
            if task is self._old:
                targets[:] = np.where(self._is_logit, expit(answers), answers)
        return Lesson.known(features, targets, weights)
