"""Finding the terms of what is trained on. Pictures whose terms nobody has stated are never taken to be free."""

import csv
import hashlib
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from pupiledge.errors import UsageError
from pupiledge.model.terms import ANY, PUBLIC_SETS, DataSource
from pupiledge.records.spreadsheet import path_as_text
from pupiledge.system.files import replacing
from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.rendering.photos import sha256

TERMS_FILE = "terms.toml"
HEAD = DataSource(
    "renders of ICT-FaceKit's head", "MIT", ANY, "Copyright (c) 2020 USC Institute for Creative Technologies"
)
MEDIAPIPE = DataSource("labels from MediaPipe", "Apache-2.0", ANY, "The MediaPipe Authors")


def sources_of_sets(faces: Sequence[LabelledFace]) -> list[DataSource]:
    return [PUBLIC_SETS[name] for name in sorted({face.dataset for face in faces} & set(PUBLIC_SETS))]


def sources_of_own_labels(faces: Sequence[LabelledFace]) -> list[DataSource]:
    """For the faces that a model is adapted to."""
    others = [DataSource("the pictures and labels that it was adapted to")]
    models = [
        DataSource("the model that made its labels", "as the label file states", use)
        for use in sorted({face.use for face in faces} - {ANY})
    ]
    return sources_of_sets(faces) + others * any(face.dataset not in PUBLIC_SETS for face in faces) + models


def sources_of_pictures(pictures: Sequence[Path], root: Path) -> dict[Path, DataSource]:
    """A folder's terms are in the nearest terms.toml up to `root`, or else it is known by its pictures' bytes."""
    known = tomllib.loads((files("pupiledge_models") / "sources.toml").read_text("utf-8"))
    folders: dict[Path, list[Path]] = {}
    for picture in pictures:
        folders.setdefault(picture.parent, []).append(picture)
    sources: dict[Path, DataSource] = {}
    for folder, members in folders.items():
        places = (place / TERMS_FILE for place in (folder, *folder.parents) if place.is_relative_to(root))
        if stated := next(filter(Path.is_file, places), None):
            source = _stated(stated)
        else:
            source = DataSource(**known.get(digest_of(map(sha256, members)), {"name": f"the folder {folder.name!r}"}))
        sources |= dict.fromkeys(members, source)
    return sources


def digest_of(hashes: Iterable[str]) -> str:
    """Of a folder, from its pictures' SHA-256 in any order."""
    return hashlib.sha256(bytes.fromhex("".join(sorted(hashes)))).hexdigest()[:16]


def write_manifest(path: Path, sources: Mapping[Path, DataSource], root: Path) -> None:
    """A row for each file: its name within `root`, its source and its hash."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(("file", "source", "sha256"))
        for picture, source in sources.items():
            name = picture.relative_to(root).as_posix() if picture.is_relative_to(root) else picture.name
            rows.writerow((path_as_text(name), source.name, sha256(picture)))


def _stated(path: Path) -> DataSource:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        if not {"name", "licence", "use"} <= table.keys() <= {"name", "licence", "use", "credit"}:
            raise ValueError(f"it needs name, licence, use and optionally credit, but has {', '.join(table) or 'none'}")
        return DataSource(**table)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from error
