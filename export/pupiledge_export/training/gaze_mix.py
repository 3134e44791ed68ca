"""Fitting, on renders, how the gaze follows from where the pupils lie and where the head points."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import HuberRegressor

from pupiledge import Tracker
from pupiledge.model.parts import GazeMix, Model
from pupiledge_export.rendering.folder import Renders
from pupiledge_export.rendering.labels import OPEN
from pupiledge_export.training.rendered import direction

# Geometry alone is worse than the gaze stage, but it errs in other ways, and it rests on parts that saw real faces.
GEOMETRY_SHARE = 1 / 3
FEWEST_RENDERS, MOST_RENDERS = 100, 4000
LONGEST_HEAD = 0.55  # further round, the far eye's corners are hidden


def fitted_mix(model: Model, renders: Renders, count: int) -> GazeMix:
    """With too few faces to fit it on, the gaze stage speaks alone."""
    rows = np.array(list(_rows(Tracker(model), renders, min(count, MOST_RENDERS))))
    if len(rows) < FEWEST_RENDERS:
        return GazeMix()
    right, left, gaps, heads, gazes = rows.T
    offsets = (right + left) / 2
    across = HuberRegressor(fit_intercept=False).fit(np.c_[offsets.real, heads.real], gazes.real)
    down = HuberRegressor().fit(np.c_[offsets.imag, heads.imag, gaps.real], gazes.imag)
    inward = -across.coef_[0] * np.median((right - left).real) / 2  # so that one eye alone gives the same
    weights = GEOMETRY_SHARE * np.array([*across.coef_, inward, *down.coef_, down.intercept_])
    return GazeMix(*np.round([1 - GEOMETRY_SHARE, *weights], 4).tolist())


def _rows(tracker: Tracker, renders: Renders, count: int) -> Iterator[tuple[complex, ...]]:
    """Each eye's offset, their gap, and along and across the eye line the head that was read and the true gaze."""
    for index in np.flatnonzero((renders.labels.state[:count] == OPEN).all(axis=1)).tolist():
        sample = tracker.locate(renders.picture(index))
        right, left = sample.right, sample.left
        if right and left and right.valid and left.valid and sample.head:
            angles = np.array([sample.head[:2], renders.labels.gaze[index]])
            head, gaze = direction(angles) * np.exp(-1j * np.radians(sample.head.roll))
            if abs(head) < LONGEST_HEAD:
                gap = ((right.gap or 0.0) + (left.gap or 0.0)) / 2
                yield complex(right.u, right.v), complex(left.u, left.v), gap, head, gaze
