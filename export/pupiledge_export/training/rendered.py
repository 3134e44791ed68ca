"""Rendered heads as portraits to train on, and what they teach about the photographed ones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.linear_model import Ridge

from pupiledge_export.rendering.folder import Renders
from pupiledge_export.rendering.labels import HIDDEN
from pupiledge_export.training.portraits import (
    Portrait,
    Truth,
    as_complex,
    as_pairs,
    lid_gap,
    symmetric_mean,
    upright,
)

FRONTAL = 0.25  # the longest direction of a head that counts as facing the camera
LIDS = np.arange(36, 48).reshape(2, 6)
# Labellers space the jaw's points by the face's outline, so those tell nothing of pitch; and brows move by themselves.
PITCH_POINTS = [27, 30, 31, 33, 35, 36, 39, 42, 45, 48, 51, 54, 57]
YAW_POINTS = [*PITCH_POINTS, 17, 19, 21, 22, 24, 26, 1, 4, 8, 12, 15]
# Only a blink shuts an eye. A look at the lap or a drooping lid leaves it open, if as much as a slit shows.
OPEN_CLOSURE, SHUT_CLOSURE, SLIT_GAP = 0.7, 0.85, 0.06
LABEL_NOISE = 0.02  # eye distances by which people misplace a face point


def direction(angles: np.ndarray) -> np.ndarray:
    """From yaw and pitch in degrees to the x + iy of `pupiledge.engine.kernels.directions`."""
    yaw, pitch = np.radians(angles[..., 0]), np.radians(angles[..., 1])
    return np.sin(yaw) * np.cos(pitch) + 1j * np.sin(pitch)


class RenderedPortraits:
    """A picture is read only when it is asked for: all of them would not fit in memory.

    Their points are moved to where, on average, the labellers of `photographed` put them.
    """

    def __init__(self, renders: Renders, count: int, photographed: Sequence[Portrait]) -> None:
        self._renders, self._count, labels = renders, min(count, len(renders)), renders.labels
        self._points = as_complex(labels.points[: self._count].astype(float))
        rights, lefts = (self._points[:, eye[[0, 3]]].mean(axis=1) for eye in LIDS)
        self._axes = lefts - rights
        tilts = self._axes / abs(self._axes)
        self._gazes, self._heads = (direction(angles[: self._count]) / tilts for angles in (labels.gaze, labels.head))
        self._shapes = (self._points - (rights + lefts)[:, None] / 2) / self._axes[:, None]
        frontal = abs(self._heads) <= max(FRONTAL, abs(self._heads).min())
        theirs = symmetric_mean(np.array([upright(portrait) for portrait in photographed]))
        self._offsets = np.nan_to_num(theirs - symmetric_mean(self._shapes[frontal]))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Portrait:
        labels, points = self._renders.labels, self._points[index]
        gaps = np.maximum([lid_gap(points[eye]) for eye in LIDS], 0)
        seen = labels.state[index] != HIDDEN
        closure = labels.closure[index]
        shut = np.select([closure > SHUT_CLOSURE, (closure < OPEN_CLOSURE) & (gaps > SLIT_GAP)], [1.0, 0.0], np.nan)
        pupils = as_complex(labels.pupils[index].astype(float))
        pupils = np.array([_at_the_opening(*eye) for eye in zip(pupils, points[LIDS], gaps, strict=True)])
        truth = Truth(seen, gaps, shut, self._gazes[index])
        landmarks = points + self._offsets * self._axes[index]
        return Portrait(self._renders.picture(index), landmarks, pupils, "renders", self._heads[index], truth)

    def posed(self, portrait: Portrait) -> Portrait:
        """A photograph with the head direction that its points would have on a render; NaN if it lacks one."""
        shape = upright(portrait)
        across, down = (as_pairs(shape[points]).ravel() @ slopes + offset for points, slopes, offset in self._poses)
        return replace(portrait, head=complex(across, down))

    @cached_property
    def _poses(self) -> list[tuple[list[int], np.ndarray, float]]:
        """Scaled so that each is right on average at every angle: a plain fit would teach photographs to turn less."""
        poses = []
        for points, truth in ((YAW_POINTS, self._heads.real), (PITCH_POINTS, self._heads.imag)):
            shapes = as_pairs((self._shapes + self._offsets)[:, points]).reshape(self._count, -1)
            fit = Ridge(alpha=self._count * LABEL_NOISE**2).fit(shapes, truth)
            gain = max(fit.predict(shapes) @ truth / (truth @ truth), 0.5)
            poses.append((points, fit.coef_ / gain, fit.intercept_ / gain))
        return poses


def _at_the_opening(pupil: complex, outline: np.ndarray, gap: float) -> complex:
    """Labellers put a covered pupil just behind the lid's edge, and a shut eye's in the middle of the lashes."""
    width, upper, lower = outline[3] - outline[0], outline[1:3].mean(), outline[4:6].mean()
    if gap < 0.04:
        return complex(upper + lower) / 2
    offset = (pupil - upper) / width
    return complex(upper + width * complex(offset.real, np.clip(offset.imag, -0.04, gap + 0.02)))
