"""The portraits that give the renders their skins, as faces to train on. Their points are model-labelled."""

import numpy as np

from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.rendering.photos import Photos


def model_labelled_faces(photos: Photos) -> list[LabelledFace]:
    """Each folder is a data set. MediaPipe's pupils are left out: on small pictures they are too rough to teach."""
    return [
        LabelledFace(path, f"{path.parent.name} (model-labelled)", path.stem, landmarks=points.astype(float))
        for path, points in zip(photos.portraits, photos.points, strict=True)
        if np.isfinite(points).all()
    ]
