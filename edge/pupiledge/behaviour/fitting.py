"""From a person's looks at known targets to a ScreenMap, with its misses on targets that were left out."""

from collections.abc import Sequence
from math import isfinite
from typing import NamedTuple

import numpy as np

from pupiledge.behaviour.regression import ridge, straight_line, trusted_line
from pupiledge.behaviour.screen_map import (
    FEATURES,
    GAZES,
    LOOKS,
    NO_POSE,
    OFFSET,
    POSE,
    ROLL,
    SEAT,
    LinearMap,
    ScreenMap,
    pose_of,
    tilted,
)
from pupiledge.behaviour.screen_place import fit_place
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Appearance, Sample

FEWEST_DOTS = 3
LEAST_TARGET_SPAN = 0.2  # of the screen; targets that span less from top to bottom are one row
LEAST_GAZE_SPAN = 2.0  # degrees between the looks at a screen's two edges
LEAST_GAZE_SPREAD = 1.5  # degrees; a standard deviation under this is a stare
# The share of the targets' variance that a straight line from the gaze leaves, across times down. The fewer the
# dots, the more a line explains by chance, so the limit is what chance gives this seldom, but within the two bounds.
CHANCE, LEAST_LIMIT, MOST_LIMIT = 2e-4, 0.2, 0.3  # the least is for a row, and half that for two axes
DOT_SIZE = 0.1  # of the screen; targets in one square of this size are one dot, which is left out as a whole
MOST_SAMPLES = 480  # more would only take longer
# Samples that are nearer than this in target and in pose are one look. They share its error, and so one weight.
ONE_LOOK = np.array([0.06, 0.06, 5, 5, 5, 5, 5, 0.025])
# The leeway of each input, as `ridge` takes it. Yaw and pitch mostly move their own axis: crossed terms fit noise.
GAZE_LEEWAY = np.array([(10, 0.05), (0.05, 10)])
POSE_LEEWAY = np.array([0.1, 0.1, 0.05, 0.03, 0.03, 6])
FEATURE_LEEWAY = 1 / (1.2 * np.sqrt(FEATURES / 2))  # so small that features explain only what the angles cannot
WORSE_EYE = 2.5  # an eye whose error is this many times the other's counts half; like eyes count alike

HARDLY_MOVES = "the gaze hardly moves between the targets; did the person look at each of them?"
DOES_NOT_FOLLOW = "the gaze does not follow the targets; did the person look at them, and has each sample its own?"


class Fitted(NamedTuple):
    screen_map: ScreenMap
    misses: np.ndarray  # (samples, 2) in the screen's width and height, each with its dot left out of the fit
    weights: np.ndarray
    aspect: float  # how much wider than high the gaze shows the screen to be
    used: np.ndarray  # which sample each row is


class _Looks(NamedTuple):
    """A row for each sample, of one eye or of both together."""

    gazes: np.ndarray
    features: np.ndarray  # perhaps with no columns
    poses: np.ndarray
    targets: np.ndarray
    dots: np.ndarray
    weights: np.ndarray  # 0 where the eye is not valid


def fit_map(samples: Sequence[Sample], targets: np.ndarray, groups: np.ndarray | None = None) -> Fitted:
    """Raises PupiledgeError with the cause if the samples cannot give a calibration.

    `groups` numbers the samples that are left out together, where those are not each dot's.
    """
    usable = np.flatnonzero([_is_usable(sample) for sample in samples])
    if lack := _too_few(targets[usable]):
        raise PupiledgeError(f"{len(usable)} of {len(samples)} samples have a valid gaze, and {lack}")
    usable = usable[_thinned(_dots_of(targets[usable]))]
    samples, targets = [samples[index] for index in usable], targets[usable]
    row = float(np.median(targets[:, 1])) if np.ptp(targets[:, 1]) < LEAST_TARGET_SPAN else None
    if row is not None:
        targets[:, 1] = row
    together, *own = _read(samples, targets)
    eyes = _following(own)
    if groups is not None:
        eyes = {side: looks._replace(dots=groups[usable]) for side, looks in eyes.items()}

    seen = np.array([looks.weights for looks in eyes.values()])
    weights = seen.max(axis=0)
    gazes = _mean([looks.gazes for looks in eyes.values()], seen[..., None] > 0)
    seats = together.poses[:, SEAT]
    place = fit_place(gazes, seats, targets, weights) if seats.any() else None
    wanted = place.gazes(targets, seats) if place else targets

    # Each eye is fitted alone, so that losing one leaves the other's point.
    fits = {side: _fit_eye(looks, wanted, side) for side, looks in eyes.items()}
    variances = [np.average((told - wanted) ** 2, 0, eyes[side].weights) for side, (_, told) in fits.items()]
    shares = 1 / (1 + (np.array(variances)[:, None] / (WORSE_EYE**2 * np.min(variances, axis=0) + 1e-12)) ** 2)
    both = _mean([rows for rows, _ in fits.values()], shares)
    told = _mean([told for _, told in fits.values()], shares * (seen[..., None] > 0))
    points = np.array([place.point(*each) for each in np.column_stack([told, seats]).tolist()]) if place else told

    plain = LinearMap(_fit_eye(together._replace(weights=weights), wanted, 0)[0])
    right, left = (LinearMap(fits[side][0]) if side in fits else None for side in (0, 1))
    pose = tuple(np.average(together.poses, 0, weights).tolist())
    width, height = abs(straight_line(targets, gazes, weights)[0])
    screen_map = ScreenMap(plain, LinearMap(both), right, left, place, pose, row)
    return Fitted(screen_map, points - targets, weights, width / (height + 1e-9), usable)


def _is_usable(sample: Sample) -> bool:
    return bool(sample.gaze and sample.gaze.valid and isfinite(sum(sample.gaze[:2]) + sum(sample.head or ())))


def _dots_of(targets: np.ndarray) -> np.ndarray:
    return np.unique(np.rint(targets / DOT_SIZE) @ (1, 1j), return_inverse=True)[1]


def _too_few(targets: np.ndarray) -> str | None:
    if (count := len(set(_dots_of(targets).tolist()))) < FEWEST_DOTS:
        return f"they show {count} targets; at least {FEWEST_DOTS} are needed"
    if np.ptp(targets[:, 0]) < LEAST_TARGET_SPAN:
        return "their targets lie in one column; spread them over the screen, or along one row"
    return None


def _thinned(dots: np.ndarray) -> np.ndarray:
    """Which samples to keep. The dots that have most lose some, evenly over their time."""
    counts = np.bincount(dots)
    quota = 1 + sum(np.minimum(counts, np.arange(2, MOST_SAMPLES)[:, None]).sum(axis=1) <= MOST_SAMPLES)
    kept = [np.linspace(0, count - 1, min(count, quota)).round().astype(int) for count in counts]
    return np.concatenate([np.flatnonzero(dots == dot)[some] for dot, some in enumerate(kept)])


def _read(samples: Sequence[Sample], targets: np.ndarray) -> list[_Looks]:
    """The looks of both eyes together, of the right and of the left."""
    heads = [pose_of(sample.head) for sample in samples if sample.head and sample.head.distance > 0]
    poses = np.array(heads if len(heads) == len(samples) else [NO_POSE] * len(samples))
    apart = np.column_stack([targets, poses]) / ONE_LOOK
    squares = (apart**2).sum(axis=1)
    weights = 1 / np.exp(apart @ apart.T - squares / 2 - squares[:, None] / 2).sum(axis=1)
    gazes = np.array([(sample.gaze, *(sample.gazes or [sample.gaze] * 2)) for sample in samples], float)
    looks = [_mean_look(sample.appearance) for sample in samples if sample.appearance]
    none = np.empty((len(samples), 0))
    features = [none, *np.hsplit(np.array(looks) if len(looks) == len(samples) else none, 2)]
    return [
        _Looks(gazes[:, k, :2], features[k], poses, targets, _dots_of(targets), weights * gazes[:, k, 2])
        for k in range(3)
    ]


def _mean_look(appearance: Appearance) -> np.ndarray:
    return np.frombuffer(b"".join(appearance), np.uint8).reshape(-1, FEATURES).mean(axis=0)


def _following(eyes: list[_Looks]) -> dict[int, _Looks]:
    """The eyes that follow the targets, by their side, with less weight on each glance away."""
    following, causes = {}, []
    shown = [len(set(looks.dots[looks.weights > 0].tolist())) for looks in eyes]
    for side, looks in enumerate(eyes):
        if shown[side] < max(shown) / 2 or _too_few(looks.targets[looks.weights > 0]):
            continue
        # Seen from further away, the same targets take smaller angles.
        distances = looks.poses[:, -1:] if looks.poses.any() else np.ones((1, 1))
        # A glance away is judged by the angles alone, because the features can fit anything.
        misses, trust = trusted_line(looks.gazes * distances, looks.targets, looks.weights)
        looks = looks._replace(weights=looks.weights * trust)
        if cause := _why_not_following(looks, misses, shown[side]):
            causes.append(cause)
        else:
            following[side] = looks
    if not following:
        raise PupiledgeError(causes[0] if causes else "neither eye was seen at enough of the targets")
    return following


def _why_not_following(looks: _Looks, misses: np.ndarray, dots: int) -> str | None:
    shown = np.ptp(looks.targets, axis=0) > 0
    of_gazes, of_targets = (_variance(values[:, shown], looks.weights) for values in (looks.gazes, looks.targets))
    unexplained = np.prod(np.average(misses[:, shown] ** 2, 0, looks.weights) / (of_targets + 1e-12))
    # One axis may carry the other, since some people's pitch shows only in their features.
    if unexplained > np.clip(CHANCE ** (2 / (dots - 2)), LEAST_LIMIT / shown.sum(), MOST_LIMIT):
        return HARDLY_MOVES if of_gazes.max() < LEAST_GAZE_SPREAD**2 else DOES_NOT_FOLLOW
    return HARDLY_MOVES if (of_gazes < LEAST_GAZE_SPAN**2 * of_targets).any() else None


def _fit_eye(looks: _Looks, wanted: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of that eye's LinearMap, and what it tells for each sample with the sample's dot left out."""
    count, roll = looks.features.shape[1], looks.poses[:, ROLL]
    inputs = np.column_stack([tilted(looks.gazes, -roll), looks.poses, looks.features])
    places = np.r_[OFFSET, np.r_[GAZES][2 * side : 2 * side + 2], POSE, LOOKS.start + side * count + np.arange(count)]
    rows, told, wanted = np.zeros((LOOKS.stop, 2)), np.zeros_like(wanted), tilted(wanted, -roll)
    for axis in (0, 1):
        leeway = np.r_[GAZE_LEEWAY[axis], POSE_LEEWAY, np.full(count, FEATURE_LEEWAY)]
        rows[places, axis], told[:, axis] = ridge(inputs, leeway, wanted[:, axis], looks.weights, looks.dots)
    return rows, tilted(told, roll)


def _mean(arrays: list[np.ndarray], shares: np.ndarray) -> np.ndarray:
    return (shares * np.array(arrays)).sum(axis=0) / (shares.sum(axis=0) + 1e-300)


def _variance(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.average((values - np.average(values, 0, weights)) ** 2, 0, weights)
