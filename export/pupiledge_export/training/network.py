"""A stage's network in floating point, and the lessons that it learns from. `learning` trains it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

INPUT_SPREAD = 24.0  # about the standard deviation of a feature

Array = Any  # NumPy's, or JAX's during learning


def of_twins(rows: np.ndarray) -> np.ndarray:
    """For each row, its twin's. An odd last row is its own twin."""
    return rows[np.minimum(np.arange(len(rows)) ^ 1, len(rows) - 1)]


class Lesson(NamedTuple):
    """Row i of each array belongs to one example. Rows 2k and 2k + 1 may be twins, who should err alike."""

    features: Array
    targets: Array  # steps in x, y pairs, then scores
    weights: Array  # one per target; 0 where it is unknown
    twin_weights: Array  # likewise: how strongly its error is drawn towards its twin's

    @classmethod
    def known(
        cls, features: np.ndarray, targets: np.ndarray, weights: np.ndarray, twin_weights: np.ndarray | float = 0.0
    ) -> "Lesson":
        """From targets that are NaN where they are unknown."""
        is_known = np.isfinite(targets)
        twin_weights = np.float32(twin_weights) * (is_known & of_twins(is_known))
        return cls(features, np.nan_to_num(targets), weights * is_known, twin_weights)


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

    def beside(self, other: "Network") -> "Network":
        """Two networks of the same depth and inputs as one, with this one's units first in each layer."""
        (first, *rest), biases = (
            zip(self.weights, other.weights, strict=True),
            zip(self.biases, other.biases, strict=True),
        )
        weights = [np.vstack(first), *(block_diag(*pair) for pair in rest)]
        return Network(self.centre, weights, [np.concatenate(pair) for pair in biases])

    def activations(self, features: Array) -> list[Array]:
        """The input of each layer, and last the output."""
        values = [(features - self.centre) * np.float32(1 / INPUT_SPREAD)]
        for depth, (matrix, bias) in enumerate(zip(self.weights, self.biases, strict=True), start=1):
            summed = values[-1] @ matrix.T + bias
            values.append(summed if depth == len(self.weights) else summed * (summed > 0))
        return values
