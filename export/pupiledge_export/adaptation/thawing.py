"""From an integer stage back to a network that can learn, and to integers again."""

from dataclasses import replace

import numpy as np

from pupiledge.model.parts import FEATURE_MAX, ONE_Q12, Stage
from pupiledge_export.training.network import INPUT_SPREAD, Network
from pupiledge_export.training.quantising import FloatLayer, as_floats


def thaw(stage: Stage, units: np.ndarray, centre: np.ndarray) -> Network:
    """A network that computes what the stage does, with each output in its unit.

    Hidden rows get length 1, as in a new network, so that one learning rate suits every layer.
    """
    network = Network(centre.astype(np.float32), [], [])
    input_scales = np.full(len(centre), INPUT_SPREAD)
    for depth, layer in enumerate(stage.layers):
        weights, biases = as_floats(layer)
        if depth == 0:
            biases = biases + weights @ network.centre
        weights = weights * input_scales
        lengths = np.linalg.norm(weights, axis=1)
        scales = ONE_Q12 * units if depth == len(stage.layers) - 1 else np.maximum(lengths, 0.1 * lengths.mean() + 1e-6)
        network.weights.append(weights / scales[:, None])
        network.biases.append(biases / scales)
        input_scales = scales
    return network


def freeze(network: Network, stage: Stage, units: np.ndarray, features: np.ndarray) -> Stage:
    """The stage with the network's weights, at eight bits. Hidden values fill 0 to 127 on these features."""
    values = network.activations(features)
    input_scales, centre = np.full(len(network.centre), INPUT_SPREAD), network.centre.astype(np.float64)
    layers = []
    for depth, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
        weights = weights / input_scales
        if depth == 0:
            biases = biases - weights @ centre
        if depth == len(stage.layers) - 1:
            scales = ONE_Q12 * units
        else:
            # A unit that is quiet here may speak on other faces, so it keeps the room of a usual one.
            highest = values[depth + 1].max(axis=0)
            scales = FEATURE_MAX / np.maximum(highest, highest.mean() + 1e-6)
        layers.append(FloatLayer(weights * scales[:, None], biases * scales, centre).quantised())
        input_scales, centre = scales, values[depth + 1].mean(axis=0) * scales
    return replace(stage, layers=tuple(layers))
