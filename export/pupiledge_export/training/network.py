"""A stage's network in floating point, and the lessons that it learns from. `learning` trains it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

INPUT_SPREAD = 24.0  # about the standard deviation of a feature

Array = Any  # NumPy's, or JAX's during learning


class Lesson(NamedTuple):
    """Row i of each array belongs to one example."""

    features: Array
    targets: Array  # steps in x, y pairs, then scores
    weights: Array  # one per target; 0 where it is unknown

    @classmethod
    def known(cls, features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> "Lesson":
        """From targets that are NaN where they are unknown."""
        return cls(features, np.nan_to_num(targets), weights * np.isfinite(targets))


class Network(NamedTuple):
    """ReLU layers and a linear one."""

    centre: Array  # the mean features
    weights: list[Array]  # for each layer, outputs by inputs
    biases: list[Array]

    @classmethod
    def random(cls, sizes: Sequence[int], centre: np.ndarray, rng: np.random.Generator) -> "Network":
        weights = [
            rng.standard_normal((outputs, inputs), np.float32) / np.float32(inputs**0.5)
            for inputs, outputs in pairwise(sizes)
        ]
        weights[-1] *= 0.1
        return cls(centre.astype(np.float32), weights, [np.zeros(size, np.float32) for size in sizes[1:]])

    def activations(self, features: Array) -> list[Array]:
        """The input of each layer, and last the output."""
        values = [(features - self.centre) * np.float32(1 / INPUT_SPREAD)]
        for depth, (matrix, bias) in enumerate(zip(self.weights, self.biases, strict=True), start=1):
            summed = values[-1] @ matrix.T + bias
            values.append(summed if depth == len(self.weights) else summed * (summed > 0))
        return values
