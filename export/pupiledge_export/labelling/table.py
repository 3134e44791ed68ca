"""Writing model labels as the CSV file that `evaluate` and `train --from` read."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pupiledge.records.labels import HEADER
from pupiledge.records.spreadsheet import path_as_text
from pupiledge.system.files import replacing
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.labelling.views import CORNERS


def write_table(path: Path, pictures: Sequence[Path], faces: Iterable[LabelledFace]) -> list[Path]:
    """A row for each picture. Returns those whose row is empty, as no face with pupils is theirs."""
    cells = {
        face.path: [f"{value:.2f}" for value in np.vstack([face.pupils, face.landmarks[CORNERS]]).flat]
        for face in faces
        if face.pupils is not None and face.landmarks is not None
    }
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(HEADER)
        for picture in pictures:
            name = os.path.relpath(picture.parent.resolve() / picture.name, path.parent.resolve())
            rows.writerow([path_as_text(name), *cells.get(picture, [""] * len(HEADER[1:]))])
    return [picture for picture in pictures if picture not in cells]
