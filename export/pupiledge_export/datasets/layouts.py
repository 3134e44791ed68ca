"""Recognising which data sets a folder or a label file holds."""

from collections.abc import Sequence
from pathlib import Path

from pupiledge_export.datasets import bioid, coco, gi4e, ibug, muct, plain_csv, renders
from pupiledge_export.datasets.checking import Labels
from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.datasets.files import LabelError, files_under, pictures_among
from pupiledge_export.rendering.folder import MANIFEST

LAYOUTS = "BioID, MUCT, 300-W, GI4E, COCO keypoints, renders, or a CSV with the columns " + ", ".join(
    plain_csv.REQUIRED
)
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def read_faces(path: Path | str) -> list[LabelledFace]:
    """The faces of a label file, or of every data set under a folder. Never empty.

    CSV, COCO and GI4E labels are checked against their pictures.
    """
    path = Path(path)
    if path.is_dir():
        faces = _read_folder(path)
    elif path.is_file():
        faces = _read_label_file(path)
    else:
        raise LabelError(f"{path}: no such file or folder")
    if not faces:
        raise LabelError(f"{path}: found no labelled face. The known layouts are {LAYOUTS}")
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


def _read_folder(folder: Path) -> list[LabelledFace]:
    files = files_under(folder)
    part_of_300w = {path.resolve() for path in ibug.pupil_files(_ending(files, ".pts"))}
    tables = [path for path in _ending(files, ".csv", ".tsv") if path.resolve() not in part_of_300w]
    label_files = [
        *(path for path in tables if plain_csv.has_header(path)),
        *(path for path in _ending(files, ".json") if path.name.startswith(coco.PREFIX)),
        *(path for path in files if path.name == gi4e.LABEL_FILE),
    ]
    faces = _muct_and_300w(files) + bioid.read(_ending(files, ".eye"), files)
    faces += [face for path in files if path.name == MANIFEST for face in renders.read(path.parent)]
    if not faces and not label_files and len(tables) == 1:
        label_files = tables  # reading it says what its header lacks
    return faces + _read_checked(label_files, folder)


def _read_label_file(path: Path) -> list[LabelledFace]:
    if path.name == muct.LABEL_FILE:
        return muct.read(path, files_under(path.parent))
    if reader := {".pts": ibug.read, ".eye": bioid.read}.get(path.suffix.lower()):
        return reader([path], list(path.parent.iterdir()))
    if not _ending([path], ".json", *TABLE_SUFFIXES):
        cure = "unpack it first" if path.suffix.lower() == ".zip" else f"the known layouts are {LAYOUTS}"
        raise LabelError(f"{path}: not a label file; {cure}")
    return _read_checked([path], path)


def _read_checked(label_files: Sequence[Path], source: Path) -> list[LabelledFace]:
    labels = Labels()
    for path in label_files:
        if path.name == gi4e.LABEL_FILE:
            gi4e.read(path, labels)
        elif path.suffix.lower() == ".json":
            coco.read(path, labels)
        else:
            plain_csv.read(path, labels)
    return labels.faces(source)


def _muct_and_300w(files: Sequence[Path]) -> list[LabelledFace]:
    label_file = next((path for path in files if path.name == muct.LABEL_FILE), None)
    return (muct.read(label_file, files) if label_file else []) + ibug.read(_ending(files, ".pts"), files)


def _ending(files: Sequence[Path], *suffixes: str) -> list[Path]:
    return [path for path in files if path.suffix.lower() in suffixes]
