"""A simulated infrared camera with its lamp beside the lens, made from a picture in ordinary light."""

import cv2
import numpy as np

from pupiledge_export.training.portraits import as_complex

IRIS_RADIUS = 0.094  # in eye distances


def infrared(grey: np.ndarray, pupils: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pale smooth skin, pale irises, pupils that shine, a glint, light that falls off, soft focus and noise."""
    centres = as_complex(pupils)
    unit = abs(centres[1] - centres[0])
    rows, columns = np.indices(grey.shape)
    grid = columns + 1j * rows

    def disc(centre: complex, radius: float) -> np.ndarray:
        return np.clip(radius * unit - abs(grid - centre) + 0.5, 0, 1)

    light = 210 * (cv2.bilateralFilter(grey, 5, 20, 2) / 255) ** 0.6
    iris, shine, radius = rng.uniform(95, 140), rng.uniform(190, 255), rng.uniform(0.035, 0.06)
    glint = complex(rng.normal(0, 0.015), rng.normal(0.03, 0.01)) * unit
    for centre, outline in zip(centres, (landmarks[36:42], landmarks[42:48]), strict=True):
        opening = np.zeros(grey.shape, np.uint8)
        cv2.fillPoly(opening, [np.rint(16 * outline).astype(np.int32)], 255, cv2.LINE_AA, 4)
        for shade, share in (
            (iris, 0.7 * disc(centre, IRIS_RADIUS)),
            (shine, disc(centre, radius)),
            (255, disc(centre + glint, 0.014)),
        ):
            light += (shade - light) * share * opening / 255
    light *= 0.35 + 0.65 * np.exp(-((abs(grid - centres.mean()) / (2.5 * unit)) ** 2))
    light = cv2.GaussianBlur(light, (0, 0), 0.011 * unit) + rng.normal(0, 3, grey.shape)
    return np.clip(np.rint(light), 0, 255).astype(np.uint8)
