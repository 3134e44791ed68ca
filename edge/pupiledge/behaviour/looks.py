"""Waiting for one steady look at a dot that is on the screen."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from pupiledge.records.sample import Sample

EYE_DELAY_S = 0.35  # for the eyes to arrive and the camera's frame to reach us
LOOK_S = 0.7
PATIENCE_S = 3.0
STEADY_DEGREES = 3.0
LEAST_STEADY = 0.8  # the share of a look's frames whose gaze is valid and that near their median
FEWEST_FRAMES = 3  # of a look, however slow the camera
LEAST_MOVE = 1.5  # degrees from the last look; nearer than this, the eyes may not have left its dot yet


def gazes_of(samples: list[Sample]) -> np.ndarray:
    return np.array([sample.gaze[:2] for sample in samples if sample.gaze]).reshape(-1, 2)


def middle_of(samples: list[Sample]) -> np.ndarray:
    return np.median(gazes_of(samples), axis=0)


def steady_part(samples: Iterable[Sample]) -> list[Sample]:
    """Those with a valid gaze that is near the others."""
    valid = [sample for sample in samples if sample.gaze and sample.gaze.valid]
    if not valid:
        return []
    near = np.hypot(*(gazes_of(valid) - middle_of(valid)).T) < STEADY_DEGREES
    return [sample for sample, is_near in zip(valid, near, strict=True) if is_near]


class Look:
    """Begins once the dot is known to be in its place, so no delay on the network can give it another dot's frames."""

    def __init__(self, t: float, last_gaze: np.ndarray | None) -> None:
        self._deadline, self._ready, self._last_gaze = t + PATIENCE_S, t + EYE_DELAY_S + LOOK_S, last_gaze
        self._recent: deque[tuple[float, Sample]] = deque()

    def add(self, sample: Sample, t: float) -> list[Sample] | None:
        """The samples of a steady look; none if there was no such look in time; None while it waits."""
        self._recent.append((t, sample))
        while len(self._recent) > FEWEST_FRAMES and self._recent[0][0] < t - LOOK_S:
            self._recent.popleft()
        if t < self._ready:
            return None
        steady = self._steady()
        return steady if t >= self._deadline or (steady and self.has_moved(steady)) else None

    def _steady(self) -> list[Sample]:
        steady = steady_part(sample for _, sample in self._recent)
        return steady if len(steady) >= LEAST_STEADY * len(self._recent) else []

    def has_moved(self, steady: list[Sample]) -> bool:
        return self._last_gaze is None or bool(np.hypot(*(middle_of(steady) - self._last_gaze)) > LEAST_MOVE)
