"""Fitting and applying the linear map from a person's gaze, and from how their eyes look, to a point on a screen."""

from typing import NamedTuple

import numpy as np

from pupiledge.records.sample import Gaze, Screen
from pupiledge.system.tuples import make

FEATURE_NOISE = 1.7  # how much a feature differs between two looks at one point, beyond what the samples show
OUTLIER_ERRORS = 2.5  # a sample that misses by more than this many median errors counts less
REFITS = 3


class ScreenMap(NamedTuple):
    """Each array's last axis is x, then y. Yaw moves only x and pitch only y, since crossed terms mostly fit noise."""

    offset: np.ndarray  # (2,)
    gain: np.ndarray  # (2,) for each degree
    weights: np.ndarray  # (features, 2), perhaps of no features

    def points(self, angles: np.ndarray, features: np.ndarray) -> np.ndarray:
        return self.offset + self.gain * angles + features @ self.weights

    def point(self, gaze: Gaze, looks: np.ndarray | None = None) -> Screen:
        """As `points`, with the mean of `looks` as the features, in the fewest NumPy calls."""
        (x, y), (gain_x, gain_y) = self.offset.tolist(), self.gain.tolist()
        if looks is not None:
            for across, down in looks.dot(self.weights).tolist():
                x += across / len(looks)
                y += down / len(looks)
        return make(Screen, (x + gain_x * gaze.yaw, y + gain_y * gaze.pitch))


def fit_map(angles: np.ndarray, features: np.ndarray, targets: np.ndarray) -> ScreenMap:
    """Rows are samples. Every target counts the same, however many samples it has.

    The features are held back by a ridge, and so explain only what the angles cannot: this person's own eyes.
    """
    _, which, counts = np.unique(targets, axis=0, return_inverse=True, return_counts=True)
    shares = 1 / counts[which.ravel()]
    # A glance away is judged by the angles alone, because the features can fit anything.
    trust, none = np.ones(len(targets)), features[:, :0]
    for _ in range(REFITS):
        errors = np.hypot(*(_solve(angles, none, targets, shares * trust).points(angles, none) - targets).T)
        trust = 1 / (1 + (errors / (OUTLIER_ERRORS * np.median(errors) + 1e-6)) ** 4)
    return _solve(angles, features, targets, shares * trust)


def _solve(angles: np.ndarray, features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> ScreenMap:
    ridge = np.diag([1e-9, *[FEATURE_NOISE**2 * features.shape[1]] * features.shape[1]])
    columns = []
    for angle, target in zip(angles.T, targets.T, strict=True):
        inputs = np.column_stack([angle, features])
        centre, middle = np.average(inputs, 0, weights), np.average(target, 0, weights)
        weighted = (inputs - centre).T * weights
        slopes = np.linalg.solve(weighted @ (inputs - centre) + ridge, weighted @ (target - middle))
        columns.append([middle - centre @ slopes, *slopes])
    offset, gain, *rest = np.transpose(columns)
    return ScreenMap(offset, gain, np.reshape(rest, (-1, 2)))
