"""Making a calibration of a sitting, and the one rule for whether it may replace another. Too slow for a frame loop."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pupiledge.behaviour.calibration import FINEST_GRID, Calibration
from pupiledge.behaviour.fitting import LEAST_GAZE_SPAN, fit_map
from pupiledge.behaviour.looks import gazes_of, middle_of
from pupiledge.behaviour.sitting import CIRCLE_DOT, Sitting
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Point, Sample
from pupiledge.vision.orientation import Orientation

FEWEST_TILES = 2  # each way that the dots run
LEAST_COVER = 0.5  # of the screen; dots that span less say too little about the rest to replace a calibration
LUCK = 5.2  # the margin that `_share_to_beat` asks; less lets careless sittings through, and more refuses honest ones
ENOUGH_DOTS = 7  # with fewer, even careless looks may happen to fit well
FINE_ERROR = 0.015  # a saved error under this counts as this, so that no calibration is too good to be replaced
LEAST_CIRCLE = 3.0  # degrees, as a spread; a head that moves less teaches nothing
MOST_DRAG = 0.5  # a gaze that spreads more than this share of the head's spread has left the dot
CIRCLE_COST = 1.25  # the circle may raise the error at the other dots so many times
LEAST_SEEN = 0.7  # the share of frames with a valid gaze
MOST_HEAD_SHIFT = 0.25  # the head's range over its distance; about 14 degrees as the camera sees it
MOST_HEAD_TURN = 25.0  # degrees

Looks = Mapping[Point, list[Sample]]


class Scored(NamedTuple):
    """A calibration, and a row for each of the samples that measured it with their dot left out of the fit."""

    calibration: Calibration
    samples: list[Sample]
    dots: np.ndarray
    points: np.ndarray
    weights: np.ndarray

    @property
    def error(self) -> float:
        return self.calibration.error or 0.0


class Outcome(NamedTuple):
    wins: bool
    words: str
    scored: Scored | None = None  # None if the sitting gave no calibration
    rival_error: float | None = None  # on the same samples; None if it did not come to a comparison


def judged(sitting: Sitting, rival: Calibration | None, orientation: Orientation, aspect: float) -> Outcome:
    """Whether the sitting gives a calibration that is usable, and better than `rival`. Errors are in screen widths."""
    looks = {dot: samples for dot, samples in sitting.looks.items() if samples}
    refusal = likely_cause(looks, sitting.attendance.seen_share)
    if sitting.is_wanting:
        return Outcome(False, refusal)
    try:
        scored = _scored(looks, [], orientation, aspect)
    except PupiledgeError as error:
        is_short = len(looks) == len(sitting.looks) < 3
        return Outcome(False, f"No calibration can be made: {error}." if is_short else refusal)
    if _is_a_circle(sitting.circle):
        with suppress(PupiledgeError):
            circled = _scored(looks, sitting.circle, orientation, aspect)
            scored = circled if circled.error < CIRCLE_COST * scored.error + 0.005 else scored
    new = scored.calibration
    assert new.grid
    if min(new.grid[: _axes(new)]) < FEWEST_TILES:
        is_short = len(looks) == len(sitting.looks) <= 3  # with one left out, the others show too little of the screen
        return Outcome(False, "Three dots are too few. Show five or more." if is_short else refusal, scored)
    if rival is None:
        return Outcome(True, _praise(new), scored)
    if _axes(new) < _axes(rival):
        return Outcome(False, "One row of dots does not replace a calibration of the whole screen.", scored)
    if np.ptp(scored.dots, axis=0)[: _axes(rival)].min() < LEAST_COVER:
        return Outcome(False, "The dots cover too little of the screen to replace a calibration.", scored)
    rival_error = _error_of(rival, scored, aspect)
    if scored.error >= rival_error:
        return Outcome(False, "The earlier calibration is the better one.", scored, rival_error)
    if scored.error >= rival_error * _share_to_beat(rival, scored.error, len(looks)):
        return Outcome(False, "This sitting was unsteady, and is not clearly better.", scored, rival_error)
    return Outcome(True, _praise(new), scored, rival_error)


def _share_to_beat(rival: Calibration, error: float, dots: int) -> float:
    """A fit to careless looks can beat a good calibration on those same looks by luck.

    So the poorer a sitting is than its rival's own was, and the fewer its dots, the more it must win by.
    """
    own = rival.error
    if own is None:  # a file of version 1 says how steady its sitting was only by its grid
        own = FINE_ERROR * FINEST_GRID[0] / (rival.grid or FINEST_GRID)[0]
    return min(1.0, max(own, FINE_ERROR) / (error + 1e-9)) ** (LUCK / dots) * min(1.0, dots / ENOUGH_DOTS)


def _axes(calibration: Calibration) -> int:
    return 2 if calibration.screen_map.row is None else 1


def _praise(calibration: Calibration) -> str:
    assert calibration.grid
    columns, rows = calibration.grid
    alone = "" if calibration.eyes == "both" else f" It uses the {calibration.eyes} eye alone."
    return f"Good for {'an' if columns == 8 else 'a'} {columns} by {rows} grid.{alone}"


def _scored(looks: Looks, circle: list[Sample], orientation: Orientation, aspect: float) -> Scored:
    """The circle only teaches. Left out, it would measure a fit that knows nothing of a turned head."""
    samples = [sample for look in looks.values() for sample in look]
    dots = np.array([dot for dot, look in looks.items() for _ in look] + [CIRCLE_DOT] * len(circle)).reshape(-1, 2)
    fitted = fit_map(samples + circle, dots)
    is_still = fitted.used < len(samples)
    used, misses, weights = fitted.used[is_still], fitted.misses[is_still], fitted.weights[is_still]
    calibration = Calibration(fitted.screen_map, samples[0].model, orientation.rotate, orientation.mirrored_source)
    measured = calibration.measured(misses, aspect, weights)
    return Scored(measured, [samples[index] for index in used], dots[used], dots[used] + misses, weights)


def _error_of(rival: Calibration, scored: Scored, aspect: float) -> float:
    """A sample that it gives no point for misses by the whole screen. Two rows are compared along the row alone."""
    points = np.array([rival.point(sample) or (np.nan, np.nan) for sample in scored.samples])
    misses = np.nan_to_num(points - scored.dots, nan=1.0) * (1, _axes(scored.calibration) - 1)
    return rival.measured(misses, aspect, scored.weights).error or 0.0


def _is_a_circle(samples: list[Sample]) -> bool:
    """Whether the head went round, and the eyes did not go with it."""
    heads = np.array([sample.head[:2] for sample in samples if sample.head])
    if not len(heads):
        return False
    of_head, of_gaze = (
        np.percentile(np.hypot(*(angles - np.median(angles, axis=0)).T), 75) for angles in (heads, gazes_of(samples))
    )
    return bool(of_head >= LEAST_CIRCLE and of_gaze <= MOST_DRAG * of_head)


def likely_cause(looks: Looks, seen_share: float) -> str:
    """`seen_share` is that of all frames in which the gaze was valid."""
    if seen_share < LEAST_SEEN:
        return "The eyes were often shut or could not be seen. Put more light on the face, and keep glare off glasses."
    heads = np.array([sample.head for samples in looks.values() for sample in samples if sample.head])
    if len(heads):
        yaw, pitch, _, _, _, bearing, elevation, distance = np.ptp(np.percentile(heads, (5, 95), axis=0), axis=0)
        shift = max(np.radians(max(bearing, elevation)), distance / np.median(heads[:, -1]))
        if shift > MOST_HEAD_SHIFT or max(yaw, pitch) > MOST_HEAD_TURN:
            return "The head moved a lot. Sit comfortably, and follow the dot with the eyes."
    if len(looks) > 1 and np.ptp([middle_of(samples) for samples in looks.values()], axis=0).min() < LEAST_GAZE_SPAN:
        return "The gaze did not follow the dots. Look at each one, on a larger or nearer screen if you can."
    return (
        "The eyes did not rest on the dots. Keep looking at each one, with the camera just above or below the screen."
    )
