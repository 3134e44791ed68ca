"""The portraits that give the renders their skins, as faces to train on. Their points are model-labelled."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pupiledge_export.datasets.face import MODEL_LABELLED, LabelledFace
from pupiledge_export.rendering.photos import sha256


def faces_from_points(paths: Sequence[Path], points: np.ndarray) -> list[LabelledFace]:
    """`points` is (pictures, 70) and complex: iBUG's points, then the pupils. NaN is unknown."""
    return [
        _face(path, pairs[:68], pairs[68:] if np.isfinite(pairs).all() else None)
        for path, pairs in zip(paths, np.stack([points.real, points.imag], axis=-1), strict=True)
        if np.isfinite(pairs[:68]).all()
    ]


def _face(path: Path, landmarks: np.ndarray, pupils: np.ndarray | None = None) -> LabelledFace:
    """Each folder is a data set, and each picture a subject, whatever its name."""
    dataset = path.parent.name + MODEL_LABELLED
    return LabelledFace(path, dataset, sha256(path), pupils, landmarks=landmarks, model_labelled=pupils is not None)
