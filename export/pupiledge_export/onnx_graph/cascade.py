"""kernels/cascade.py as a graph, for n starts at once."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Ridge

from pupiledge.engine.kernels.cascade import COORDINATE_LIMIT_Q8, OUTPUT_LIMIT_Q12
from pupiledge.model.parts import FEATURE_MAX, Cascade, Layer
from pupiledge_export.onnx_graph.builder import Value
from pupiledge_export.onnx_graph.describe import describe, perpendicular
from pupiledge_export.onnx_graph.regressors import predict


def bounded(values_q8: Value) -> Value:
    return values_q8.clip(-COORDINATE_LIMIT_Q8, COORDINATE_LIMIT_Q8)


def regress(layers: Sequence[Layer], features: Value) -> Value:
    graph = features.graph

    def scaled(layer: Layer, sums: Value) -> Value:
        return (sums * graph.value(layer.gains_q24).cast(np.int64) + (1 << 23)) >> 24

    for layer in layers[:-1]:
        # On AVX2 MatMulInteger clamps each pair of products to int16. Inputs of at most 127 keep it at 2 * 127 * 128.
        products = graph.op("MatMulInteger", features, layer.weights.T)
        sums = products.cast(np.int64) + graph.value(layer.biases).cast(np.int64)
        features = scaled(layer, sums).clip(0, FEATURE_MAX).cast(np.uint8)
    last = layers[-1]
    return scaled(last, predict(Ridge, last.weights, last.biases, features)).clip(-OUTPUT_LIMIT_Q12, OUTPUT_LIMIT_Q12)


def move(points_q8: Value, steps_q12: Value, axes_q8: Value, hands: Value) -> Value:
    across, down = hands * steps_q12.take([0], -1), steps_q12.take([1], -1)
    return bounded(points_q8 + ((across * axes_q8 + down * perpendicular(axes_q8) + 2048) >> 12))


def aligned_axes(mean_shape_q12: np.ndarray, points_q8: Value, hands: Value) -> Value:
    centred = points_q8 - points_q8.sum(1, keep=True) // len(mean_shape_q12)
    terms = hands * mean_shape_q12[:, :1] * centred - mean_shape_q12[:, 1:] * perpendicular(centred)
    return bounded(terms.sum(1, keep=True) * 4096 // (1 + int((mean_shape_q12**2).sum())))


def fit_size(cascade: Cascade) -> int:
    return 1 + len(cascade.scores) + cascade.mean_shape_q12.size


def fit(cascade: Cascade, picture: Value, starts: Value) -> Value:
    """A `Fit` for each row of `starts` (n, 5). Every stage runs, but leaves alone the fits that were given up."""
    graph, mean_shape = picture.graph, cascade.mean_shape_q12.astype(np.int64)
    placements = bounded(starts).reshape(-1, 1, 5)
    axes, hands = placements.cut(2, 4, 2), placements.cut(4, 5, 2)
    points = move(placements.cut(0, 2, 2), graph.value(mean_shape), axes, hands)
    scores = hands.reshape(-1, 1) * ([0] * len(cascade.scores))
    passed = scores.cut(0, 1, 1) < 1
    for stage in cascade.stages:
        outputs = regress(stage.layers, describe(picture, points, axes, hands, stage.patches))
        step_count = stage.moves * mean_shape.size
        if stage.moves:
            steps = outputs.cut(0, step_count, 1).reshape(0, -1, 2)
            points = passed.reshape(-1, 1, 1).where(move(points, steps, axes, hands), points)
            if cascade.realigns:
                axes = aligned_axes(mean_shape, points, hands)
        if given_count := len(stage.layers[-1].weights) - step_count:
            given = outputs.cut(step_count, step_count + given_count, 1)
            first, end = stage.first_score, len(cascade.scores)
            changed = graph.join([scores.cut(0, first, 1), given, scores.cut(first + given_count, end, 1)], 1)
            scores = passed.where(changed, scores)
            passed = passed & (given.cut(0, 1, 1) > stage.gate_q12 - 1)
    return graph.join([passed.cast(np.int64), scores, points.reshape(0, -1)], 1)
