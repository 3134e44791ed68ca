"""Training a cascade by supervised descent (Larumbe, Cabeza and Villanueva 2018, equations 2 and 3)."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from sklearn.linear_model import Ridge

from pupiledge.engine import Kernels
from pupiledge.engine.kernels.cascade import activate
from pupiledge.errors import PupiledgeError
from pupiledge.model.parts import FEATURE_MAX, GAZE_SCORES, HEAD_SCORES, ONE_Q12, Cascade
from pupiledge_export.recipe import CascadeRecipe, GazeRecipe, StageRecipe
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.network import INPUT_SPREAD, Lesson, Network
from pupiledge_export.training.portraits import as_pairs
from pupiledge_export.training.progress import counted
from pupiledge_export.training.quantising import FloatLayer, FloatStage, hidden_bits
from pupiledge_export.training.shapes import Shapes

LOGIT_SCORES = ("presence", "accuracy", "shut")
CHUNK = 8192  # examples described at once
RIDGE_VALUES = 80_000_000  # at most so many inputs, over all examples, enter a ridge fit
SCORE_UNIT = 0.1  # scores other than logits are learnt in this unit
ROUNDED_FROM = 0.7  # the share of training after which the first layer is seen rounded

log = logging.getLogger("pupiledge.training")


@dataclass(frozen=True, eq=False)
class Task:
    """What differs between the cascades."""

    name: str
    kernels: Kernels
    examples: Examples
    point_names: Sequence[str]
    scores: tuple[str, ...]
    draw_starts: Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]  # origins and axes
    step_weights: Callable[[Shapes, float], np.ndarray]  # for each point, given the stage's reach
    score_lesson: Callable[[Shapes, float], tuple[np.ndarray, np.ndarray]]  # targets, NaN if unknown, and weights
    twin_weights: Callable[[Shapes, float], np.ndarray] | None = None  # for each score
    gaze: GazeRecipe | None = None  # the last scores are then directions, and have hidden units of their own

    @property
    def is_logit(self) -> list[bool]:
        return [name.endswith(LOGIT_SCORES) for name in self.scores]

    def shapes(self, cascade: Cascade, which: np.ndarray, rng: np.random.Generator) -> Shapes:
        return Shapes.fitted(self.kernels, self.examples, cascade, which, *self.draw_starts(which, rng))

    def targets(self, shapes: Shapes, settings: StageRecipe) -> tuple[np.ndarray, np.ndarray]:
        """What a stage should give for each shape, NaN where that is unknown, and how much each value counts."""
        parts = []
        if settings.moves:
            weights = self.step_weights(shapes, settings.reach)
            parts.append((as_pairs(shapes.steps).reshape(len(shapes.which), -1), weights.repeat(2, axis=1)))
        if settings.scores:
            parts.append(self.score_lesson(shapes, settings.reach))
        targets, weights = (np.hstack(columns).astype(np.float32) for columns in zip(*parts, strict=True))
        return targets, weights

    def lesson(self, shapes: Shapes, settings: StageRecipe, patches: np.ndarray) -> Lesson:
        """The shapes lie on twins in turn."""
        targets, weights = self.targets(shapes, settings)
        twin_weights = np.zeros_like(weights)
        if settings.scores and self.twin_weights:
            twin_weights[:, -len(self.scores) :] = self.twin_weights(shapes, settings.reach)
        return Lesson.known(shapes.features(patches), targets, weights, twin_weights)


def output_units(sample: Lesson, step_count: int, is_logit: np.ndarray) -> np.ndarray:
    """The unit of each output, in which the network's own are of about unit size."""
    units = np.where(is_logit, 1.0, SCORE_UNIT)
    if step_count:
        steps = np.s_[:, :step_count]
        units[:step_count] = 4 * max(np.average(abs(sample.targets[steps]), weights=sample.weights[steps] + 1e-9), 1e-3)
    return units


def train_stage(
    cascade: Cascade, task: Task, recipe: CascadeRecipe, index: int, rng: np.random.Generator
) -> FloatStage:
    """The recipe's stage `index`, fitted to what the earlier, already quantised stages leave to do."""
    trainer = _StageTrainer(cascade, task, recipe, index, rng)
    stage, which = trainer.train(), rng.integers(0, len(task.examples), min(CHUNK, len(task.examples)))
    errors = task.shapes(with_stage(cascade, stage), which, rng).errors
    log.info("%s: median error %.4f eye distances on its training pictures", trainer.title, np.nanmedian(errors))
    return stage


def with_stage(cascade: Cascade, stage: FloatStage) -> Cascade:
    return replace(cascade, stages=(*cascade.stages, stage.quantised()))


class _StageTrainer:
    def __init__(
        self, cascade: Cascade, task: Task, recipe: CascadeRecipe, index: int, rng: np.random.Generator
    ) -> None:
        self.title, settings = f"{task.name} stage {index + 1} of {len(recipe.stages)}", recipe.stages[index]
        self._cascade, self._task, self._recipe, self._settings, self._rng = cascade, task, recipe, settings, rng
        rows = [(task.point_names.index(at), round(256 * p.side), p.tones) for p in settings.patches for at in p.at]
        self._patches = np.array(rows, np.int32)
        self._step_count = cascade.mean_shape_q12.size * settings.moves
        self._is_logit = np.array([False] * self._step_count + list(task.is_logit) * settings.scores)

    def train(self) -> FloatStage:
        sample = self._lesson(self._rng.integers(0, len(self._task.examples), min(CHUNK, 4 * len(self._task.examples))))
        units = output_units(sample, self._step_count, self._is_logit)
        network = self._learn(sample, units.astype(np.float32))
        hidden, weights, biases = self._scale_hidden(network, sample)
        weights, biases = weights * units[:, None], biases * units
        if self._settings.moves:
            self._fit_descent_map(hidden, weights[: self._step_count], biases[: self._step_count])
        last = FloatLayer(weights * ONE_Q12, biases * ONE_Q12, self._inputs(hidden, sample.features).mean(axis=0))
        gate_q12 = round(self._settings.gate * ONE_Q12)
        return FloatStage(self._patches, (*hidden, last), self._settings.moves, gate_q12)

    def _lesson(self, which: np.ndarray) -> Lesson:
        shapes = self._task.shapes(self._cascade, which, self._rng).shaken(self._settings.shake, self._rng)
        return self._task.lesson(shapes, self._settings, self._patches)

    def _chunks(self, passes: int) -> list[np.ndarray]:
        """Twins stay side by side."""
        pairs = np.concatenate([self._rng.permutation(len(self._task.examples) // 2) for _ in range(passes)])
        order = (2 * pairs[:, None] + (0, 1)).astype(np.int32).ravel()
        return [order[first : first + CHUNK] for first in range(0, len(order), CHUNK)]

    def _untaught(self, centre: np.ndarray, outputs: int) -> tuple[Network, list[np.ndarray]]:
        """A random network, and the weight decay of each row of each layer.

        The gaze shares only the features. Learnt from renders, it needs smaller weights to carry over to real eyes.
        """
        towers = [((*self._settings.hidden, outputs), self._recipe.weight_decay)]
        if self._settings.scores and (gaze := self._task.gaze):
            count = len(GAZE_SCORES + HEAD_SCORES)
            towers = [
                ((*self._settings.hidden, outputs - count), towers[0][1]),
                ((*gaze.hidden, count), gaze.weight_decay),
            ]
        sizes, decays = zip(*towers, strict=True)
        network = reduce(Network.beside, (Network.random([len(centre), *each], centre, self._rng) for each in sizes))
        return network, [np.repeat(np.array(decays, np.float32), rows)[:, None] for rows in zip(*sizes, strict=True)]

    def _learn(self, sample: Lesson, units: np.ndarray) -> Network:
        network, decays = self._untaught(sample.features.mean(axis=0), len(units))
        if not (self._settings.hidden or self._settings.scores):
            return network  # the ridge fit does all the work
        from pupiledge_export.training.learning import Learner

        learner, chunks = Learner(network, self._step_count, self._is_logit), self._chunks(self._settings.passes)
        for index, which in enumerate(counted(chunks, self.title)):
            lesson, done = self._lesson(which), index / len(chunks)
            bits = self._recipe.weight_bits if self._settings.hidden and done >= ROUNDED_FROM else None
            rate = self._recipe.learning_rate * (1 - done)
            learner.learn(lesson._replace(targets=lesson.targets / units), rate, decays, bits)
        return learner.network

    def _scale_hidden(self, network: Network, sample: Lesson) -> tuple[list[FloatLayer], np.ndarray, np.ndarray]:
        """The hidden layers, scaled to fill 0 to 127, and the map from the last of them to the network's outputs."""
        layers: list[FloatLayer] = []
        activations = network.activations(sample.features)
        weights = network.weights[0].astype(np.float64) / INPUT_SPREAD
        biases = network.biases[0] - weights @ network.centre
        for depth in range(1, len(network.weights)):
            highest = np.percentile(activations[depth], 99.95, axis=0)
            stretch = FEATURE_MAX / np.maximum(highest, 0.2 * highest.mean() + 1e-6)
            centre = network.centre if depth == 1 else self._inputs(layers, sample.features).mean(axis=0)
            bits = hidden_bits(self._recipe.weight_bits, depth - 1)
            layers.append(FloatLayer(weights * stretch[:, None], biases * stretch, centre, bits))
            weights, biases = network.weights[depth] / stretch, network.biases[depth].astype(np.float64)
        return layers, weights, biases

    def _inputs(self, hidden: Sequence[FloatLayer], features: np.ndarray) -> np.ndarray:
        for layer in hidden:
            features = activate(self._task.kernels.apply_layer(layer.quantised(), features))
        return features

    def _ridge_lessons(self, hidden: Sequence[FloatLayer], width: int) -> Iterator[tuple[np.ndarray, ...]]:
        passes = 1 if hidden else self._settings.passes
        for which in self._chunks(passes)[: max(1, min(RIDGE_VALUES // width, 200_000) // CHUNK)]:
            features, targets, weights, _ = self._lesson(which)
            steps = slice(self._step_count)
            yield self._inputs(hidden, features), targets[:, steps], weights[:, steps]

    def _fit_descent_map(self, hidden: Sequence[FloatLayer], weights: np.ndarray, biases: np.ndarray) -> None:
        """Equation 2, in place. After hidden layers it corrects the network's own map for their rounding."""
        if not hidden:
            weights[:] = biases[:] = 0
        lessons = zip(*self._ridge_lessons(hidden, weights.shape[1]), strict=True)
        inputs, steps, importance = (np.concatenate(parts) for parts in lessons)
        used = importance.any(axis=1)
        if not used.any():
            raise PupiledgeError(f"{self.title}: no fit comes within its reach of {self._settings.reach}; raise that")
        inputs, known = inputs[used].astype(np.float32), importance[used] > 0
        residuals = (steps[used] - inputs @ weights.T.astype(np.float32) - biases) * known
        if hidden:  # clipped as in Huber's fit, or a few wrong labels would undo what the network's loss ignored
            limit = np.median(abs(residuals[known]))
            residuals = np.clip(residuals, -limit, limit)
        ridge = Ridge(alpha=self._recipe.ridge, copy_X=False).fit(inputs / np.float64(FEATURE_MAX), residuals)
        weights += ridge.coef_ / FEATURE_MAX
        biases += ridge.intercept_
