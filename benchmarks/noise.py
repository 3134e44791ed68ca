"""A sensor's noise. No two frames of a camera are alike, so none that is timed may be."""

from collections.abc import Iterable, Iterator

import numpy as np

GREY_LEVELS = 3.0  # the standard deviation, as from a webcam in a room


def noisy(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for frame in frames:
        yield (frame + GREY_LEVELS * rng.standard_normal(frame.shape, np.float32)).clip(0, 255).astype(np.uint8)
