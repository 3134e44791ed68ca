"""What gets between a camera and an eye. Each function draws on a float picture; `unit` is the eye distance."""

import cv2
import numpy as np

from pupiledge_export.synthesis.camera import log_uniform, noise, random_view

_TURN = np.linspace(0, 2 * np.pi, 28, endpoint=False)


def _outline(centre: complex, half_size: complex, squareness: float, tilt: float = 0.0) -> list[np.ndarray]:
    """A shape between an ellipse (0) and a rectangle (1), in sixteenths of a pixel."""
    x, y = (np.sign(wave) * abs(wave) ** (1 - squareness) for wave in (np.cos(_TURN), np.sin(_TURN)))
    points = centre + (x * half_size.real + 1j * y * half_size.imag) * np.exp(1j * tilt)
    return [(16 * np.column_stack([points.real, points.imag])).astype(np.int32)]


def _mask(shape: tuple[int, ...], outline: list[np.ndarray], blur: float, thickness: int = 0) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    if thickness:
        cv2.polylines(mask, outline, True, 255, thickness, cv2.LINE_AA, 4)
    else:
        cv2.fillPoly(mask, outline, 255, cv2.LINE_AA, 4)
    return cv2.GaussianBlur(mask, (0, 0), blur) * np.float32(1 / 255)


def add_frame(rng: np.random.Generator, picture: np.ndarray, eye: complex, unit: float) -> None:
    """One rim of a pair of glasses, whose upper edge may cross the eye."""
    centre = eye + unit * complex(rng.normal(0, 0.04), rng.normal(0.09, 0.09))
    outline = _outline(centre, unit * complex(rng.uniform(0.33, 0.45), rng.uniform(0.19, 0.36)), rng.uniform(0, 0.6))
    level = float(picture.mean())
    if rng.random() < 0.5:
        picture += (level * rng.uniform(0.3, 1.4) - picture) * _mask(picture.shape, outline, 0.7) * rng.uniform(0, 0.4)
    rim = _mask(picture.shape, outline, 0.7, max(1, round(unit * log_uniform(rng, 0.01, 0.08))))
    shade = level * (rng.uniform(0.05, 0.6) if rng.random() < 0.8 else rng.uniform(1.2, 2))
    picture += (shade - picture) * rim * rng.uniform(0.6, 1)


def add_glare(rng: np.random.Generator, picture: np.ndarray, eye: complex, unit: float) -> None:
    """Lamps, windows and screens mirrored in a lens."""
    level = float(picture.mean())
    for _ in range(rng.integers(1, 4)):
        centre = eye + unit * complex(rng.normal(0, 0.15), rng.normal(-0.02, 0.11))
        size = log_uniform(rng, 0.015, 0.16)
        outline = _outline(centre, unit * size * complex(1, rng.uniform(0.3, 1)), rng.random(), rng.normal(0, 0.6))
        strength = log_uniform(rng, 0.2, 3.0 if size < 0.11 else 1.2)
        picture += _mask(picture.shape, outline, unit * log_uniform(rng, 0.006, 0.025)) * (level * strength)


def add_shadow(rng: np.random.Generator, picture: np.ndarray, eye: complex, unit: float) -> None:
    """The shade of a brow or the nose, in which a corner of the eye can be as dark as the iris."""
    centre = eye + unit * complex(rng.normal(0, 0.2), rng.normal(-0.06, 0.06))
    outline = _outline(centre, unit * complex(rng.uniform(0.08, 0.35), rng.uniform(0.07, 0.2)), 0, rng.normal(0, 0.6))
    picture *= 1 - _mask(picture.shape, outline, unit * rng.uniform(0.02, 0.06)) * rng.uniform(0.3, 0.75)


def add_cover(rng: np.random.Generator, picture: np.ndarray, centre: complex, unit: float, scenery: np.ndarray) -> None:
    """A hand, a patch, a dark lens or any object, that hides everything within 0.15 eye distances of `centre`."""
    half_size = unit * complex(rng.uniform(0.26, 0.6), rng.uniform(0.2, 0.6))
    centre += unit * complex(rng.uniform(-0.04, 0.04), rng.uniform(-0.04, 0.04))
    outline = _outline(centre, half_size, rng.random(), rng.normal(0, 0.4) * rng.integers(2))
    level, kind = float(picture.mean()), rng.random()
    cover = np.full_like(picture, level * rng.uniform(0.05, 1.7))
    if kind < 0.35:
        view = random_view(rng, scenery, log_uniform(rng, 0.7, 3), max(picture.shape))
        cover = view[: picture.shape[0], : picture.shape[1]] * np.float32(level / (view.mean() + 10))
    elif kind < 0.7:
        folds = noise(rng, (int(rng.integers(2, 9)), int(rng.integers(2, 9))))
        cover *= 1 + 0.15 * cv2.resize(folds, picture.shape[::-1], interpolation=cv2.INTER_CUBIC)
    picture += (cover - picture) * _mask(picture.shape, outline, unit * log_uniform(rng, 0.005, 0.025))
