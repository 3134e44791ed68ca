"""The hidden layers of a stage, learnt by Adam in floating point."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pupiledge_export.training.quantising import rounded_rows

BATCH = 256
INPUT_SPREAD = 24.0  # about the standard deviation of a feature
SMOOTH_BELOW = 0.05  # distances under this, in the targets' units, cost their square


class Lesson(NamedTuple):
    """Row i of each array belongs to one example."""

    features: np.ndarray
    targets: np.ndarray  # steps in x, y pairs, then scores
    weights: np.ndarray  # one per target; 0 where it is unknown

    @classmethod
    def known(cls, features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> "Lesson":
        """From targets that are NaN where they are unknown."""
        return cls(features, np.nan_to_num(targets), weights * np.isfinite(targets))


class Network:
    """ReLU layers and a linear one. Steps are judged by distance, logits by cross-entropy, other scores by size."""

    def __init__(
        self, sizes: Sequence[int], centre: np.ndarray, step_count: int, is_logit: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.centre, self._step_count, self._is_logit = centre.astype(np.float32), step_count, is_logit
        self.weights = [
            rng.standard_normal((outputs, inputs), np.float32) / np.float32(inputs**0.5)
            for inputs, outputs in pairwise(sizes)
        ]
        self.weights[-1] *= 0.1
        self.biases = [np.zeros(size, np.float32) for size in sizes[1:]]
        self._moments = [(np.zeros_like(values), np.zeros_like(values)) for values in self.weights + self.biases]
        self._steps = 0

    def activations(self, features: np.ndarray, weights: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The input of each layer, and last the output."""
        values = [(features - self.centre) * np.float32(1 / INPUT_SPREAD)]
        for matrix, bias in zip(weights, self.biases, strict=True):
            summed = values[-1] @ matrix.T + bias
            values.append(summed if bias is self.biases[-1] else np.maximum(summed, 0, out=summed))
        return values

    def learn(self, lesson: Lesson, rate: float, decay: float, bits: int | None) -> None:
        """One step per batch. With `bits`, the first layer is rounded as it will be, so that the rest adapt to that."""
        for first in range(0, len(lesson.features), BATCH):
            features, targets, importance = (part[first : first + BATCH] for part in lesson)
            weights = list(self.weights)
            if bits:
                integers, scales = rounded_rows(weights[0], bits)
                weights[0] = integers * scales[:, None]
            *inputs, outputs = self.activations(features, weights)
            slope = self._loss_slope(outputs, targets) * importance
            weight_slopes, bias_slopes = [], []
            for depth in reversed(range(len(weights))):
                weight_slopes.append(slope.T @ inputs[depth])
                bias_slopes.append(slope.sum(axis=0))
                if depth:
                    slope = (slope @ weights[depth]) * (inputs[depth] > 0)
            self._adam(weight_slopes[::-1] + bias_slopes[::-1], rate, decay)

    def _loss_slope(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        errors = outputs - targets
        squares = errors**2
        steps = squares[:, : self._step_count]
        steps[:, ::2] = steps[:, 1::2] = steps[:, ::2] + steps[:, 1::2]
        slope = errors / np.sqrt(squares + np.float32(SMOOTH_BELOW**2))
        slope[:, self._is_logit] = (np.tanh(outputs[:, self._is_logit] / 2) + 1) / 2 - targets[:, self._is_logit]
        return slope

    def _adam(self, slopes: list[np.ndarray], rate: float, decay: float) -> None:
        self._steps += 1
        rate *= min(1.0, self._steps / 100)  # the warm-up also stands in for Adam's bias correction
        for values, slope, (mean, square) in zip(self.weights + self.biases, slopes, self._moments, strict=True):
            # The moments are plain decaying sums; their constant factors, 0.1 / sqrt(0.01), cancel.
            mean *= 0.9
            mean += slope
            slope *= slope
            slope += 1e-12
            square *= 0.99
            square += slope
            np.divide(mean, np.sqrt(square, out=slope), out=slope)
            slope *= rate
            if values.ndim == 2:
                values *= 1 - rate * decay
            values -= slope
