"""The SVR patch expert in fixed point: a 25x25 template is tried at 27x27 places between an eye's corners."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pupiledge.engine.kernels.cascade import OUTPUT_LIMIT_Q12, bounded
from pupiledge.engine.kernels.describe import blend
from pupiledge.model.parts import PLACES, TEMPLATE_SIDE, PatchExpert

AREA_SIDE = TEMPLATE_SIDE + PLACES - 1
LEAST_LOGIT_Q12 = -7105  # a response of 0.15
SPREAD_FLOOR = (TEMPLATE_SIDE**2 * 4) ** 2  # a deviation of one grey level, so that a flat patch has no response

# x and y in Q8 pixels of the outer corner, two points of the upper lid, the inner corner and two of the lower lid;
# then 1 for the subject's right eye, or -1 for the left, which is seen mirrored.
Outline = tuple[int, ...]


class Peak(NamedTuple):
    chosen: int  # 1 if the response chose the place, and 0 if it is the preset
    logit_q12: int
    x: int  # Q8 pixels
    y: int


def positions(hexagon_q8: np.ndarray, hand: int, side: int) -> np.ndarray:
    """(side, side, xy) in Q8 pixels: a square grid around the corners' midpoint, with 50 steps between the corners."""
    outer, inner = hexagon_q8[0], hexagon_q8[3]
    across = (inner - outer) * 256 // (AREA_SIDE - 1)  # Q16
    down = hand * across[::-1] * (-1, 1)
    index = np.arange(side)[:, None] - side // 2
    return ((outer + inner) * 128 + 128 + across * index + down * index[:, None]) >> 8


def sample_area(frame: np.ndarray, hexagon_q8: np.ndarray, hand: int) -> np.ndarray:
    """51x51 samples in Q2, so 0 to 1020. Every filter below keeps that range."""
    at_q6 = (positions(hexagon_q8, hand, AREA_SIDE) + 2) >> 2
    return (blend(frame, at_q6[..., 0], at_q6[..., 1]) + 512) >> 10


def _filtered(area: np.ndarray, down: tuple[int, ...], across: tuple[int, ...]) -> np.ndarray:
    """Correlation with a separable kernel, with the edge repeated."""
    near = np.clip(np.arange(AREA_SIDE)[:, None] + np.arange(len(down)) - len(down) // 2, 0, AREA_SIDE - 1)
    return (np.array(down) @ area[near])[:, near] @ np.array(across)


def preprocess(area: np.ndarray, equalise: bool, blur: bool, sobel: bool) -> np.ndarray:
    if equalise:
        levels = (area >> 2).astype(np.intp)
        area = np.bincount(levels.ravel()).cumsum(dtype=np.int64)[levels] * 1020 // AREA_SIDE**2
    if blur:
        area = (_filtered(area, (1, 4, 6, 4, 1), (1, 4, 6, 4, 1)) + 128) >> 8
    if sobel:
        area = (abs(_filtered(area, (1, 2, 1), (-1, 0, 1))) + abs(_filtered(area, (-1, 0, 1), (1, 2, 1)))) >> 3
    return area


def patches(area: np.ndarray) -> np.ndarray:
    """A view shaped (27, 27, 25, 25)."""
    return sliding_window_view(area, (TEMPLATE_SIDE, TEMPLATE_SIDE))


def _patch_sums(values: np.ndarray) -> np.ndarray:
    for _ in range(2):
        running = values.cumsum(axis=0)
        values = (running[TEMPLATE_SIDE - 1 :] - running[:PLACES] + values[:PLACES]).T
    return values


def spreads(area: np.ndarray) -> np.ndarray:
    """625 times each patch's standard deviation. The radicand is under 2**37, where a double's root floors exactly."""
    squared = TEMPLATE_SIDE**2 * _patch_sums(area * area) - _patch_sums(area) ** 2 + SPREAD_FLOOR
    return np.sqrt(squared).astype(np.int64)


def logits(expert: PatchExpert, area: np.ndarray) -> np.ndarray:
    """a * (w . x) + b in Q12 for each patch x, taken at unit contrast. The response is its logistic function."""
    products = np.einsum("yxij,ij->yx", patches(area.astype(np.int32)), expert.weights.astype(np.int32))  # < 2**27
    scaled = products.astype(np.int64) * expert.gain_q12 // spreads(area)
    return np.clip(scaled + expert.bias_q12, -OUTPUT_LIMIT_Q12, OUTPUT_LIMIT_Q12)


def within(hexagon_q8: np.ndarray, hand: int, places_q8: np.ndarray) -> np.ndarray:
    """Which of the places (..., xy) lie on the inner side of all six edges."""
    edges, offsets = np.roll(hexagon_q8, -1, axis=0) - hexagon_q8, places_q8[..., None, :] - hexagon_q8
    return (hand * (edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]) >= 0).all(axis=-1)


def preset(hexagon_q8: np.ndarray) -> np.ndarray:
    """The mean of the four lid points."""
    return (hexagon_q8[[1, 2, 4, 5]].sum(axis=0) + 2) >> 2


def fit(expert: PatchExpert, frame: np.ndarray, outline: Outline) -> Peak:
    """The first strongest place within the lids; or, if its response is under 0.15, the preset position."""
    hexagon, hand = bounded(np.array(outline[:12], np.int64)).reshape(6, 2), outline[12]
    area = preprocess(sample_area(frame, hexagon, hand), expert.equalise, expert.blur, expert.sobel)
    places = positions(hexagon, hand, PLACES).reshape(-1, 2)
    scores = np.where(within(hexagon, hand, places), logits(expert, area).ravel(), -OUTPUT_LIMIT_Q12)
    best = (scores + expert.prior_q12.ravel()).argmax()
    found = scores[best] >= LEAST_LOGIT_Q12
    return Peak(int(found), int(scores[best]), *(places[best] if found else preset(hexagon)).tolist())
