"""From a frame and a shape to a feature vector: patch sampling, HOG and tones."""

import numpy as np

from pupiledge.model.parts import FEATURE_MAX, HOG_SIZE, TONES_SIZE

PATCH_SIDE = 16
HOG_FLOOR = 256  # added to a patch's gradient energy, so that noise is not stretched to full scale
TONES_FLOOR = 512
TONES_GAIN_Q16 = (24 * TONES_SIZE) << 16  # the mean deviation maps to 24 steps

# One eye distance along the line of the eyes in Q8 pixels, then -1 to see the picture mirrored or else 1.
Axis = tuple[int, int, int]

_INDEX = np.arange(PATCH_SIDE, dtype=np.int64)
_SQUARES = np.arange(1, FEATURE_MAX + 1) ** 2


def reduce(picture: np.ndarray, level: int) -> np.ndarray:
    """The rounded mean of each whole square of 2**level pixels."""
    side = 1 << level
    height, width = picture.shape[0] >> level, picture.shape[1] >> level
    rows = picture[: height * side, : width * side].reshape(height, side, width * side).sum(axis=1, dtype=np.int64)
    return (rows.reshape(height, width, side).sum(axis=2) + (side * side >> 1)) >> 2 * level


def blend(picture: np.ndarray, x_q6: np.ndarray, y_q6: np.ndarray) -> np.ndarray:
    """Bilinear interpolation in Q12, with the picture's edge repeated."""
    height, width = picture.shape
    left, right = (np.minimum(np.maximum((x_q6 >> 6) + i, 0), width - 1) for i in (0, 1))
    top, bottom = (np.minimum(np.maximum((y_q6 >> 6) + i, 0), height - 1) for i in (0, 1))
    across, down = x_q6 & 63, y_q6 & 63
    upper = picture[top, left] * (64 - across) + picture[top, right] * across
    lower = picture[bottom, left] * (64 - across) + picture[bottom, right] * across
    return upper * (64 - down) + lower * down


def sample_patch(frame: np.ndarray, x_q8: int, y_q8: int, axis: Axis, side_q8: int) -> np.ndarray:
    """16x16 samples in Q2, from the first reduced level on which they are under two pixels apart."""
    axis_x, axis_y, hand = map(int, axis)  # NumPy's own integers are 32 bits wide on some systems
    step_x, step_y, level = axis_x * side_q8 >> 4, axis_y * side_q8 >> 4, 0  # Q16
    while (step_x**2 + step_y**2) >> (34 + 2 * level):
        level += 1
    step_x, step_y = step_x >> level, step_y >> level
    positions_q6, cuts = [], []
    for centre_q8, across, down, size in (
        (x_q8, hand * step_x, -step_y, frame.shape[1] >> level),
        (y_q8, hand * step_y, step_x, frame.shape[0] >> level),
    ):
        if not size:
            return np.zeros((PATCH_SIDE, PATCH_SIDE), np.int64)
        origin = ((centre_q8 + 128) * 256 >> level) - 32768 - (15 * (across + down) >> 1) + 512
        position = (origin + across * _INDEX + down * _INDEX[:, None]) >> 10
        # Only the part of the level that the patch touches is reduced.
        first, last = (min(max(end, 0), size - 1) for end in (position.min() >> 6, (position.max() >> 6) + 1))
        positions_q6.append(position - 64 * first)
        cuts.append(slice(first << level, (last + 1) << level))
    return (blend(reduce(frame[cuts[1], cuts[0]], level), *positions_q6) + 512) >> 10


def hog(samples: np.ndarray) -> np.ndarray:
    """(n, 16, 16) samples to (n, 128) features: 4 rows of cells x 8 signed directions x 4 columns.

    A gradient is split between its nearest axis and its nearest diagonal, so no arctangent is needed.
    A feature is sqrt(2**17 * the cell's share of the patch's energy), at most 127.
    """
    after, before = np.minimum(_INDEX + 1, PATCH_SIDE - 1), np.maximum(_INDEX - 1, 0)
    gx, gy = samples[:, :, after] - samples[:, :, before], samples[:, after] - samples[:, before]
    axes = [gx - abs(gy), -gx - abs(gy), gy - abs(gx), -gy - abs(gx)]
    diagonals = [np.minimum(x, y) for y in (gy, -gy) for x in (gx, -gx)]
    parts = np.maximum(np.stack(axes + diagonals, axis=2), 0)
    cells = parts.reshape(-1, 4, 4, 8, 4, 4).sum(axis=(2, 5)).reshape(-1, HOG_SIZE)  # each at most 16 * 1020
    gain = (1 << 30) // (cells.sum(axis=1, keepdims=True) + HOG_FLOOR)  # so cells * gain < 2**30
    return np.searchsorted(_SQUARES, cells * gain >> 13, side="right")


def tones(samples: np.ndarray) -> np.ndarray:
    """(n, 16, 16) samples to (n, 64) features: the patch at half size, with brightness and contrast normalised."""
    blocks = samples.reshape(-1, 8, 2, 8, 2).sum(axis=(2, 4)).reshape(-1, TONES_SIZE)
    blocks -= blocks.sum(axis=1, keepdims=True) >> 6
    gain = TONES_GAIN_Q16 // (abs(blocks).sum(axis=1, keepdims=True) + TONES_FLOOR)  # so |blocks| * gain < 2**27
    return np.clip(64 + (blocks * gain >> 16), 0, FEATURE_MAX)


def describe(frame: np.ndarray, points_q8: np.ndarray, axis: Axis, patches: np.ndarray) -> np.ndarray:
    """For each patch in turn, its HOG and then its tones if it has them; uint8 from 0 to 127."""
    centres = points_q8[patches[:, 0]].tolist()
    sides = patches[:, 1].tolist()
    samples = np.array([sample_patch(frame, x, y, axis, side) for (x, y), side in zip(centres, sides, strict=True)])
    wanted = (np.arange(HOG_SIZE + TONES_SIZE) < HOG_SIZE) | (patches[:, 2:] != 0)
    return np.hstack([hog(samples), tones(samples)])[wanted].astype(np.uint8)
