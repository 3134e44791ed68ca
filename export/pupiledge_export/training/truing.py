"""The last step of training: making the gaze and the head's direction true to scale, by measuring them on renders.

A network that is unsure answers nearer to the mean, so its angles are too small, and its gaze leans towards the head.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from sklearn.linear_model import HuberRegressor

from pupiledge import Tracker
from pupiledge.model.parts import GAZE_SCORES, HEAD_SCORES, Cascade, GazeMix, Model, Stage
from pupiledge_export.rendering.folder import Renders
from pupiledge_export.rendering.labels import OPEN
from pupiledge_export.training.rendered import direction

FEWEST_RENDERS, MOST_RENDERS = 100, 4000
LONGEST_HEAD, LONGEST_GAZE = 0.42, 0.42  # nobody works at a screen that is further round
# A plain, well-lit face reads about 6% larger than the varied ones that are measured, in all but the gaze's yaw.
# This share leaves both kinds within 5% of the truth.
HALFWAY = 0.97
MIX_WEIGHTS = ("u", "head_x", "inward", "v", "head_y", "gap", "down")


def corrections(model: Model, renders: Renders, count: int, geometry: float) -> dict[str, float]:
    """A gain for each score of direction, and the weights of the gaze mix. With too few faces there are none.

    `geometry` is the share of the gaze that is read from the pupils' offsets. Alone that is worse than the network,
    but it errs in other ways.
    """
    rows = np.array(list(_readings(Tracker(model), renders, count)))
    if len(rows) < FEWEST_RENDERS:
        return {}
    right, left, gap = rows.T[:3]
    offset, directions = (right + left) / 2, rows.T[3:]
    gain_x, head_gain_x, (u, head_x, _) = _axis(directions.real, [offset.real], geometry, 1.0)
    gain_y, head_gain_y, down = _axis(directions.imag, [offset.imag, gap.real], geometry, HALFWAY)
    inward = -u * np.median((right - left).real) / 2  # so that one eye alone gives the same
    gains = {"gaze_x": gain_x, "gaze_y": gain_y, "head_x_gain": head_gain_x, "head_y_gain": head_gain_y}
    mix = dict(zip(MIX_WEIGHTS, (u, head_x, inward, down[0], down[2], down[1], down[3]), strict=True))
    return {name: round(float(value), 4) for name, value in (gains | mix).items()}


def corrected(model: Model, found: Mapping[str, float]) -> Model:
    assert model.head
    if not found:
        return model
    return replace(
        model,
        eye=_scaled(model.eye, {name: found[name] for name in GAZE_SCORES}),
        head=_scaled(model.head, {name: found[f"{name}_gain"] for name in HEAD_SCORES}),
        gaze_mix=GazeMix(**{name: float(found[name]) for name in MIX_WEIGHTS}),
    )


def _axis(
    directions: np.ndarray, cues: list[np.ndarray], geometry: float, size: float
) -> tuple[float, float, np.ndarray]:
    """The gains of the network's gaze and of the head; and the weights of the cues, the head and a constant.

    The gaze is made `size` times as large as the truth.
    """
    head, gaze, true_head, true_gaze = directions
    head_gain = HALFWAY / _line([true_head], head)[0]
    terms = np.column_stack([*cues, head_gain * head, np.ones(len(head))])
    weights = geometry * _line(list(terms.T[:-1]), true_gaze)
    slope, lean, offset = _line([true_gaze, true_head], (1 - geometry) * gaze + terms @ weights)
    weights[-2:] -= lean, offset
    return size * (1 - geometry) / slope, head_gain, size * weights / slope


def _line(causes: list[np.ndarray], effect: np.ndarray) -> np.ndarray:
    """The slopes, and last the constant."""
    fit = HuberRegressor().fit(np.column_stack(causes), effect)
    return np.append(fit.coef_, fit.intercept_)


def _scaled(cascade: Cascade, gains: Mapping[str, float]) -> Cascade:
    def scaled(stage: Stage) -> Stage:
        *hidden, layer = stage.layers
        names = [""] * (stage.moves * cascade.mean_shape_q12.size) + list(cascade.scores[stage.first_score :])
        factors = np.array([gains.get(name, 1) for name in names[: len(layer.weights)]])
        layer = replace(layer, gains_q24=np.rint(layer.gains_q24 * factors).astype(np.int32))
        return replace(stage, layers=(*hidden, layer))

    return replace(cascade, stages=tuple(map(scaled, cascade.stages)))


def _readings(tracker: Tracker, renders: Renders, count: int) -> Iterator[tuple[complex, ...]]:
    """Each eye's offset and their gap; then along and across the eye line the head and gaze, as read and in truth."""
    labels = renders.labels
    is_usual = (labels.state == OPEN).all(axis=1) & (labels.closure == 0).all(axis=1)
    is_usual &= (abs(direction(labels.head)) < LONGEST_HEAD) & (abs(direction(labels.gaze)) < LONGEST_GAZE)
    is_usual &= ~labels.tags.any(axis=1)  # whatever hides part of a face makes its angles read smaller still
    for index in np.flatnonzero(is_usual[:count])[:MOST_RENDERS].tolist():
        sample = tracker.locate(renders.picture(index))
        right, left = sample.right, sample.left
        if right and left and right.valid and left.valid and sample.head and sample.gaze:
            angles = np.array([sample.head[:2], sample.gaze[:2], labels.head[index, :2], labels.gaze[index]])
            directions = direction(angles) * np.exp(-1j * np.radians(sample.head.roll))
            gap = ((right.gap or 0.0) + (left.gap or 0.0)) / 2
            yield complex(right.u, right.v), complex(left.u, left.v), gap, *directions
