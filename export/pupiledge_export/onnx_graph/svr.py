"""kernels/svr.py as a graph, one outline at a time."""

import numpy as np
from sklearn.svm import LinearSVR

from pupiledge.engine.kernels.cascade import OUTPUT_LIMIT_Q12
from pupiledge.engine.kernels.svr import AREA_SIDE, LEAST_LOGIT_Q12, SPREAD_FLOOR
from pupiledge.model.parts import PLACES, TEMPLATE_SIDE, PatchExpert
from pupiledge_export.onnx_graph.builder import Value
from pupiledge_export.onnx_graph.cascade import bounded
from pupiledge_export.onnx_graph.describe import between, perpendicular
from pupiledge_export.onnx_graph.regressors import predict

OUTLINE_SIZE, PEAK_SIZE = 13, 4

_WINDOWS = np.arange(PLACES, dtype=np.int32)[:, None] + np.arange(TEMPLATE_SIDE, dtype=np.int32)


def positions(hexagon_q8: Value, hand: Value, side: int) -> Value:
    """(xy, side, side) in Q8 pixels."""
    outer, inner = hexagon_q8.take(0), hexagon_q8.take(3)
    across = (inner - outer) * 256 // (AREA_SIDE - 1)
    middle, across, down = (v.reshape(2, 1, 1) for v in ((outer + inner) * 128, across, hand * perpendicular(across)))
    index = np.arange(side, dtype=np.int64) - side // 2
    return (middle + 128 + across * index + down * index[:, None]) >> 8


def sample_area(picture: Value, hexagon_q8: Value, hand: Value) -> Value:
    at_q6, size = (positions(hexagon_q8, hand, AREA_SIDE) + 2) >> 2, picture.shape().take([1, 0])
    cells = ((at_q6 >> 6).reshape(2, 1, -1) + np.array([[0], [1]], np.int64)).at_most((size - 1).reshape(2, 1, 1))
    cells, fractions = cells.at_least(0), (at_q6 % 64).reshape(2, -1)
    indices = cells.take(1).reshape(2, 1, -1) * size.take(0) + cells.take(0)
    pixels = picture.reshape(-1).take(indices).cast(np.int64)
    rows = between(pixels.take(0, 1), pixels.take(1, 1), fractions.take(0))
    return ((between(rows.take(0), rows.take(1), fractions.take(1)) + 512) / 1024).reshape(AREA_SIDE, AREA_SIDE)


def _filtered(area: Value, down: tuple[int, ...], across: tuple[int, ...]) -> Value:
    near = np.clip(np.arange(AREA_SIDE)[:, None] + np.arange(len(down)) - len(down) // 2, 0, AREA_SIDE - 1)
    near = near.astype(np.int32)
    return ((area.take(near) * [[weight] for weight in down]).sum(1).take(near, 1) * across).sum(2)


def preprocess(area: Value, expert: PatchExpert) -> Value:
    if expert.equalise:
        levels = (area / 4).cast(np.int32)
        at_or_below = (levels.reshape(-1, 1) < np.arange(1, 257, dtype=np.int32)).cast(np.int32).sum(0)
        area = at_or_below.cast(np.int64).take(levels) * 1020 / AREA_SIDE**2
    if expert.blur:
        area = (_filtered(area, (1, 4, 6, 4, 1), (1, 4, 6, 4, 1)) + 128) / 256
    if expert.sobel:
        area = (abs(_filtered(area, (1, 2, 1), (-1, 0, 1))) + abs(_filtered(area, (-1, 0, 1), (1, 2, 1)))) / 8
    return area


def _patch_sums(values: Value) -> Value:
    return values.take(_WINDOWS).sum(1).take(_WINDOWS, 1).sum(2)


def logits(expert: PatchExpert, area: Value) -> Value:
    """(27, 27)"""
    graph, sums = area.graph, _patch_sums(area)
    squared = TEMPLATE_SIDE**2 * _patch_sums(area * area) - sums * sums + SPREAD_FLOOR
    spreads = graph.op("Sqrt", squared.cast(np.float64) + 0.5).cast(np.int64)
    columns = graph.op("Transpose", area.cast(np.float64).take(_WINDOWS, 1), perm=[1, 0, 2])
    patches = columns.take(_WINDOWS, 1).reshape(-1, TEMPLATE_SIDE**2)  # column by column, which copies longer runs
    products = predict(LinearSVR, expert.weights.ravel(), np.zeros(1, np.int32), patches)
    scaled = graph.op("Transpose", products.reshape(PLACES, PLACES)) * expert.gain_q12 // spreads
    return (scaled + expert.bias_q12).clip(-OUTPUT_LIMIT_Q12, OUTPUT_LIMIT_Q12)


def within(hexagon_q8: Value, hand: Value, places_q8: Value) -> Value:
    """Which of the places (n, xy) lie on the inner side of all six edges."""
    inward = hand * perpendicular(hexagon_q8.take([1, 2, 3, 4, 5, 0]) - hexagon_q8)
    outside = places_q8 @ hand.graph.op("Transpose", inward) < (hexagon_q8 * inward).sum(1)
    return outside.cast(np.int64).sum(1) < 1


def fit(expert: PatchExpert, picture: Value, outlines: Value) -> Value:
    """A `Peak` for each row of `outlines` (n, 13)."""
    graph = picture.graph

    def peak(outline: Value) -> list[Value]:
        hexagon, hand = bounded(outline.cut(0, 12)).reshape(6, 2), outline.take(12)
        scores = logits(expert, preprocess(sample_area(picture, hexagon, hand), expert)).reshape(-1)
        places = graph.op("Transpose", positions(hexagon, hand, PLACES).reshape(2, -1))
        scores = within(hexagon, hand, places).where(scores, -OUTPUT_LIMIT_Q12)
        best = graph.op("ArgMax", scores.cast(np.int32) + graph.value(expert.prior_q12.ravel()).cast(np.int32))
        found = scores.take(best) > LEAST_LOGIT_Q12 - 1
        preset = (hexagon.take([1, 2, 4, 5]).sum(0) + 2) >> 2
        place = places.take(best).reshape(2)
        return [graph.join([found.cast(np.int64), scores.take(best), found.where(place, preset)], 0)]

    return graph.for_rows(peak, outlines)[0]
