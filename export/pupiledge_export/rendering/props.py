"""What is on and about the head: teeth, shoulders, hanging hair, a mask, glasses and a hand. In the head's space."""

from functools import lru_cache

import cv2
import numpy as np

from pupiledge_export.rendering.geometry import rotation, smoothstep
from pupiledge_export.rendering.noise import log_uniform
from pupiledge_export.rendering.people import Figure
from pupiledge_export.rendering.surfaces import Mesh, join, sheet, solid, stack, tube

AXIS_Z = 2.0  # of the upright line about which hair and masks are wrapped


def _wrap(vertices: np.ndarray, around: np.ndarray, heights: np.ndarray, clearance: np.ndarray | float) -> np.ndarray:
    """Points of a cloth drawn round the face, at these angles from its front (radians) and heights."""
    x, y, z = (vertices - (0, 0, AXIS_Z)).T
    radii = np.zeros((40, 40), np.float32)
    cells = np.clip(np.round([y + 20, np.arctan2(x, z) * 6 + 20]), 0, 39).astype(int)
    np.maximum.at(radii, tuple(cells), np.hypot(x, z).astype(np.float32))
    radii = np.maximum(radii, cv2.blur(cv2.dilate(radii, np.ones((3, 3), np.uint8)), (3, 3)))
    around, heights = np.broadcast_arrays(around, heights)
    columns, rows = (around * 6 + 20).astype(np.float32), (heights + 20).astype(np.float32)
    radius = cv2.remap(radii, columns, rows, cv2.INTER_LINEAR) + clearance
    return stack(radius * np.sin(around), heights, AXIS_Z + radius * np.cos(around))


def mouth(figure: Figure) -> Mesh:
    """The upper teeth, and the dark behind them."""
    across = np.linspace(-1, 1, 29)
    drops = np.array([1.2, -0.5, -0.6, -2.2, -4.0])[:, None]
    points = figure.marks[62] + stack(2.8 * across, drops, -0.55 - 2.0 * across**2 + 0.45 * np.minimum(drops + 0.5, 0))
    teeth = figure.sclera * 1.2 * (1 - 0.8 * across**2) * np.where(np.arange(29) % 3 == 2, 0.6, 1)
    return solid(points, np.array([1, 1, 0.03, 0.05, 0.02])[:, None] * teeth)


def shoulders(figure: Figure) -> Mesh:
    rng = figure.style("clothes")
    around = np.linspace(-np.pi, np.pi, 29)
    width = np.array([5.6, 7.2, 11, 17, 21, 23, 23])[:, None] * rng.uniform(0.95, 1.1)
    depth = np.array([5.6, 7.0, 8.3, 9.8, 11, 12, 12])[:, None]
    collar = rng.uniform(2.5, 6) * np.array([1, 1, 0.8, 0.5, 0.2, 0, 0])[:, None] * (0.5 + 0.5 * np.cos(around)) ** 2
    heights = np.array([-8.5, -9.3, -11.8, -14.5, -18.5, -28, -70])[:, None] - collar + rng.uniform(-1.5, 0.5)
    points = stack(width * np.sin(around), heights, depth * np.cos(around) - 0.8)
    weave = (points[..., 0] * log_uniform(rng, 0.001, 0.03), heights * log_uniform(rng, 0.001, 0.03))
    return solid(points, log_uniform(rng, 0.015, 0.6), grain=rng.uniform(0.1, 1.3), weave=weave)


def _locks(
    figure: Figure, rng: np.random.Generator, points: np.ndarray, around: np.ndarray, density: np.ndarray
) -> Mesh:
    sway = rng.uniform(0, 0.012) * np.sin(points[..., 1] * rng.uniform(0.3, 1.2) + 5 * around)
    weave = (around * 0.55 + sway, points[..., 1] * 0.003)
    return solid(points, figure.hair, gloss=0.03, grain=1.3, weave=weave, density=density)


def long_hair(figure: Figure) -> Mesh:
    rng = figure.style("long hair")
    start = rng.uniform(0.95, 1.5)
    around, down = np.linspace(start, 2 * np.pi - start, 31), np.linspace(0, 1, 12)[:, None]
    heights = 13 - down**1.3 * rng.uniform(19, 34)
    swell = np.sqrt(1 - np.clip((heights - 4) / 10.5, 0, 1) ** 2) * (1 + 0.03 * np.sin(7 * around + heights * 0.3))
    width = abs(figure.marks[:, 0]).max() + rng.uniform(1.5, 3)
    points = stack(width * swell * np.sin(around), heights, 1 + 11 * swell * np.cos(around))
    density = (
        1.3 * smoothstep(1.02, 0.8, down) * smoothstep(-0.1, 0.25, np.minimum(around - start, around[-1] - around))
    )
    return _locks(figure, rng, points, around, density)


@lru_cache(maxsize=2)
def fringe(figure: Figure, over_face: bool) -> Mesh:
    """It ends about the brows; or, `over_face`, one side hangs past the eye."""
    rng = figure.style("fringe")
    around, down = np.linspace(-1.25, 1.25, 25), np.linspace(0, 1, 10)[:, None]
    ends = figure.between_eyes[1] + rng.uniform(1.0, 3.5) + rng.uniform(-1.5, 1.5) * around
    thick = rng.uniform(0.7, 1.4)
    if over_face:
        edge = rng.uniform(0.0, 0.5)
        ends -= rng.uniform(4, 11) * smoothstep(edge - 0.25, edge + 0.1, around * rng.choice([-1, 1]))
    points = _wrap(figure.vertices, around, 13 + down * (ends - 13), 0.5 * smoothstep(-0.1, 0.3, down))
    density = thick * smoothstep(1.05, 0.6, down) * smoothstep(1.3, 1.0, abs(around))
    return _locks(figure, rng, points, around + rng.uniform(-0.3, 0.3) * down**2, density)


def mask(figure: Figure, vertices: np.ndarray, marks: np.ndarray) -> Mesh:
    rng = figure.style("mask")
    around, down = np.linspace(-1.2, 1.2, 25), np.linspace(0, 1, 19)[:, None]
    top = figure.between_eyes[1] - rng.uniform(0.9, 2.2) - np.interp(abs(around), (0, 0.1, 0.4, 1.2), (0, 0.1, 1, 1.9))
    bottom = marks[8, 1] - 1.3 + 3.2 * (around / 1.2) ** 2
    pleats = rng.choice([0, 0.13]) * np.sin(down * rng.uniform(18, 28))
    points = _wrap(vertices, around, top + down * (bottom - top), 0.15 + (0.5 + pleats) * np.sin(np.pi * down))
    shade = rng.uniform(0.25, 0.65) if rng.random() < 0.7 else log_uniform(rng, 0.015, 0.3)
    scale = log_uniform(rng, 0.02, 0.3)
    parts = [solid(points, shade * (1 + pleats), grain=rng.random() ** 3 * 1.5, weave=(around * scale, down * scale))]
    for column, ear in ((0, marks[0]), (-1, marks[16])):
        for row, drop in ((0, 0.5), (-1, -3.5)):
            end = ear * (1.06, 1, 1) + (0, drop, -2.5)
            parts.append(tube(np.linspace(points[row, column], end, 3), 0.12, shade, 0))
    return join(parts)


@lru_cache(maxsize=2)
def glasses(figure: Figure, dark: bool) -> tuple[Mesh, Mesh]:
    """The frame and the lenses."""
    rng, marks = figure.style("glasses"), figure.marks
    half = rng.uniform((2.35, 1.9), (2.8, 2.4)) if dark else rng.uniform((2.25, 1.3), (2.7, 2.2))
    thickness = rng.choice([rng.uniform(0.035, 0.09), rng.uniform(0.12, 0.3)])
    lower_rim = rng.choice([1, 1, 0.7, 0.2])
    shade = log_uniform(rng, 0.006, 0.05) if rng.random() < 0.7 else rng.uniform(0.1, 0.6)
    power, taper, bend = 2 / rng.uniform(2.1, 4.5), rng.uniform(0, 0.12), rng.uniform(0.008, 0.028)
    slip = 0.0 if dark else rng.random() ** 3
    centre = figure.between_eyes + np.array([0, -0.2 - 0.9 * slip, 0])
    centre[2] = max(marks[27, 2] + 0.5, centre[2] + 1.8) + 0.5 * slip
    arc = np.linspace(0, 2 * np.pi, 33)
    x, y = (
        np.sign(wave) * abs(wave) ** power * size for wave, size in zip((np.cos(arc), np.sin(arc)), half, strict=True)
    )
    x, y = x * (1 + taper * y / half[1]), y * (1 + taper * x / half[0])
    middle = half[0] + rng.uniform(0.7, 1.0)
    frame, lenses, bridge = [], [], []
    for side, ear in ((-1, marks[0]), (1, marks[16])):
        inwards = np.array([1, 0.5, 0])[:, None]
        lens = centre + stack(side * (middle + x * inwards), y * inwards, -bend * (middle + x * inwards) ** 2)
        lens[..., 2] += 0.1 * y * inwards
        normals = stack(side * (x * inwards * 0.08 + bend * 5), y * inwards * 0.08 - 0.1, 1)
        lenses.append(sheet(lens, normals=normals))
        frame.append(tube(lens[0], thickness * np.where(y < 0, lower_rim, 1), shade, 0.3))
        hinge, outside = lens[0, 2], abs(ear[0]) + 0.1
        arm = [hinge, (side * outside, hinge[1], hinge[2] - 1.5), (side * (outside + 0.75), ear[1] + 1.2, ear[2] - 3)]
        frame.append(tube(np.array(arm), thickness * 1.2 + 0.03, shade, 0.3))
        bridge.append(lens[0, 14])
    arch = np.array([bridge[0], np.mean(bridge, axis=0) + np.array([0, 0.2, 0.15]), bridge[1]])
    return join([*frame, tube(arch, thickness + 0.02, shade, 0.3)]), join(lenses)


def hand(figure: Figure, rng: np.random.Generator, vertices: np.ndarray, place: tuple[float, float]) -> Mesh:
    """The roots of the fingers lie over `place`."""
    shade, spread, curl = figure.reflectance * rng.uniform(0.75, 1.1), rng.uniform(0, 0.13), rng.uniform(0.1, 0.45)
    along = np.array([-0.2, 0.1, 0.35, 0.42, 0.5, 0.68, 0.74, 0.9, 0.97, 1])
    radii = np.array([1.1, 1.05, 0.95, 1.0, 0.93, 0.86, 0.88, 0.78, 0.5, 0.02])
    creases = shade * np.array([1, 1, 1, 0.75, 1, 1, 0.8, 1.15, 1.1, 1])[:, None]
    parts = []
    for x, length in zip((-2.7, -0.9, 0.9, 2.7), (6.2, 7.7, 8.3, 7.5), strict=True):
        path = stack(x * (1 + spread * along * length / 2), along * length - 2, -curl * 4 * along**2)
        parts.append(tube(path, radii, creases, figure.gloss))
    parts.append(tube(stack(3.2 + 3.3 * along, -8 + 6 * along, -along), radii * 1.2, creases, figure.gloss))
    palm = stack(0, np.array([-1.2, -2.2, -5, -9, -12, -20, -40]), 0)
    parts.append(tube(palm, [2.0, 3.8, 4.1, 3.8, 2.8, 3.3, 4], shade, figure.gloss, flatten=0.38))
    x, y = figure.between_eyes[:2] + np.array(place) * (1, -1)
    beneath = vertices[np.argsort(np.hypot(vertices[:, 0] - x, vertices[:, 1] - y))[:400], 2].max()
    turn = rotation(3 * x, 0, -np.sign(x) * rng.uniform(-10, 55))
    return join(parts).moved(turn, (0, 0, 0), (x, y, beneath + 2.0))
