"""Training the detector: real-valued boosting of ferns, with gates, on negatives mined as it goes."""

import logging
from collections.abc import Sequence

import cv2
import numpy as np

from pupiledge.engine import Kernels
from pupiledge.model.parts import DETECTOR_WINDOW, FERN_TESTS, FERNS_PER_GATE, VOTE_LIMIT, Detector
from pupiledge.vision.faces import WINDOW_EYE_DISTANCE, WINDOW_EYE_MIDPOINT
from pupiledge_export.recipe import DetectorRecipe
from pupiledge_export.synthesis import camera
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.progress import counted

VOTES_PER_UNIT = 48  # votes are half log-odds in this unit
SHRINKAGE = 0.6
TRIED_TESTS = 768  # for each fern
TRIAL_WINDOWS = 6000  # of each class, drawn by weight, on which tests are compared
SCENERY_SIDE = 115
_PIXELS = DETECTOR_WINDOW**2

log = logging.getLogger("pupiledge.training")


class _Windows:
    """Windows of one class that have passed every gate so far; a row of `pixels` is one pixel of them all."""

    def __init__(self, windows: np.ndarray, scores: np.ndarray) -> None:
        self.pixels, self.scores = np.ascontiguousarray(windows.reshape(-1, _PIXELS).T), scores.astype(np.int32)

    def leaves(self, pairs: np.ndarray) -> np.ndarray:
        leaves = np.zeros(len(self.scores), np.uint8)
        for first, second in pairs:
            leaves += leaves + (self.pixels[first] >= self.pixels[second])
        return leaves

    def weights(self, sign: int) -> np.ndarray:
        losses = -sign * self.scores / VOTES_PER_UNIT
        # The ceiling keeps a few hopeless or mislabelled windows from taking over.
        weights = np.exp(np.minimum(losses - np.percentile(losses[:20_000], 99), 0))
        return weights / weights.sum()

    def keep_above(self, gate: int) -> None:
        kept = self.scores > gate
        self.pixels, self.scores = self.pixels.compress(kept, axis=1), self.scores[kept]


def train_detector(
    kernels: Kernels, faces: Examples, scenery: Sequence[np.ndarray], recipe: DetectorRecipe, rng: np.random.Generator
) -> Detector:
    positives = _Windows(
        np.array([_face_window(faces, i % len(faces), rng) for i in range(recipe.windows)]), np.zeros(recipe.windows)
    )
    views = np.array([_scenery_view(scenery, rng) for _ in counted(range(recipe.scenery), "detector scenery")])
    gate_count = recipe.ferns // FERNS_PER_GATE
    # Early gates may turn away more faces, because they decide how fast an empty frame is.
    losses = 1 / (np.arange(gate_count) + 6.0)
    losses *= recipe.loss / losses.sum()
    tests, votes, gates = list[np.ndarray](), list[np.ndarray](), list[int]()

    def so_far() -> Detector:
        pixels = np.array(tests)
        places = np.stack([pixels % DETECTOR_WINDOW, pixels // DETECTOR_WINDOW], axis=-1).reshape(-1, FERN_TESTS, 4)
        return Detector(places.astype(np.uint8), np.array(votes, np.int8), np.array(gates, np.int16))

    negatives = _mine(kernels, None, views, recipe.windows, rng)
    mined = len(negatives.scores)
    for loss in counted(losses.tolist(), "detector"):
        if len(negatives.scores) < 0.6 * mined:
            found = _mine(kernels, so_far(), views, recipe.windows, rng)
            if len(found.scores) < 20:
                log.info("detector: stopped at %d ferns, as it rejects all the face-free pictures", len(tests))
                break
            negatives, mined = found, len(found.scores)
        for _ in range(FERNS_PER_GATE):
            pairs, vote = _add_fern(positives, negatives, rng)
            tests.append(pairs)
            votes.append(vote)
        gates.append(int(np.quantile(positives.scores, loss)) - 1)
        positives.keep_above(gates[-1])
        negatives.keep_above(gates[-1])
    gates = [gate - recipe.slack for gate in gates]
    return so_far()


def _face_window(faces: Examples, index: int, rng: np.random.Generator) -> np.ndarray:
    """A face as the pyramid may show it: up to half a pixel and half a level from where the window expects it."""
    gain = 4 * WINDOW_EYE_DISTANCE * np.exp(rng.uniform(-0.14, 0.14)) / abs(faces.axes[index])
    eyes = 4 * complex(*(WINDOW_EYE_MIDPOINT + rng.uniform(-0.55, 0.55, 2))) + 1.5 + 1.5j
    large = camera.warp(faces.pictures[index], gain, eyes - gain * faces.origins[index], (4 * DETECTOR_WINDOW,) * 2)
    return _perhaps_softened(cv2.resize(large, (DETECTOR_WINDOW,) * 2, interpolation=cv2.INTER_AREA), rng)


def _perhaps_softened(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Two levels in three are interpolated, which blurs them a little."""
    return cv2.GaussianBlur(picture, (3, 3), rng.uniform(0.3, 0.55)) if rng.random() < 2 / 3 else picture


def _scenery_view(scenery: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    view = camera.random_view(rng, camera.any_of(rng, scenery), camera.log_uniform(rng, 0.18, 1.3), SCENERY_SIDE)
    return _perhaps_softened(camera.through_sensor(rng, view) if rng.random() < 0.4 else view, rng)


def _mine(
    kernels: Kernels, detector: Detector | None, views: np.ndarray, count: int, rng: np.random.Generator
) -> _Windows:
    """Up to `count` face-free windows that pass the detector, from as many different views as may be."""
    if detector is None:
        places = rng.integers(0, SCENERY_SIDE - DETECTOR_WINDOW, (2, count))
        rows = np.column_stack([rng.integers(0, len(views), count), np.zeros(count, int), *places])
    else:
        found: list[tuple[int, int, int, int]] = []
        for first in rng.permutation(np.arange(0, len(views), 64)):
            for index, hits in enumerate(kernels.scan_levels(detector, views[first : first + 64], -(1 << 15)), first):
                found += [(index, score, x, y) for score, _, x, y in hits[:: 1 + len(hits) // 200]]
            if len(found) >= count:
                break
        rows = rng.permutation(np.array(found, int).reshape(-1, 4))[:count]
    windows = np.lib.stride_tricks.sliding_window_view(views, (1, DETECTOR_WINDOW, DETECTOR_WINDOW))
    return _Windows(windows[rows[:, 0], rows[:, 3], rows[:, 2]], rows[:, 1])


def _random_pairs(rng: np.random.Generator) -> np.ndarray:
    """Pixel pairs, most of them close together."""
    first = rng.integers(0, DETECTOR_WINDOW, (TRIED_TESTS, 2))
    reach = rng.choice([1.2, 2.5, 6.0], (TRIED_TESTS, 1))
    second = np.clip(first + np.rint(rng.normal(0, reach, first.shape)), 0, DETECTOR_WINDOW - 1).astype(int)
    return np.column_stack([first @ (1, DETECTOR_WINDOW), second @ (1, DETECTOR_WINDOW)])


def _add_fern(positives: _Windows, negatives: _Windows, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Choose four tests, each the one that best parts the classes given those before, and add the fern's votes."""
    classes = (positives, negatives)
    weights, pairs = (positives.weights(1), negatives.weights(-1)), _random_pairs(rng)
    outcomes = []
    for windows, weight in zip(classes, weights, strict=True):
        count = min(TRIAL_WINDOWS, 2 * len(weight))
        drawn = np.searchsorted(np.cumsum(weight)[:-1], (np.arange(count) + rng.random()) / count)
        pixels = windows.pixels.take(drawn, axis=1)
        outcomes.append((pixels[pairs[:, 0]] >= pixels[pairs[:, 1]]).astype(np.float32))
    chosen: list[int] = []
    members = [np.ones((1, outcome.shape[1]), np.float32) for outcome in outcomes]  # leaf by window
    for _ in range(FERN_TESTS):
        counts = []
        for outcome, member in zip(outcomes, members, strict=True):
            holds = member @ outcome.T
            counts.append(np.vstack([holds, member.sum(axis=1, keepdims=True) - holds]) + 1)
        chosen.append(int(np.sqrt(counts[0] * counts[1]).sum(axis=0).argmin()))
        members = [
            np.vstack([m * o[chosen[-1]], m * (1 - o[chosen[-1]])]) for m, o in zip(members, outcomes, strict=True)
        ]
    leaves = [windows.leaves(pairs[chosen]) for windows in classes]
    face, other = (
        np.bincount(leaf, weight, 1 << FERN_TESTS) + 1e-3 for leaf, weight in zip(leaves, weights, strict=True)
    )
    vote = np.clip(np.rint(SHRINKAGE * VOTES_PER_UNIT * np.log(face / other) / 2), -VOTE_LIMIT, VOTE_LIMIT).astype(
        np.int32
    )
    for windows, leaf in zip(classes, leaves, strict=True):
        windows.scores += vote[leaf]
    return pairs[chosen], vote
