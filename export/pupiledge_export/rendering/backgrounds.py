"""What lies behind the head: a view into a photographed room, or an invented one."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from pupiledge_export.rendering.noise import blur, clouds, log_uniform
from pupiledge_export.rendering.photos import read_grey

SIZE = 256

_room = lru_cache(maxsize=64)(read_grey)


def background(rng: np.random.Generator, rooms: list[Path]) -> np.ndarray:
    """A (SIZE, SIZE) grey picture."""
    picture = _cut(rng, _room(rooms[rng.integers(len(rooms))])) if rooms and rng.random() < 0.8 else _invent(rng)
    return cv2.convertScaleAbs(picture, alpha=log_uniform(rng, 0.55, 1.55))


def _cut(rng: np.random.Generator, room: np.ndarray) -> np.ndarray:
    height, width = room.shape
    scale = min(height, width) * rng.uniform(0.25, 0.6) / SIZE
    tilt = rng.normal(0, 0.1)
    turn = scale * np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]]) * (rng.choice([-1, 1]), 1)
    corner = rng.uniform((0, 0.35), (1, 0.65)) * (width, height) - turn @ (SIZE / 2, SIZE / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(room, np.c_[turn, corner], (SIZE, SIZE), flags=flags, borderMode=cv2.BORDER_WRAP)


def _invent(rng: np.random.Generator) -> np.ndarray:
    wall = np.full((SIZE, SIZE), rng.integers(50, 230), np.uint8)
    tilt = rng.normal(0, 8)
    for _ in range(rng.integers(0, 14)):
        size = (log_uniform(rng, 3, 200), log_uniform(rng, 3, 300))
        corners = cv2.boxPoints((rng.uniform(0, SIZE, 2).tolist(), size, tilt + rng.normal(0, 2)))
        cv2.fillConvexPoly(wall, corners.astype(np.int32), (int(rng.integers(15, 256)),), cv2.LINE_AA)
    lit = wall * (1 + 0.12 * clouds(rng, wall.shape, (3, 3)))
    return np.clip(blur(lit, rng.uniform(0.5, 2)), 0, 255).astype(np.uint8)
