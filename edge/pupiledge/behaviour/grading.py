"""How good a calibration is on dots that it has not seen, and what most likely spoilt a bad one."""

from collections.abc import Mapping

import numpy as np

from pupiledge.behaviour.calibration import Calibration
from pupiledge.behaviour.fitting import LEAST_GAZE_SPAN
from pupiledge.behaviour.looks import middle_of
from pupiledge.records.sample import Point, Sample

LEAST_SEEN = 0.7  # the share of frames with a valid gaze
MOST_HEAD_SHIFT = 0.25  # the head's range over its distance; about 14 degrees as the camera sees it
MOST_HEAD_TURN = 25.0  # degrees

Looks = Mapping[Point, list[Sample]]
Points = dict[Point, list[Point]]  # where the gaze was put, for each dot


def points_of(calibration: Calibration, looks: Looks) -> Points:
    return {dot: [(at.x, at.y) for at in map(calibration.point, samples) if at] for dot, samples in looks.items()}


def misses_of(points: Points) -> np.ndarray:
    """Rows of x and y, in the screen's width and height."""
    return np.array([np.subtract(point, dot) for dot, found in points.items() for point in found])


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
