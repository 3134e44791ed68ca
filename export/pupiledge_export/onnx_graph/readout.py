"""The twin of `pupiledge.engine.kernels.readout` for one still picture, with the tracker's own rules run on it."""

from dataclasses import replace
from typing import Any

import numpy as np

from pupiledge.engine.kernels.fits import fit_type
from pupiledge.model.parts import ONE_Q12, Model, Thresholds
from pupiledge.records.sample import HIDDEN, OPEN, SHUT, STATES
from pupiledge.vision.judging import eye_tests, gaze_weight
from pupiledge.vision.readout import ANATOMY
from pupiledge_export.onnx_graph.builder import Value
from pupiledge_export.onnx_graph.cascade import fit
from pupiledge_export.onnx_graph.geometry import Fits, length, real
from pupiledge_export.onnx_graph.locating import Located, svr_pupils

_MIRROR_SECOND = [[1.0, 1.0], [-1.0, 1.0]]
_EYE_LIMITS = ("shut", "shut_gap", "valid_confidence")  # a recipe may give whole numbers, which ONNX does not convert


def read_out(model: Model, picture: Value, located: Located) -> dict[str, Value]:
    results = {"face": located.found, "landmarks": real(located.landmarks) / 256.0}
    results |= {"corners": real(located.corners) / 256.0} | _eyes(located.eyes, picture, model.thresholds)
    if model.svr:
        results["svr_pupils"] = real(svr_pupils(model, picture, located)) / 256.0
    if model.head:
        results |= _angles(model, picture, located, results)
    results["confidence"] = results["confidence"] * real(located.found)
    results["valid"] = results["valid"] & located.found
    results["states"] = located.found.where(results["states"], STATES.index(HIDDEN))
    return results


def _single(kind: str, values: Value) -> Value:
    """For the operators that onnxruntime has in float32 only."""
    return real(values.graph.op(kind, values.cast(np.float32)))


def _turned_left(vectors: Value) -> Value:
    return vectors.take([1, 0], -1) * [-1.0, 1.0]


def _eyes(eyes: Fits, picture: Value, thresholds: Thresholds) -> dict[str, Value]:
    presence, gap, accuracy = (score / float(ONE_Q12) for score in (eyes.presence, eyes.gap, eyes.accuracy))
    outer, inner, pupils = (real(eyes.point(name)) / 256.0 for name in ("outer", "inner", "pupil"))
    widths, offsets = (inner - outer) * [[1.0], [-1.0]], pupils - (outer + inner) / 2.0
    u, v = ((offsets * side).sum(1, keep=True) for side in (widths, _turned_left(widths)))
    confidence, gap = _single("Sigmoid", presence.at_most(accuracy)), gap.at_least(0.0)
    height, width = (real(picture.shape().take([axis])) for axis in (0, 1))
    x, y = (real(coordinate) / 256.0 + 0.5 for coordinate in (eyes.pupil_x, eyes.pupil_y))
    margin = x.at_most(y).at_most(width - x).at_most(height - y)
    shut = eyes.shut / float(ONE_Q12) if "shut" in eyes.kind._fields else -np.inf
    measures = eyes.passed, presence, shut, gap, confidence, margin
    limits: dict[str, Any] = {name: float(getattr(thresholds, name)) for name in _EYE_LIMITS}
    is_seen, is_open, is_valid = eye_tests(measures, replace(thresholds, **limits))
    return {
        "pupils": pupils,
        "offsets": picture.graph.join([u, v], 1) / (widths * widths).sum(1, keep=True).at_least(256.0**-2),
        "openness": (gap / float(thresholds.open_gap)).at_most(1.0),
        "gaps": gap,
        "confidence": confidence,
        "states": is_open.where(STATES.index(OPEN), is_seen.where(STATES.index(SHUT), STATES.index(HIDDEN))),
        "valid": is_valid,
        "shut": is_seen & ~is_open,
    }


def _angles(model: Model, picture: Value, located: Located, eyes_read: dict[str, Value]) -> dict[str, Value]:
    assert model.head
    graph, line = picture.graph, located.line.reshape(1, 4)
    starts = graph.join([graph.join([line, line], 0), [[1], [-1]]], 1)
    heads = Fits(fit(model.head, picture, starts), fit_type(model.head.scores, model.head.points))
    head = (real(heads.point("head")) * _MIRROR_SECOND).sum(0) / 2.0
    axis = real(located.corners.cut(2, 4).sum(0) - located.corners.cut(0, 2).sum(0))
    axis = axis / length(axis).at_least(1.0)

    def in_degrees(direction_q12: Value) -> Value:
        direction = (direction_q12.take([0]) * axis + direction_q12.take([1]) * _turned_left(axis)) / float(ONE_Q12)
        direction = direction * (ANATOMY.longest_direction / length(direction).at_least(ANATOMY.longest_direction))
        x, y = direction.take([0]), direction.take([1])
        return _single("Asin", graph.join([x / graph.op("Sqrt", 1.0 - y * y), y], 0)) * (180 / np.pi)

    roll = _single("Atan", axis.take([1]) / (1.0 + axis.take([0])).at_least(1e-9)) * (360 / np.pi)
    results = {"head": graph.join([in_degrees(head), roll], 0)}
    if "gaze_x" in located.eyes.kind._fields:
        mix = model.gaze_mix
        geometric = eyes_read["offsets"] * [mix.u, mix.v] + eyes_read["gaps"] * [0.0, mix.gap]
        geometric = geometric + np.multiply(_MIRROR_SECOND, (mix.inward, mix.down))
        looks = real(located.eyes.point("gaze")) * _MIRROR_SECOND * float(mix.learnt)
        looks = looks + geometric * float(ONE_Q12) + head * [mix.head_x, mix.head_y]
        valid, shut, confidence, gaps = (eyes_read[name] for name in ("valid", "shut", "confidence", "gaps"))
        weights = gaze_weight(valid, shut, confidence, gaps, gaps.take([1, 0], 0))
        results["gaze"] = in_degrees((weights * looks).sum(0) / weights.sum(0))
    return results
