"""Between floating-point maps and the device's integer layers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pupiledge.model.parts import Layer, Stage

_INT32_MAX = 2**31 - 1


def hidden_bits(first_layer_bits: int, depth: int) -> int:
    """A first layer has so many inputs that its rounding errors average out; the narrow ones after it get more bits."""
    return min(first_layer_bits + 2 * bool(depth), 8)


def rounded_rows(weights: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers of so many bits, and the scale of each row. It takes JAX's arrays too."""
    scales = abs(weights).max(axis=1).clip(1e-12) / (2 ** (bits - 1) - 1)
    return (weights / scales[:, None]).round(), scales


class FloatLayer(NamedTuple):
    """outputs = weights @ inputs + biases, in the units of the integer layer that it will become."""

    weights: np.ndarray
    biases: np.ndarray
    centre: np.ndarray  # the mean input, at which rounding the weights changes nothing
    bits: int = 8

    def quantised(self) -> Layer:
        _, scales = rounded_rows(self.weights, self.bits)
        at_centre = self.weights @ self.centre + self.biases
        # A row of tiny weights needs a coarser scale, or its bias would not fit and its gain would be 0.
        gains = np.clip(np.rint(np.maximum(scales, abs(at_centre) / 2**29) * 2**24), 16, _INT32_MAX)
        integers = np.clip(np.rint(self.weights * (2**24 / gains[:, None])), -127, 127)
        sums = np.clip(np.rint(at_centre * 2**24 / gains - integers @ self.centre), -_INT32_MAX, _INT32_MAX)
        return Layer(integers.astype(np.int8), sums.astype(np.int32), gains.astype(np.int32))


class FloatStage(NamedTuple):
    """A stage as training leaves it."""

    patches: np.ndarray
    layers: Sequence[FloatLayer]
    moves: bool
    gate_q12: int

    def quantised(self) -> Stage:
        layers = tuple(layer.quantised() for layer in self.layers)
        return Stage(self.patches, layers, self.moves, self.gate_q12)


def as_floats(layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    """The weights and biases that an integer layer stands for."""
    gains = layer.gains_q24 / 2**24
    return layer.weights * gains[:, None], layer.biases * gains
