"""What the study shows: dots to calibrate on, and then trials with a patterned disc beside a plain one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pupiledge.records.sample import Point

SCREEN_M = (0.48, 0.27)
PICTURE = (960, 540)
MIDDLE = (0.5, 0.5)
DISC_RADIUS = 0.14  # of the screen's width

_PLACES = (0.08, 0.36, 0.64, 0.92)
DOTS = [(_PLACES[k % 4], (0.1, 0.5, 0.9)[k // 4]) for k in (5, 11, 0, 7, 8, 2, 4, 10, 3, 9, 1, 6)]
FIRST_DOT_S, DOT_S = 1.0, 1.2
CROSS_S, TRIAL_S = 1.0, 4.0  # a cross in the middle comes before each trial
DOTS_END_S = FIRST_DOT_S + len(DOTS) * DOT_S


class Trial(NamedTuple):
    name: str
    pattern_x: float
    is_dark: Callable[[np.ndarray, np.ndarray], np.ndarray]  # of pixels from the disc's middle

    @property
    def discs(self) -> dict[str, Point]:
        return {"pattern": (self.pattern_x, 0.5), "plain": (1 - self.pattern_x, 0.5)}

    @property
    def areas(self) -> dict[str, tuple[float, float, float, float]]:
        """Wider than the discs, as a webcam's error asks."""
        return {name: (x - 0.18, 0.15, x + 0.18, 0.85) for name, (x, _) in self.discs.items()}

    def picture(self) -> np.ndarray:
        width, height = PICTURE
        down, across = np.mgrid[:height, :width]
        picture = np.full((height, width), 235, np.uint8)
        for name, (x, y) in self.discs.items():
            right, lower = across - x * width, down - y * height
            shade = np.where(self.is_dark(right, lower), 90, 210) if name == "pattern" else 150
            picture = np.where(np.hypot(right, lower) < DISC_RADIUS * width, shade, picture).astype(np.uint8)
        return picture


TRIALS = [
    Trial("stripes", 0.22, lambda x, y: x // 22 % 2 == 0),
    Trial("rings", 0.78, lambda x, y: np.hypot(x, y) // 22 % 2 == 0),
    Trial("checks", 0.22, lambda x, y: (x // 34 + y // 34) % 2 == 0),
]


def start_of(trial: int) -> float:
    return DOTS_END_S + CROSS_S + trial * (CROSS_S + TRIAL_S)


END_S = start_of(len(TRIALS))  # a last cross ends the sitting
