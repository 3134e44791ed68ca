"""Writing model labels as the CSV file that `evaluate` and `train --from` read."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pupiledge.records.labels import write_labels
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.labelling.views import CORNERS


def write_table(
    path: Path, pictures: Sequence[Path], faces: Iterable[LabelledFace], restriction: str = ""
) -> list[Path]:
    """A row for each picture. Returns those whose row is empty, as no face with pupils is theirs."""
    points = {
        face.path: np.vstack([face.pupils, face.landmarks[CORNERS]]).tolist()
        for face in faces
        if face.pupils is not None and face.landmarks is not None
    }
    write_labels(path, [(picture, points.get(picture, ())) for picture in pictures], restriction)
    return [picture for picture in pictures if picture not in points]
