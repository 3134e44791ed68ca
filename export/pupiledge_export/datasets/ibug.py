"""300-W (Sagonas et al.): a .pts file of 68 points beside each picture, and optionally a pupils.csv."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pupiledge.model.parts import CORNER_POINTS
from pupiledge.system.tables import read_text
from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.datasets.files import LabelError, beside_pictures, points

PUPILS_HEADER = "image,right_x,right_y,left_x,left_y"


def read(labels: Sequence[Path], files: Sequence[Path]) -> list[LabelledFace]:
    pupils = {name: pair for path in pupil_files(labels) for name, pair in _read_pupils(path).items()}
    faces = []
    for label, picture in beside_pictures(labels, files):
        landmarks = _read_pts(label)
        pair = pupils.get(Path(os.path.abspath(picture)).with_suffix(""))
        faces.append(
            LabelledFace(
                path=picture,
                dataset="300w",
                subject=_photograph(picture),
                pupils=pair,
                corners=landmarks[list(CORNER_POINTS)],
                landmarks=landmarks,
                model_labelled=pair is not None,
            )
        )
    return faces


def pupil_files(labels: Sequence[Path]) -> list[Path]:
    """Each pupils.csv beside these .pts files or up to two folders above them, as for helen/trainset/."""
    folders = {folder for label in labels for folder in Path(os.path.abspath(label)).parents[:3]}
    return sorted(folder / "pupils.csv" for folder in folders if (folder / "pupils.csv").is_file())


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
        for line, row in enumerate((text.split(",") for text in lines[1:]), start=2)
        if row[0]
    }


def _photograph(picture: Path) -> str:
    """300-W names no people, but 123_1 and 123_2 are faces from one photograph."""
    if shared := re.fullmatch(r"(.*\d) ?_\d+", picture.stem):
        return shared[1]
    return f"{picture.absolute().parent.name}/{picture.stem}"  # LFPW uses each name in trainset and in testset
