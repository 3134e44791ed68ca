"""The weighted least squares that a calibration is fitted with. Rows are samples."""

import numpy as np

OUTLIER_ERRORS = 2.5  # a sample that misses by more than this many median errors counts less
LEAST_OUTLIER = 0.15  # of the screen; less may be what a turn of the head does, which is to be learnt
REFITS = 3


def straight_line(inputs: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the slope of the outputs over the inputs, and the output at an input of 0."""
    centre, middle = np.average(inputs, 0, weights), np.average(outputs, 0, weights)
    slope = weights @ ((inputs - centre) * (outputs - middle)) / (weights @ (inputs - centre) ** 2 + 1e-12)
    return slope, middle - slope * centre


def trusted_line(inputs: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The misses of a straight line that outliers do not pull, and how far each sample is trusted, from 0 to 1."""
    trust = np.ones(len(inputs))
    for _ in range(REFITS):
        slope, offset = straight_line(inputs, outputs, weights * trust)
        misses = offset + slope * inputs - outputs
        errors = np.hypot(*misses.T)
        trust = 1 / (1 + (errors / max(OUTLIER_ERRORS * _median(errors, weights), LEAST_OUTLIER)) ** 4)
    return misses, trust


def ridge(
    inputs: np.ndarray, leeway: np.ndarray, outputs: np.ndarray, weights: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The offset and then each input's slope; and each output as it would be told if its group were left out.

    An input's `leeway` is the size that its slope is expected to have, over the noise of an output of weight 1. So an
    input that hardly varies among the samples gets hardly any slope.
    """
    centre = np.average(inputs, 0, weights)
    scaled = np.column_stack([np.full(len(inputs), 1e3), (inputs - centre) * leeway])  # the offset is as good as free
    weighted = scaled.T * weights
    solution = np.linalg.solve(weighted @ scaled + np.eye(len(weighted)), weighted)
    fitted = solution @ outputs
    misses = scaled @ fitted - outputs
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        misses[rows] = np.linalg.solve(np.eye(len(rows)) - scaled[rows] @ solution[:, rows], misses[rows])
    slopes = fitted[1:] * leeway
    return np.append(1e3 * fitted[0] - centre @ slopes, slopes), outputs + misses


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    return values[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]]
