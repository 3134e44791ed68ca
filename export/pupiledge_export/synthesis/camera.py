"""Seeing a picture again through a cheap camera."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np


@cache
def _noise_field() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((1024, 1024), np.float32)


def noise(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Unit Gaussian noise, cut from a stored field because drawing it afresh would be most of the work."""
    top, left = (int(rng.random() * (1025 - size)) for size in shape)
    return _noise_field()[top : top + shape[0], left : left + shape[1]]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def any_of(rng: np.random.Generator, pictures: Sequence[np.ndarray]) -> np.ndarray:
    return pictures[int(rng.integers(len(pictures)))]


def warp(
    picture: np.ndarray, gain: complex, shift: complex, shape: tuple[int, int], skew: complex = 0, sharp: bool = False
) -> np.ndarray:
    """The picture after each point z has gone to gain * z + skew * conj(z) + shift, with its edge repeated."""
    across, down = gain + skew, 1j * (gain - skew)
    matrix = np.array([[across.real, down.real, shift.real], [across.imag, down.imag, shift.imag]])
    method = cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR
    return cv2.warpAffine(picture, matrix, shape[::-1], flags=method, borderMode=cv2.BORDER_REPLICATE)


def through_lens(rng: np.random.Generator, picture: np.ndarray, scale: float) -> np.ndarray:
    """Blur a picture that is about to be resampled by `scale`: against aliasing, and at times for focus or motion."""
    spread = rng.uniform(0.25, 0.55) if rng.random() < 0.7 else rng.uniform(0.55, 1.15)  # in pixels of the result
    variance = max((spread / scale) ** 2 - 0.25, 0.04)
    streak = (rng.uniform(0.5, 1.6) / scale) ** 2 * (rng.random() < 0.08)
    sigmas = (variance + streak, variance) if rng.random() < 0.7 else (variance, variance + streak)
    return cv2.GaussianBlur(picture, (0, 0), sigmas[0] ** 0.5, sigmaY=sigmas[1] ** 0.5)


def out_of_focus(rng: np.random.Generator, picture: np.ndarray, unit: float) -> np.ndarray:
    """Far softer than `through_lens` makes it, as from a lens that nobody has focused. `unit` is the eye distance."""
    return cv2.GaussianBlur(picture, (0, 0), unit * log_uniform(rng, 0.02, 0.07))


def through_sensor(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Uneven light, exposure from very dark to washed out, noise, sharpening and compression. Gives uint8."""
    light = picture.astype(np.float32) + 1
    if rng.random() < 0.5:
        shading = np.exp(noise(rng, (3, 4)) * rng.uniform(0.05, 0.4))
        light *= cv2.resize(shading, picture.shape[::-1], interpolation=cv2.INTER_LINEAR)
    height, width = picture.shape
    middle = light[height // 4 : -height // 4, width // 4 : -width // 4].mean()
    kind = rng.random()
    level = rng.uniform(18, 60) if kind < 0.15 else rng.uniform(170, 250) if kind < 0.27 else rng.uniform(60, 170)
    haze = rng.uniform(0, 0.55) if rng.random() < 0.3 else 0.0
    light = cv2.pow(light * (1 / middle), log_uniform(rng, 0.65, 1.5)) * (level * (1 - haze)) + level * haze
    grain = noise(rng, picture.shape) * min(log_uniform(rng, 0.7, 7), level * (1 - haze) / 8)
    light += cv2.blur(grain, (2, 2)) * 1.6 if rng.random() < 0.3 else grain
    if rng.random() < 0.15:
        light += (light - cv2.GaussianBlur(light, (5, 5), 1.2)) * rng.uniform(0.3, 1.2)
    grey = cv2.convertScaleAbs(cv2.max(light, 0.0))
    if rng.random() < 0.25:
        packed = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])[1]
        return cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)
    return grey


def random_view(rng: np.random.Generator, picture: np.ndarray, scale: float, side: int) -> np.ndarray:
    """A square from anywhere in a picture that repeats without end: tilted a little, stretched, perhaps mirrored."""
    if scale < 0.7:
        picture = cv2.GaussianBlur(picture, (0, 0), 0.4 / scale)
    tilt, stretch = np.exp(1j * rng.normal(0, 0.15)) * scale, np.exp(rng.normal(0, 0.15))
    across, down = tilt * stretch * (1 if rng.random() < 0.5 else -1), 1j * tilt / stretch
    shift = side * (0.5 + 0.5j) - across * rng.uniform(0, picture.shape[1]) - down * rng.uniform(0, picture.shape[0])
    matrix = np.array([[across.real, down.real, shift.real], [across.imag, down.imag, shift.imag]])
    return cv2.warpAffine(picture, matrix, (side, side), borderMode=cv2.BORDER_WRAP)


def cut_by_the_frame(picture: np.ndarray, middle: complex, reaches: np.ndarray) -> np.ndarray:
    """Beyond so many pixels above, below, left and right of `middle`, the edge repeats, as the runtime sees it."""
    if np.isinf(reaches).all():
        return picture
    limits = (np.repeat([middle.imag, middle.real], 2) + reaches * (-1, 1, -1, 1)).reshape(2, 2)
    rows, columns = (np.clip(np.arange(n), *pair).astype(int) for n, pair in zip(picture.shape, limits, strict=True))
    return picture[rows][:, columns]
