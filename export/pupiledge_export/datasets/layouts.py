"""Recognising which data sets a folder or a label file holds."""

from collections.abc import Sequence
from pathlib import Path

from pupiledge_export.datasets import bioid, ibug, muct
from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.datasets.files import LabelError, files_under, pictures_among


def read_faces(path: Path | str) -> list[LabelledFace]:
    """The faces of a label file, or of every data set under a folder. Never empty."""
    path = Path(path)
    if not path.is_dir():
        raise LabelError(f"{path}: no such folder")
    files = files_under(path)
    faces = _muct_and_300w(files) + bioid.read(files)
    if not faces:
        raise LabelError(f"{path}: found no labels in a known layout")
    return faces


def read_training_data(root: Path | str) -> tuple[list[LabelledFace], list[Path]]:
    """MUCT and 300-W under `root`, and the pictures of its no_face/ that may train. Never BioID, which only scores."""
    root = Path(root)
    if not root.is_dir():
        raise LabelError(f"{root}: no such folder")
    faces = _muct_and_300w(files_under(root))
    if not faces:
        raise LabelError(f"{root}: found neither MUCT ({muct.LABEL_FILE}) nor 300-W (.pts files)")
    face_free = sorted((root / "no_face").glob("*"))
    del face_free[::3]  # kept for scoring
    return faces, pictures_among(face_free)


def _muct_and_300w(files: Sequence[Path]) -> list[LabelledFace]:
    label_file = next((path for path in files if path.name == muct.LABEL_FILE), None)
    return (muct.read(label_file, files) if label_file else []) + ibug.read(files)
