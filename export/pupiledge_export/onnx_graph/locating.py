"""From a face box or a shape to the fitted eyes: the steps that `Tracker.locate` takes once it has a candidate.

The rules and the constants are the tracker's own, and a test holds the results to the tracker's.
A line is an `EyeLine` (4,), and eyes are two rows, right then left.
"""

from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels.fits import Start, fit_type
from pupiledge.engine.kernels.lines import eye_line
from pupiledge.model.parts import DETECTOR_WINDOW, ONE_Q12, OUTLINE_POINTS, Model
from pupiledge.vision.eyes import CAREFUL_STARTS, STRAYED_ACCURACY_Q12, Placing, one_eye
from pupiledge.vision.faces import WINDOW_EYE_DISTANCE, WINDOW_EYE_MIDPOINT
from pupiledge.vision.judging import eye_evidence, is_in_place, may_be_face
from pupiledge_export.onnx_graph import svr
from pupiledge_export.onnx_graph.builder import Value
from pupiledge_export.onnx_graph.cascade import fit, fit_size
from pupiledge_export.onnx_graph.describe import perpendicular
from pupiledge_export.onnx_graph.geometry import Fits, length, line_of, real, rounded, times

OUTER_FIRST = [0, 1, 3, 2]  # between the corners from left to right, and each eye's outer then inner corner


class Located(NamedTuple):
    found: Value
    landmarks: Value
    eyes: Fits
    corners: Value
    line: Value


def locate(model: Model, picture: Value, start: Value) -> Located:
    face, found = _fit_face(model, picture, _start_line(start), passes=2)
    landmarks = face.points().reshape(-1, 2)
    first, eyes = _fit_eyes(model, picture, line_of(landmarks), landmarks.take(OUTER_FIRST))
    evidence = face.presence.reshape(1) / float(ONE_Q12) + eye_evidence(first).sum(0)
    found = found & (evidence >= float(model.thresholds.face))
    return Located(found, landmarks, eyes, _corners(eyes), line_of(_corners(eyes)))


def svr_pupils(model: Model, picture: Value, located: Located) -> Value:
    """As `PatchFinder`: the lids of a face fit on the eyes' line, moved onto the eyes' corners."""
    assert model.svr
    landmarks = _fit_face(model, picture, located.line, passes=1)[0].points().reshape(-1, 2)
    hexagons = landmarks.take([[model.face_points.index(point) for point in eye] for eye in OUTLINE_POINTS])
    outer, inner = (located.eyes.point(name).reshape(2, 1, 2) for name in ("outer", "inner"))
    spokes = hexagons - hexagons.take([0], 1)
    width = spokes.take([3], 1)
    across, down = (real((spokes * side).sum(2, keep=True)) for side in (width, perpendicular(width)))
    moved = across * real(inner - outer) + down * real(perpendicular(inner - outer))
    moved = outer + rounded(picture.graph.op("Floor", moved / real((width * width).sum(2, keep=True)).at_least(1.0)))
    return svr.fit(model.svr, picture, picture.graph.join([moved.reshape(2, 12), [[1], [-1]]], 1)).cut(2, 4, 1)


def _corners(eyes: Fits) -> Value:
    return eyes["outer_x", "outer_y", "inner_x", "inner_y"].reshape(4, 2).take(OUTER_FIRST)


def _start_line(start: Value) -> Value:
    graph, points_q8 = start.graph, real(start) * 256.0

    def from_box() -> list[Value]:
        """The face is taken to fill the box as it fills the detector's window."""
        first, last = points_q8.take(0), points_q8.take(1)
        window_pixel = abs(last - first).sum(0) / (2.0 * DETECTOR_WINDOW)
        middle = (first + last) / 2.0 + window_pixel * (np.array(WINDOW_EYE_MIDPOINT) - (DETECTOR_WINDOW - 1) / 2)
        return [rounded(graph.join([middle, window_pixel * [WINDOW_EYE_DISTANCE, 0.0]], 0))]

    is_box = graph.op("Equal", start.shape().take(0), 2)
    return graph.choose(is_box, from_box, lambda: [line_of(rounded(points_q8.take([0, 1, 2, 3])))])[0]


def _fit_face(model: Model, picture: Value, line: Value, passes: int) -> tuple[Fits, Value]:
    """The last of some fits, each started from the one before, and whether `FaceFinder.fit` would accept them all."""
    graph, mean = picture.graph, eye_line(tuple(model.face.mean_shape_q12[:4].ravel().tolist()))
    kind, size = fit_type(model.face.scores, model.face.points), fit_size(model.face)

    def refit(line: Value, _fit: Value, accepted: Value, _row: Value) -> list[Value]:
        axis = real(line.cut(2, 4)).reshape(1, 2) @ times(1 / complex(mean.dx, mean.dy))
        origin = real(line.cut(0, 2)) - axis @ times(complex(mean.x, mean.y))
        start = graph.join([rounded(origin), rounded(axis * float(ONE_Q12)), [[1]]], 1)
        face = Fits(fit(model.face, picture, start).reshape(1, size), kind)
        line = line_of(face.points().reshape(-1, 2))
        return [
            line,
            face.rows,
            accepted & may_be_face(face, length(real(line.cut(2, 4))), model.thresholds).reshape(1),
        ]

    _, rows, accepted = graph.fold(refit, [line, [[0] * size], [True]], np.arange(passes, dtype=np.int64))
    return Fits(rows, kind), accepted


def _fit_eyes(model: Model, picture: Value, face_line: Value, guesses: Value) -> tuple[Fits, Fits]:
    """One fit from the face's eyes, and the median of several around it."""
    graph, (kind, joint_places) = picture.graph, one_eye(model)
    placings, size = graph.value(np.array([Placing(), *CAREFUL_STARTS])), len(kind._fields)

    def refit(line: Value, _before: Value, latest: Value, rows: Value) -> list[Value]:
        chosen = graph.op("Slice", placings, rows.cut(0, 1), rows.cut(1, 2)).reshape(-1, 1, 3)
        along, across, scale = (chosen.take([index], 2) for index in range(len(Placing._fields)))
        middle, axis = line.cut(0, 2), line.cut(2, 4)
        shifts = rounded(along * real(axis) + across * real(perpendicular(axis)))
        moves = graph.join([shifts, rounded(scale * real(axis)), shifts.cut(0, 1, 2) * 0], 2)
        hands = [[1]] if joint_places else [[1], [-1]]
        origins = middle.reshape(1, 2) if joint_places else middle - (axis >> 1) * hands
        starts = graph.join([origins, [[0, 0]] * len(hands), hands], 1) + moves
        fits = fit(model.eye, picture, starts.reshape(-1, len(Start._fields)))
        fits = fits.take(joint_places, 1) if joint_places else fits.reshape(-1, 2, size)
        eyes = _anchored(Fits(_median(fits).reshape(2, size), kind), guesses, length(real(face_line.cut(2, 4))))
        return [line_of(_corners(eyes)), latest, eyes.rows]

    blank, rows = [[0] * size] * 2, np.array([(0, 1), (1, 1 + len(CAREFUL_STARTS))], np.int64)
    _, first, careful = graph.fold(refit, [face_line, blank, blank], rows)
    return Fits(first, kind), Fits(careful, kind)


def _median(fits: Value) -> Value:
    count = fits.shape().cut(0, 1)
    ordered, _ = fits.graph.node("TopK", [fits, count], 2, axis=0)
    return (ordered.take(count / 2) + ordered.take((count - 1) / 2)) / 2


def _anchored(eyes: Fits, guesses: Value, eye_distance: Value) -> Fits:
    outer, inner = guesses.take([0, 2]), guesses.take([1, 3])
    middles, presence = (outer + inner) >> 1, eyes["presence"]
    strayed = length(real(eyes.point("outer") + eyes.point("inner")) / 2.0 - real(middles))
    doubts = {"passed": [[0]] * 2, "presence": presence.at_most(-1), "accuracy": [[STRAYED_ACCURACY_Q12]] * 2}
    for name, points in (("outer", outer), ("inner", inner), ("pupil", middles)):
        doubts |= {f"{name}_x": points.cut(0, 1, 1), f"{name}_y": points.cut(1, 2, 1)}
    return Fits(is_in_place(eyes, strayed / eye_distance).where(eyes.rows, eyes.replaced(doubts)), eyes.kind)
