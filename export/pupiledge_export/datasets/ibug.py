"""300-W (Sagonas et al.): a .pts file of 68 points beside each picture, and optionally a pupils.csv."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.datasets.files import LabelError, beside_pictures, points, read_text

CORNERS = [36, 39, 42, 45]
PUPILS_HEADER = "image,right_x,right_y,left_x,left_y"


def read(files: Sequence[Path]) -> list[LabelledFace]:
    pupils: dict[Path, np.ndarray] = {}
    for path in files:
        if path.name == "pupils.csv":
            pupils |= _read_pupils(path)
    faces = []
    for label, picture in beside_pictures([path for path in files if path.suffix.lower() == ".pts"], files):
        landmarks = _read_pts(label)
        pair = pupils.get(picture.with_suffix(""))
        faces.append(
            LabelledFace(
                path=picture,
                dataset="300w",
                subject=_photograph(picture),
                pupils=pair,
                corners=landmarks[CORNERS],
                landmarks=landmarks,
                model_labelled=pair is not None,
            )
        )
    return faces


def _read_pts(path: Path) -> np.ndarray:
    body = re.search(r"\{(.*)\}", read_text(path), re.DOTALL)
    if body is None:
        raise LabelError(f"{path}: expected 68 points between {{ and }}")
    return points(body[1].split(), 68, str(path)) - 1  # the files count from 1


def _read_pupils(path: Path) -> dict[Path, np.ndarray]:
    """Keyed without the suffix, so that one file serves PNG and JPEG copies of the pictures."""
    lines = read_text(path).splitlines()
    if lines[:1] != [PUPILS_HEADER]:
        raise LabelError(f"{path}, line 1: expected the header {PUPILS_HEADER}")
    return {
        (path.parent / row[0]).with_suffix(""): points(row[1:], 2, f"{path}, line {line}")
        for line, row in enumerate(csv.reader(lines[1:]), start=2)
        if row
    }


def _photograph(picture: Path) -> str:
    """300-W names no people, but 123_1 and 123_2 are faces from one photograph."""
    if shared := re.fullmatch(r"(.*\d) ?_\d+", picture.stem):
        return shared[1]
    return f"{picture.absolute().parent.name}/{picture.stem}"  # LFPW uses each name in trainset and in testset
