"""kernels/describe.py as a graph, for n shapes at once. Numbers are int64; `/` divides those that are not negative."""

import numpy as np

from pupiledge.engine.kernels.describe import HOG_FLOOR, PATCH_SIDE, TONES_FLOOR, TONES_GAIN_Q16
from pupiledge.model.parts import FEATURE_MAX, HOG_SIZE, TONES_SIZE
from pupiledge_export.onnx_graph.builder import Value

LAST_LEVEL = 12  # reached by the widest patch on the longest axis

_INDEX = np.arange(PATCH_SIDE, dtype=np.int64)


def perpendicular(vectors: Value) -> Value:
    """(x, y) becomes (-y, x), along the last axis."""
    return vectors.take([1, 0], -1) * [-1, 1]


def reduced_pixels(picture: Value, cells: Value, scale: Value) -> Value:
    """Pixels of `reduce(picture, level)`, without reducing more than each of m rows touches.

    `cells` (m, 2, count) holds columns, then rows, all within the level; `scale` (m, 1) is 2**level.
    """
    graph = picture.graph
    first, last = (graph.op(kind, cells, axes=[2], keepdims=0) for kind in ("ReduceMin", "ReduceMax"))
    size, local = last + 1 - first, cells - first.reshape(0, 2, 1)
    width, height = size.cut(0, 1, 1), size.cut(1, 2, 1)

    def sums(begin: Value, end: Value, squares: Value, wanted: Value) -> list[Value]:
        part = graph.op("Reshape", graph.op("Slice", picture, begin, end, [1, 0]).cast(np.int32), squares)
        return [part.sum(1).cast(np.int64).sum(2).reshape(-1).take(wanted)]

    squares, wanted = graph.join([height, scale, width, scale], 1), local.take(1, 1) * width + local.take(0, 1)
    (totals,) = graph.for_rows(sums, first * scale, (last + 1) * scale, squares, wanted)
    area = scale * scale
    return (totals + area / 2) / area


def sample_patches(picture: Value, centres_q8: Value, steps_q16: Value, hands: Value) -> Value:
    """(m, 256) samples in Q2, from centres (m, 2), steps between samples (m, 2) and hands (m, 1)."""
    graph = picture.graph
    squares = steps_q16 * steps_q16
    length = squares.take([0], 1) + squares.take([1], 1)  # up to 2**57, which a ReduceSum may round
    level = (length > [(1 << 34 + 2 * level) - 1 for level in range(LAST_LEVEL)]).cast(np.int64).sum(1, keep=True)
    scale = graph.value([1 << level for level in range(LAST_LEVEL + 1)]).take(level)
    steps = steps_q16 // scale
    across, down = hands * steps, perpendicular(steps)
    origin = (centres_q8 + 128) * 256 // scale - ((PATCH_SIDE - 1) * (across + down) >> 1) + (512 - 32768)
    along_row = origin.reshape(0, 2, 1, 1) + across.reshape(0, 2, 1, 1) * _INDEX
    positions_q6 = (along_row + down.reshape(0, 2, 1, 1) * _INDEX[:, None]).reshape(0, 2, 1, -1) >> 10
    fractions = positions_q6 % 64

    size = picture.shape().take([1, 0]) / scale
    exists = size.take([0], 1) * size.take([1], 1) > 0  # a level with no pixel gives zeros
    neighbours = [[[0], [1], [0], [1]], [[0], [0], [1], [1]]]
    cells = ((positions_q6 - fractions) / 64 + neighbours).reshape(0, 2, -1)
    cells = cells.at_most((size - 1).reshape(0, 2, 1)).at_least(0)
    pixels = reduced_pixels(picture, cells, exists.where(scale, 1)).reshape(0, 2, 2, -1)
    rows = between(pixels.take(0, 2), pixels.take(1, 2), fractions.take(0, 1))
    samples_q12 = between(rows.take(0, 1), rows.take(1, 1), fractions.take(1, 1).reshape(0, -1))
    return (samples_q12 + 512) / 1024 * exists.cast(np.int64)


def between(first: Value, second: Value, fraction_q6: Value) -> Value:
    return first * 64 + (second - first) * fraction_q6


def hog(samples: Value) -> Value:
    """(m, 256) samples to (m, 128) features."""
    graph, samples = samples.graph, samples.cast(np.int32).reshape(0, PATCH_SIDE, PATCH_SIDE)
    after, before = np.minimum(_INDEX + 1, PATCH_SIDE - 1), np.maximum(_INDEX - 1, 0)
    gx, gy = (samples.take(after, axis) - samples.take(before, axis) for axis in (2, 1))
    xs, ys, size_x, size_y = (gx, -gx), (gy, -gy), abs(gx), abs(gy)
    axes = [x - size_y for x in xs] + [y - size_x for y in ys]
    parts = graph.join(axes + [x.at_most(y) for y in ys for x in xs], 2).at_least(np.int32(0))
    cells = parts.reshape(-1, 4, HOG_SIZE).sum(1).reshape(-1, HOG_SIZE, 4).sum(2).cast(np.int64)
    gain = (1 << 30) / (cells.sum(1, keep=True) + HOG_FLOOR)
    shares = (cells * gain / (1 << 13)).at_most(FEATURE_MAX**2)
    # The half keeps each root 0.002 or more from a whole number, so that an approximate Sqrt is cut to the same one.
    return graph.op("Sqrt", shares.cast(np.float32) + np.float32(0.5)).cast(np.int64)


def tones(samples: Value) -> Value:
    """(m, 256) samples to (m, 64) features."""
    blocks = samples.reshape(-1, 2, PATCH_SIDE).sum(1).reshape(-1, TONES_SIZE, 2).sum(2)
    blocks = blocks - blocks.sum(1, keep=True) / TONES_SIZE
    gain = TONES_GAIN_Q16 / (abs(blocks).sum(1, keep=True) + TONES_FLOOR)
    return (64 + (blocks * gain >> 16)).at_least(0).at_most(FEATURE_MAX)


def describe(picture: Value, points_q8: Value, axes_q8: Value, hands: Value, patches: np.ndarray) -> Value:
    """(n, features) of uint8, from points (n, points, 2), axes (n, 1, 2) and hands (n, 1, 1)."""
    graph, count = picture.graph, len(patches)
    points, sides, toned = patches.astype(np.int64).T
    centres, steps = points_q8.take(points, 1).reshape(-1, 2), (axes_q8 * sides[:, None] >> 4).reshape(-1, 2)
    hands = graph.op("Expand", hands, [1, count, 1]).reshape(-1, 1)
    samples = sample_patches(picture, centres, steps, hands)
    if not toned.any():
        return hog(samples).cast(np.uint8).reshape(-1, count * HOG_SIZE)
    both = graph.join([hog(samples), tones(samples)], 1).cast(np.uint8)
    thirds = np.flatnonzero([(True, True, wanted) for wanted in toned]).astype(np.int64)  # a HOG fills two
    return both.reshape(-1, 3 * count, TONES_SIZE).take(thirds, 1).reshape(0, -1)
