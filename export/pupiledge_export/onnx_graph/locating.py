"""From a face box or a shape to what users see: the steps that `Tracker.locate` takes once it has a candidate.

A line is an `EyeLine` (4,), and eyes are the two `EyeFit`s (2, 10), right then left.
"""

import numpy as np

from pupiledge.model.parts import DETECTOR_WINDOW, ONE_Q12, OUTLINE_POINTS, Model, Thresholds
from pupiledge.vision.eyes import CAREFUL_STARTS, HIDDEN_EYE_LOGIT, STRAY_LIMITS
from pupiledge.vision.faces import WINDOW_EYE_DISTANCE, WINDOW_EYE_MIDPOINT, eye_line
from pupiledge_export.onnx_graph import svr
from pupiledge_export.onnx_graph.builder import Value
from pupiledge_export.onnx_graph.cascade import bounded, fit, fit_size
from pupiledge_export.onnx_graph.describe import perpendicular

FACE_PASSES = 2


def locate(model: Model, picture: Value, start: Value) -> dict[str, Value]:
    thresholds = model.thresholds
    face = _fit_face(model, picture, _start_line(start))
    points = face.cut(2, fit_size(model.face)).reshape(-1, 2)
    line = _line(points.cut(0, 4))
    found = (face.cut(0, 1) > 0) & ~(_real(face.cut(1, 2)) < float(thresholds.keep_face * ONE_Q12))
    found = found & ~(_length(_real(line.cut(2, 4))) < 256.0)
    eyes = _fit_eyes(model, picture, line, points.take([0, 1, 3, 2]).reshape(2, 4))
    evidence = (
        _real(face.cut(1, 2)) + _real(eyes.take(1, 1)).at_least(HIDDEN_EYE_LOGIT * ONE_Q12).sum(0, keep=True) / 2.0
    )
    found = found & ~(evidence < float(thresholds.face * ONE_Q12))
    results = {"face": found, "landmarks": _real(points) / 256.0, "corners": _real(_corners(eyes)) / 256.0}
    results |= _read_eyes(eyes, picture, thresholds)
    results["confidence"] = results["confidence"] * _real(found)
    results["valid"] = results["valid"] & found
    if model.svr:
        hexagons = points.take([[model.face_points.index(point) for point in eye] for eye in OUTLINE_POINTS])
        results["svr_pupils"] = _real(svr.fit(model.svr, picture, _outlines(hexagons, eyes)).cut(2, 4, 1)) / 256.0
    return results


def _real(values: Value) -> Value:
    return values.cast(np.float64)


def _rounded(values: Value) -> Value:
    return bounded(values.graph.op("Round", values).cast(np.int64))


def _length(vectors: Value) -> Value:
    return vectors.graph.op("Sqrt", (vectors * vectors).sum(-1, keep=True))


def _times(factor: complex) -> np.ndarray:
    """The matrix by which (x, y) is multiplied as x + iy is by `factor`."""
    return np.array([[factor.real, factor.imag], [-factor.imag, factor.real]])


def _line(corners: Value) -> Value:
    right, left = corners.cut(0, 2).sum(0), corners.cut(2, 4).sum(0)
    return corners.graph.join([(right + left) >> 2, (left - right) >> 1], 0)


def _corners(eyes: Value) -> Value:
    return eyes.cut(4, 8, 1).reshape(4, 2).take([0, 1, 3, 2])


def _start_line(start: Value) -> Value:
    graph, points_q8 = start.graph, _real(start) * 256.0

    def from_box() -> list[Value]:
        """The face is taken to fill the box as it fills the detector's window."""
        first, last = points_q8.take(0), points_q8.take(1)
        window_pixel = abs(last - first).sum(0) / (2.0 * DETECTOR_WINDOW)
        middle = (first + last) / 2.0 + window_pixel * (np.array(WINDOW_EYE_MIDPOINT) - (DETECTOR_WINDOW - 1) / 2)
        return [_rounded(graph.join([middle, window_pixel * [WINDOW_EYE_DISTANCE, 0.0]], 0))]

    is_box = graph.op("Equal", start.shape().take(0), 2)
    return graph.choose(is_box, from_box, lambda: [_line(_rounded(points_q8.take([0, 1, 2, 3])))])[0]


def _fit_face(model: Model, picture: Value, line: Value) -> Value:
    """The last of several fits, each started from the one before."""
    graph, mean = picture.graph, eye_line(tuple(model.face.mean_shape_q12[:4].ravel().tolist()))

    def refit(line: Value, _fit: Value, _row: Value) -> list[Value]:
        axis = _real(line.cut(2, 4)).reshape(1, 2) @ _times(1 / complex(mean.dx, mean.dy))
        origin = _real(line.cut(0, 2)) - axis @ _times(complex(mean.x, mean.y))
        start = graph.join([_rounded(origin), _rounded(axis * float(ONE_Q12)), [[1]]], 1)
        face = fit(model.face, picture, start).reshape(fit_size(model.face))
        return [_line(face.cut(2, 10).reshape(4, 2)), face]

    return graph.fold(refit, [line, [0] * fit_size(model.face)], np.arange(FACE_PASSES, dtype=np.int64))[1]


def _fit_eyes(model: Model, picture: Value, face_line: Value, guesses: Value) -> Value:
    """One fit from the face's eyes, then the median of several around it."""
    graph, joint = picture.graph, model.joint_eyes
    placings = graph.value(np.array([(0.0, 0.0, 1.0), *CAREFUL_STARTS]))

    def refit(line: Value, _eyes: Value, rows: Value) -> list[Value]:
        chosen = graph.op("Slice", placings, rows.cut(0, 1), rows.cut(1, 2)).reshape(-1, 1, 3)
        middle, axis = line.cut(0, 2), line.cut(2, 4)
        along = _real(axis)
        shifts = _rounded(chosen.take([0], 2) * along + chosen.take([1], 2) * perpendicular(axis).cast(np.float64))
        moves = graph.join([shifts, _rounded(chosen.take([2], 2) * along)], 2)
        origins, hands = (middle.reshape(1, 2), [[1]]) if joint else (middle + (axis >> 1) * [[-1], [1]], [[1], [-1]])
        bases = graph.join([origins, [[0, 0]] * len(hands), hands], 1)
        starts = bases + graph.join([moves, moves.cut(0, 1, 2) * 0], 2)
        fits = fit(model.eye, picture, starts.reshape(-1, 5))
        if joint:
            fits = fits.take([0, 1, 2, 3, *range(7, 13), 0, 4, 5, 6, *range(13, 19)], 1)
        eyes = _anchored(_median(fits.reshape(-1, 2, 10)), guesses, _length(_real(face_line.cut(2, 4))))
        return [_line(_corners(eyes)), eyes]

    rows = np.array([(0, 1), (1, 1 + len(CAREFUL_STARTS))], np.int64)
    return graph.fold(refit, [face_line, [[0] * 10] * 2], rows)[1]


def _median(fits: Value) -> Value:
    count = fits.shape().cut(0, 1)
    ordered, _ = fits.graph.node("TopK", [fits, count], 2, axis=0)
    return ((ordered.take(count / 2) + ordered.take((count - 1) / 2)) / 2).reshape(2, 10)


def _anchored(eyes: Value, guesses: Value, eye_distance: Value) -> Value:
    graph, presence = eyes.graph, eyes.cut(1, 2, 1)
    middles = (guesses.cut(0, 2, 1) + guesses.cut(2, 4, 1)) >> 1
    strayed = _length(_real(eyes.cut(4, 6, 1) + eyes.cut(6, 8, 1)) / 2.0 - _real(middles))
    reach = _real((presence > 0).where(*np.array(STRAY_LIMITS, np.float32))) * eye_distance
    doubts = [[[0]] * 2, presence.at_most(-1), eyes.cut(2, 3, 1), [[-8 * ONE_Q12]] * 2]
    return (strayed < reach).where(eyes, graph.join([*doubts, guesses, middles], 1))


def _outlines(hexagons: Value, eyes: Value) -> Value:
    """The face cascade's lids (2, 6, 2), moved onto the eye cascade's corners."""
    outer, inner = (eyes.cut(first, first + 2, 1).reshape(2, 1, 2) for first in (4, 6))
    spokes = hexagons - hexagons.take([0], 1)
    width = spokes.take([3], 1)
    across, down = (_real((spokes * side).sum(2, keep=True)) for side in (width, perpendicular(width)))
    moved = across * _real(inner - outer) + down * _real(perpendicular(inner - outer))
    moved = outer + _rounded(moved / _real((width * width).sum(2, keep=True)).at_least(1.0))
    return eyes.graph.join([moved.reshape(2, 12), [[1], [-1]]], 1)


def _read_eyes(eyes: Value, picture: Value, thresholds: Thresholds) -> dict[str, Value]:
    graph, real = eyes.graph, _real(eyes)
    passed, presence, gap, accuracy = (real.take(column, 1) / float(ONE_Q12) for column in range(4))
    outer, inner, pupils = (real.cut(first, first + 2, 1) / 256.0 for first in (4, 6, 8))
    widths, offsets = (inner - outer) * [[1.0], [-1.0]], pupils - (outer + inner) / 2.0
    u, v = ((offsets * side).sum(1, keep=True) for side in (widths, widths.take([1, 0], 1) * [-1.0, 1.0]))
    confidence = _real(graph.op("Sigmoid", presence.at_most(accuracy).cast(np.float32)))
    inside = ~(pupils < -0.5) & (pupils < _real(picture.shape().take([1, 0])) - 0.5)
    sure = (passed > 0.0) & (presence > 0.0) & ~(confidence < float(thresholds.valid_confidence))
    return {
        "pupils": pupils,
        "offsets": graph.join([u, v], 1) / (widths * widths).sum(1, keep=True).at_least(256.0**-2),
        "openness": (gap / float(thresholds.open_gap)).at_least(0.0).at_most(1.0),
        "confidence": confidence,
        "valid": sure & ~(gap < float(thresholds.shut_gap)) & inside.take(0, 1) & inside.take(1, 1),
    }
