"""MediaPipe's labels, made better: averaged over views, without doubtful faces, and less its bias on renders."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge_export.labelling.views import CORNERS, POINTS, PUPILS, SWAPPED, eye_lines, points_in_views
from pupiledge_export.rendering.folder import Renders
from pupiledge_export.rendering.labels import OPEN
from pupiledge_export.rendering.photos import read_grey
from pupiledge_export.training.portraits import UNKNOWN, as_complex
from pupiledge_export.training.progress import counted

DOUBT = 0.02  # eye distances by which the views may differ; on renders, the error grows with that difference
BIAS_RENDERS = 1000
PLAIN_TURN = 25  # degrees of yaw and of pitch
UNPLAIN_TAGS = ("dark_lenses", "mask", "hair", "hand", "infrared", "close_up")

log = logging.getLogger("pupiledge.training")


def averaged(paths: Sequence[Path], meshes: np.ndarray, python: str) -> np.ndarray:
    """(pictures, 70) points, NaN for a missed or doubtful face. `meshes` are from MediaPipe's first look."""
    points = as_complex(meshes[:, POINTS].astype(float))
    found = np.flatnonzero(np.isfinite(points).all(axis=1))
    pictures = (read_grey(paths[index]) for index in counted(found.tolist(), "MediaPipe's views"))
    points[found] = _agreed(points_in_views(pictures, points[found], python))
    return points


def _agreed(views: np.ndarray) -> np.ndarray:
    mean = views.mean(axis=1)
    spread = abs(views - mean[:, None])[..., CORNERS + PUPILS].mean(axis=(1, 2))
    return np.where(spread[:, None] <= DOUBT * abs(eye_lines(mean)[1]), mean, UNKNOWN)


def bias_on(renders: Renders, count: int, python: str) -> np.ndarray:
    """How far each point lies from the truth, along and across the eye line, on the plain faces of `count` renders."""
    labels = renders.labels
    plain = (labels.state == OPEN).all(axis=1) & (abs(labels.head[:, :2]) < PLAIN_TURN).all(axis=1)
    plain &= ~np.any([labels.tagged(tag) for tag in UNPLAIN_TAGS], axis=0)
    chosen = np.flatnonzero(plain[:count])[:BIAS_RENDERS]
    truth = as_complex(np.hstack([labels.points[chosen], labels.pupils[chosen]]).astype(float))
    pictures = map(renders.picture, counted(chosen.tolist(), "MediaPipe's bias"))
    points = _agreed(points_in_views(pictures, truth, python))
    found = np.isfinite(points).all(axis=1)
    if not found.any():
        raise PupiledgeError(f"{renders.folder}: MediaPipe finds no plain face among these renders; render more")
    log.info("MediaPipe's bias is measured on %d renders.", found.sum())
    bias = ((points - truth)[found] / eye_lines(points[found])[1]).mean(axis=0)
    return (bias - bias[SWAPPED].conj()) / 2


def corrected(points: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return points - bias * eye_lines(points)[1]
