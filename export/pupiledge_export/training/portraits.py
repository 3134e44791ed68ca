"""Labelled faces held in memory. In training a point is the complex number x + iy, so a similarity is a * z + b."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.training.reading import grey_if_readable

LARGEST_EYE_DISTANCE = 110  # pixels; nothing in training looks closer, so larger faces are shrunk
UNKNOWN = complex(np.nan, np.nan)
REACH = 2.8  # eye distances kept around the middle of the face
MOST_REPEATS = 3

# For each iBUG point, the point that takes its place in a mirror.
MIRRORED = np.array([
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, 35, 34, 33, 32, 31,
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65,
])  # fmt: skip


class Truth(NamedTuple):
    """What only a render knows. The arrays hold the subject's right eye, then the left."""

    seen: np.ndarray
    gaps: np.ndarray  # in eye widths
    shut: np.ndarray  # 1, 0, or NaN if in doubt
    gaze: complex  # a direction, along and across the eye line

    def mirrored(self) -> "Truth":
        return Truth(self.seen[::-1], self.gaps[::-1], self.shut[::-1], -self.gaze.conjugate())


@dataclass(frozen=True, eq=False)
class Portrait:
    picture: np.ndarray
    landmarks: np.ndarray  # (68,) NaN where unknown
    pupils: np.ndarray  # (2,) the subject's right and left; NaN where unknown
    dataset: str
    head: complex = UNKNOWN  # likewise a direction
    truth: Truth | None = None

    def mirrored(self) -> "Portrait":
        last = self.picture.shape[1] - 1
        landmarks, pupils = last - self.landmarks[MIRRORED].conj(), last - self.pupils[::-1].conj()
        truth = self.truth and self.truth.mirrored()
        return Portrait(cv2.flip(self.picture, 1), landmarks, pupils, self.dataset, -self.head.conjugate(), truth)

    @property
    def eye_line(self) -> tuple[complex, complex]:
        """The midpoint of the eyes, and the vector from the subject's right eye to the left."""
        right_outer, right_inner, left_inner, left_outer = self.landmarks[36:46:3].tolist()
        right, left = (right_outer + right_inner) / 2, (left_inner + left_outer) / 2
        return (right + left) / 2, left - right


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def lid_gap(outline: np.ndarray) -> float:
    """In eye widths, from iBUG's six points."""
    return float(((outline[4] + outline[5] - outline[1] - outline[2]) / (2 * (outline[3] - outline[0]))).imag)


def shut_by_gap(gap: float) -> float:
    """1 or 0 where an exact gap leaves no doubt, else NaN."""
    return 1.0 if gap < 0.07 else 0.0 if gap > 0.135 else np.nan


def load_portraits(faces: Sequence[LabelledFace]) -> list[Portrait]:
    """The faces whose four eye corners are known, cropped, with the data sets' habits of labelling evened out."""
    portraits = [portrait for face in faces if (portrait := _load(face))]
    return _harmonised(portraits)


def _load(face: LabelledFace) -> Portrait | None:
    landmarks = np.full(68, np.nan, complex) if face.landmarks is None else as_complex(face.landmarks)
    if face.corners is not None:
        landmarks[36:46:3] = as_complex(face.corners)
    pupils = np.full(2, np.nan, complex) if face.pupils is None else as_complex(face.pupils)
    middle, axis = Portrait(np.empty(0), landmarks, pupils, face.dataset).eye_line
    if not abs(axis) > 8 or (grey := grey_if_readable(face.path)) is None:
        return None
    centre, reach = middle + 0.5j * axis, REACH * abs(axis)
    left, top = max(round(centre.real - reach), 0), max(round(centre.imag - reach), 0)
    picture = grey[top : max(round(centre.imag + reach), 0), left : max(round(centre.real + reach), 0)]
    if min(picture.shape) < abs(axis) / 4:
        return None
    scale = min(1.0, LARGEST_EYE_DISTANCE / abs(axis))
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    landmarks, pupils = (
        (points - complex(left, top) + 0.5 + 0.5j) * scale - 0.5 - 0.5j for points in (landmarks, pupils)
    )
    return Portrait(picture, landmarks, pupils, face.dataset)


def training_portraits_of(faces: Sequence[LabelledFace]) -> list[Portrait]:
    """As load_portraits, for faces that must be enough to train on."""
    portraits = load_portraits(faces)
    if not portraits:
        raise PupiledgeError("no training face has a readable picture and all four eye corners labelled")
    return portraits


def with_small_sets_repeated(portraits: Sequence[Portrait]) -> list[Portrait]:
    """Or one large set of like pictures, such as studio portraits, would drown the varied ones."""
    sizes = Counter(portrait.dataset for portrait in portraits)
    repeats = {name: min(round((max(sizes.values()) / size) ** 0.5), MOST_REPEATS) for name, size in sizes.items()}
    return [portrait for portrait in portraits for _ in range(repeats[portrait.dataset])]


def upright(portrait: Portrait) -> np.ndarray:
    middle, axis = portrait.eye_line
    return (portrait.landmarks - middle) / axis


def _known_mean(shapes: np.ndarray) -> np.ndarray:
    counts = np.isfinite(shapes).sum(axis=0)
    return np.where(counts, np.nansum(shapes, axis=0) / np.maximum(counts, 1), np.nan)


def symmetric_mean(shapes: np.ndarray) -> np.ndarray:
    mean = _known_mean(shapes)
    return (mean - mean[MIRRORED].conj()) / 2


def _harmonised(portraits: list[Portrait]) -> list[Portrait]:
    """Give every data set the same mean shape, or the model would learn to tell the sets apart."""
    means = {}
    for dataset in dict.fromkeys(portrait.dataset for portrait in portraits):
        means[dataset] = symmetric_mean(np.array([upright(p) for p in portraits if p.dataset == dataset]))
    if len(means) < 2:
        return portraits
    common = _known_mean(np.array(list(means.values())))
    return [replace(p, landmarks=p.landmarks + (common - means[p.dataset]) * p.eye_line[1]) for p in portraits]


def procrustes_mean(shapes: np.ndarray) -> np.ndarray:
    """Generalised Procrustes analysis of (n, points) shapes, NaN where unknown. The result is centred."""
    known = np.isfinite(shapes)
    centred = np.where(known, shapes - np.nanmean(shapes, axis=1, keepdims=True), 0)
    mean = centred[known.sum(axis=1).argmax()]
    for _ in range(5):
        centres = (mean * known).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
        similarity = (centred.conj() * (mean - centres)).sum(axis=1) / (abs(centred) ** 2).sum(axis=1)
        mean = np.nan_to_num(_known_mean(np.where(known, centred * similarity[:, None] + centres, np.nan)))
        mean -= mean.mean()
    return mean
