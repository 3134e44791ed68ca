"""What gets between a camera and an eye. Each function draws on a float picture; `unit` is the eye distance."""

import cv2
import numpy as np

from pupiledge_export.synthesis.camera import log_uniform, noise, random_view

GAMMA = 2.2
_TURN = np.linspace(0, 2 * np.pi, 28, endpoint=False)


def _outline(centre: complex, half_size: complex, squareness: float, tilt: float = 0.0) -> list[np.ndarray]:
    """A shape between an ellipse (0) and a rectangle (1), in sixteenths of a pixel."""
    x, y = (np.sign(wave) * abs(wave) ** (1 - squareness) for wave in (np.cos(_TURN), np.sin(_TURN)))
    points = centre + (x * half_size.real + 1j * y * half_size.imag) * np.exp(1j * tilt)
    return _in_sixteenths(points)


def _in_sixteenths(points: np.ndarray) -> list[np.ndarray]:
    return [(16 * np.column_stack([points.real, points.imag])).astype(np.int32)]


def _mask(shape: tuple[int, ...], outline: list[np.ndarray], blur: float, thickness: int = 0) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    if thickness:
        cv2.polylines(mask, outline, True, 255, thickness, cv2.LINE_AA, 4)
    else:
        cv2.fillPoly(mask, outline, 255, cv2.LINE_AA, 4)
    (left, top, width, height), reach = cv2.boundingRect(mask), round(3 * blur) + 3
    near = mask[max(top - reach, 0) : top + height + reach, max(left - reach, 0) : left + width + reach]
    near[:] = cv2.GaussianBlur(near, (0, 0), blur)  # the rest would stay 0, and is most of the picture
    return mask * np.float32(1 / 255)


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


def add_spectacles(rng: np.random.Generator, picture: np.ndarray, middle: complex, axis: complex) -> None:
    """Two rims and their bridge. In front of a screen, the lenses are often brighter than the skin around them."""
    unit, level = abs(axis), float(cv2.getRectSubPix(picture, (9, 9), (middle.real, middle.imag)).mean())
    drop, size = rng.normal(0.07, 0.06), unit * complex(rng.uniform(0.35, 0.45), rng.uniform(0.2, 0.37))
    squareness, thickness = rng.uniform(0, 0.6), max(1, round(unit * log_uniform(rng, 0.02, 0.09)))
    rims = [_outline(middle + axis * complex(x, drop), size, squareness, np.angle(axis))[0] for x in (-0.52, 0.52)]
    veil = rng.uniform(0.15, 0.75) * (rng.random() < 0.65)
    picture += (level * rng.uniform(0.9, 1.7) - picture) * _mask(picture.shape, rims, 0.7) * veil
    rims += _outline(middle + axis * 1j * (drop - 0.1), unit * 0.12 + 0j, 1, np.angle(axis))
    shade = level * (rng.uniform(0.05, 0.6) if rng.random() < 0.85 else rng.uniform(1.2, 2))
    picture += (shade - picture) * _mask(picture.shape, rims, 0.6, thickness) * rng.uniform(0.6, 1)


def add_glare(rng: np.random.Generator, picture: np.ndarray, eye: complex, unit: float) -> None:
    """Lamps, windows and screens mirrored in a lens."""
    level = float(picture.mean())
    if rng.random() < 0.35:  # a screen, with windows on it, that veils much of the eye
        centre = eye + unit * complex(rng.normal(0, 0.14), rng.normal(0.04, 0.1))
        outline = _outline(centre, unit * complex(*rng.uniform((0.12, 0.08), (0.34, 0.25))), 0.8, rng.normal(0, 0.1))
        panes = noise(rng, tuple(np.rint(np.divide(picture.shape, unit) * rng.uniform(4, 12, 2)).astype(int)))
        shown = np.exp(rng.uniform(0, 0.5) * cv2.resize(panes, picture.shape[::-1], interpolation=cv2.INTER_NEAREST))
        picture += _mask(picture.shape, outline, unit * 0.012) * shown * (level * log_uniform(rng, 0.12, 0.8))
        return
    for _ in range(rng.integers(1, 4)):
        centre = eye + unit * complex(rng.normal(0, 0.15), rng.normal(-0.02, 0.11))
        size = log_uniform(rng, 0.015, 0.16)
        outline = _outline(centre, unit * size * complex(1, rng.uniform(0.3, 1)), rng.random(), rng.normal(0, 0.6))
        strength = log_uniform(rng, 0.2, 3.0 if size < 0.11 else 1.2)
        picture += _mask(picture.shape, outline, unit * log_uniform(rng, 0.006, 0.025)) * (level * strength)


def add_screen(rng: np.random.Generator, picture: np.ndarray, eye: complex, unit: float, scenery: np.ndarray) -> None:
    """A screen or a window mirrored in a lens, often with an edge across the iris.

    Light adds up before a camera bends its tones, so a reflection that hardly shows on the skin turns a pupil grey.
    """
    half_size = unit * complex(log_uniform(rng, 0.06, 0.3), log_uniform(rng, 0.05, 0.22))
    reach = rng.uniform(-1.15, 1.15, 2) * (half_size.real, half_size.imag)
    centre = eye + complex(*reach) + unit * complex(rng.normal(0, 0.04), rng.normal(-0.02, 0.03))
    outline = _outline(centre, half_size, rng.uniform(0.5, 1) if rng.random() < 0.8 else 0, rng.normal(0, 0.15))
    shown, kind = _mask(picture.shape, outline, unit * log_uniform(rng, 0.005, 0.035)), rng.random()
    if kind < 0.25:  # windows, or lines of text
        panes = noise(rng, tuple(np.rint(np.divide(picture.shape, unit) * rng.uniform((4, 2), (30, 12))).astype(int)))
        shown *= np.exp(rng.uniform(0.2, 0.8) * cv2.resize(panes, picture.shape[::-1], interpolation=cv2.INTER_NEAREST))
    elif kind < 0.45:  # a film
        view = random_view(rng, scenery, rng.uniform(0.7, 1), max(picture.shape))[: len(picture), : picture.shape[1]]
        shown *= (view / np.float32(view.mean() + 1)) ** 2
    light = float(picture.mean()) ** GAMMA * log_uniform(rng, 0.04, 1.6)
    picture[:] = cv2.pow(cv2.pow(cv2.max(picture, 0.0), GAMMA) + light * shown, 1 / GAMMA)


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


def add_dark_lens(rng: np.random.Generator, picture: np.ndarray, eye: complex, axis: complex, level: float) -> None:
    """A lens that hides the eye, with what it mirrors. `axis` is the eye line, and `level` the skin's grey."""
    unit = abs(axis)
    centre = eye + axis * complex(rng.normal(0, 0.02), rng.normal(0.05, 0.03))
    half_size = unit * complex(rng.uniform(0.34, 0.47), rng.uniform(0.24, 0.38))
    lens = _mask(picture.shape, _outline(centre, half_size, 0.6 * rng.random() ** 2, np.angle(axis)), unit * 0.01)
    glass = np.full_like(picture, level * log_uniform(rng, 0.03, 0.5))
    for _ in range(rng.integers(0, 3)):
        spot = _outline(
            centre + axis * complex(*rng.normal(0, 0.12, 2)), unit * log_uniform(rng, 0.015, 0.1) * (1 + 1j), 0
        )
        glass += _mask(picture.shape, spot, unit * log_uniform(rng, 0.006, 0.02)) * level * log_uniform(rng, 0.3, 2.5)
    picture += (glass - picture) * lens


def add_mirroring_lens(
    rng: np.random.Generator, picture: np.ndarray, eye: complex, unit: float, scenery: np.ndarray
) -> None:
    """A dark lens in its rim that mirrors the surroundings, in which a dark spot can look like a pupil."""
    centre = eye + unit * complex(rng.normal(0, 0.03), rng.normal(0.07, 0.05))
    half_size = unit * complex(rng.uniform(0.33, 0.47), rng.uniform(0.21, 0.42))
    outline, level = _outline(centre, half_size, 0.6 * rng.random()), float(picture.mean())
    view = random_view(rng, scenery, log_uniform(rng, 0.15, 1), max(picture.shape))
    mirrored = ((view[: len(picture), : picture.shape[1]] + 1) / np.float32(view.mean() + 1)) ** rng.uniform(0.3, 2.2)
    glass = level * (log_uniform(rng, 0.02, 0.25) + log_uniform(rng, 0.03, 0.5) * np.minimum(mirrored, 8))
    picture += (glass - picture) * _mask(picture.shape, outline, unit * 0.008)
    rim = _mask(picture.shape, outline, 0.7, max(1, round(unit * log_uniform(rng, 0.01, 0.07))))
    picture += (level * log_uniform(rng, 0.05, 2) - picture) * rim


def add_mask(rng: np.random.Generator, picture: np.ndarray, middle: complex, axis: complex) -> None:
    """Cloth over the nose and the mouth, below the eye line that runs through `middle`."""
    top, droop, width, chin = rng.uniform((0.17, 0.03, 0.85, 1.6), (0.55, 0.25, 1.15, 2.1))
    half = np.array([1j * top, 0.35 + 1j * (top + 0.7 * droop), width + 1j * (top + droop), 0.95 * width + 1.25j])
    half = np.append(half, [0.5 + 0.93j * chin, 1j * chin])
    outline = _in_sixteenths(middle + axis * np.concatenate([half, -half[::-1].conj()]))
    rows, columns = np.ogrid[: picture.shape[0], : picture.shape[1]]
    down = ((columns + 1j * rows - middle) / axis).imag
    folds = 1 + rng.uniform(0, 0.12) * np.sin(down * rng.uniform(12, 35) + rng.uniform(0, 7))
    shading = 1 + rng.uniform(0, 0.15) * cv2.resize(noise(rng, (4, 4)), picture.shape[::-1])
    cloth = float(picture.mean()) * rng.choice([rng.uniform(0.1, 0.5), rng.uniform(0.5, 2)], p=[0.4, 0.6])
    picture += (cloth * folds * shading - picture) * _mask(picture.shape, outline, abs(axis) * 0.015)
