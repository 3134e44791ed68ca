"""Reading a frame of any layout: as grey, and for where it has changed."""

import numpy as np

BGR_WEIGHTS_Q15 = (3735, 19235, 9798)  # ITU-R BT.601, rounded as OpenCV's cvtColor has them
POINTS_ACROSS = 32  # of the grid on which changes are seen, along the longer side
POINT_WIDTH = 8  # pixels that are averaged at each, against noise

Box = tuple[int, int, int, int]  # left, top, right, bottom


def to_grey(frame: np.ndarray) -> np.ndarray:
    """From (height, width), or from (height, width, 3 or 4) with blue first. Its rows are contiguous."""
    if frame.ndim == 2:
        return frame if frame.strides[1] == 1 else np.ascontiguousarray(frame)
    return ((frame[..., :3] @ np.array(BGR_WEIGHTS_Q15, np.uint32) + (1 << 14)) >> 15).astype(np.uint8, order="C")


def grid_step(frame: np.ndarray) -> int:
    return -(-max(frame.shape[:2]) // POINTS_ACROSS)


def count_changes(frame: np.ndarray, grid: bytearray, spared: Box, least_change: int) -> int:
    """How many of the grid's points outside `spared` differ from the frame by over `least_change` grey levels.

    All that differ take its values. `grid` has POINTS_ACROSS bytes for each of as many rows.
    """
    step, (height, width), (left, top, right, bottom) = grid_step(frame), frame.shape[:2], spared
    rows, columns = np.arange(step // 2, height, step), np.arange(step // 2, width - POINT_WIDTH + 1, step)
    means = to_grey(frame[rows])[:, columns[:, None] + np.arange(POINT_WIDTH)].sum(axis=2, dtype=int) // POINT_WIDTH
    known = np.frombuffer(grid, np.uint8).reshape(POINTS_ACROSS, POINTS_ACROSS)[: len(rows), : len(columns)]
    changed = abs(means - known) > least_change
    known[changed] = means[changed]
    inside = ((top <= rows) & (rows < bottom))[:, None] & (left <= columns) & (columns < right)
    return int((changed & ~inside).sum())
