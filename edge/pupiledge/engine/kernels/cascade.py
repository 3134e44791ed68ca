"""Supervised descent in fixed point. What gives no `Fit` takes any leading batch dimensions, for training."""

from collections.abc import Callable, Sequence

import numpy as np

from pupiledge.engine.kernels.describe import describe
from pupiledge.engine.kernels.fits import Fit, Start, fit_type
from pupiledge.model.parts import FEATURE_MAX, Cascade, Layer

COORDINATE_LIMIT_Q8 = 1 << 22  # bounds points and axes, and with them every product below
OUTPUT_LIMIT_Q12 = 1 << 17

Outputs = Callable[[int, np.ndarray, np.ndarray], np.ndarray]  # of a stage, given its index, the points and the axis


def bounded(values_q8: np.ndarray) -> np.ndarray:
    return np.clip(values_q8, -COORDINATE_LIMIT_Q8, COORDINATE_LIMIT_Q8)


def apply_layer(layer: Layer, inputs: np.ndarray) -> np.ndarray:
    sums = np.einsum("...i,oi->...o", inputs, layer.weights, dtype=np.int32)  # at most 24576 * 127 * 128 < 2**29
    scaled = (sums.astype(np.int64) + layer.biases) * layer.gains_q24
    return np.clip((scaled + (1 << 23)) >> 24, -OUTPUT_LIMIT_Q12, OUTPUT_LIMIT_Q12)


def activate(outputs: np.ndarray) -> np.ndarray:
    return np.clip(outputs, 0, FEATURE_MAX).astype(np.uint8)


def regress(
    layers: Sequence[Layer], features: np.ndarray, apply: Callable[[Layer, np.ndarray], np.ndarray] = apply_layer
) -> np.ndarray:
    for layer in layers[:-1]:
        features = activate(apply(layer, features))
    return apply(layers[-1], features)


def move(points_q8: np.ndarray, steps_q12: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Add steps (..., points, 2), measured in eye distances along and across the axis (..., 3)."""
    x, y, hand = (axis[..., None, i].astype(np.int64) for i in range(3))
    across, down = hand * steps_q12[..., 0], steps_q12[..., 1].astype(np.int64)
    return bounded(points_q8 + ((np.stack([across * x - down * y, across * y + down * x], axis=-1) + 2048) >> 12))


def aligned_axis(mean_shape_q12: np.ndarray, points_q8: np.ndarray, hand: np.ndarray) -> np.ndarray:
    """The axis of the least-squares similarity from the mean shape to the points."""
    across, down = hand[..., None] * mean_shape_q12[:, 0].astype(np.int64), mean_shape_q12[:, 1].astype(np.int64)
    centred = points_q8 - points_q8.sum(axis=-2, keepdims=True) // len(mean_shape_q12)
    dx, dy = centred[..., 0], centred[..., 1]
    norm = 1 + (mean_shape_q12.astype(np.int64) ** 2).sum()
    x, y = ((terms.sum(axis=-1) * 4096) // norm for terms in (across * dx + down * dy, across * dy - down * dx))
    return np.stack([bounded(x), bounded(y), hand], axis=-1)


def _outputs_on(cascade: Cascade, frame: np.ndarray) -> Outputs:
    def outputs_of(index: int, points_q8: np.ndarray, axis: np.ndarray) -> np.ndarray:
        stage = cascade.stages[index]
        return regress(stage.layers, describe(frame, points_q8, tuple(axis.tolist()), stage.patches))

    return outputs_of


def fit(cascade: Cascade, frame: np.ndarray, start: Start) -> Fit:
    return descend(cascade, start, _outputs_on(cascade, frame))


def resume(cascade: Cascade, frame: np.ndarray, stages: range, earlier: Fit, axis: np.ndarray) -> Fit:
    """Some of the stages, from the points and scores of an earlier fit."""
    points, scores = np.array(earlier.points, np.int64), np.array(earlier[1 : earlier.first_point], np.int64)
    return _run(cascade, stages, points.reshape(-1, 2), scores, axis, _outputs_on(cascade, frame))


def descend(cascade: Cascade, start: Start, outputs_of: Outputs) -> Fit:
    """Equation 3 of Larumbe, Cabeza and Villanueva (2018), once for each stage."""
    placement = bounded(np.array(start, np.int64))
    axis = placement[2:]
    points = move(placement[:2], cascade.mean_shape_q12, axis)
    return _run(cascade, range(len(cascade.stages)), points, np.zeros(len(cascade.scores), np.int64), axis, outputs_of)


def _run(
    cascade: Cascade, stages: range, points: np.ndarray, scores: np.ndarray, axis: np.ndarray, outputs_of: Outputs
) -> Fit:
    passed = 1
    for index in stages:
        stage = cascade.stages[index]
        steps, given = np.split(outputs_of(index, points, axis), [stage.moves * points.size])
        if stage.moves:
            points = move(points, steps.reshape(-1, 2), axis)
        scores[stage.first_score : stage.first_score + len(given)] = given
        if len(given) and given[0] < stage.gate_q12:
            passed = 0
            break
        if stage.moves and cascade.realigns:
            axis = aligned_axis(cascade.mean_shape_q12, points, np.asarray(axis[2]))
    return fit_type(cascade.scores, cascade.points)._make((passed, *scores.tolist(), *points.ravel().tolist()))
