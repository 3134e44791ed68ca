"""Finding the terms of what is trained on. Pictures whose terms nobody has stated are never taken to be free."""

import hashlib
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from pupiledge.errors import UsageError
from pupiledge.model.terms import ANY, PUBLIC_SETS, DataSource
from pupiledge_export.datasets.face import LabelledFace

TERMS_FILE = "terms.toml"
HEAD = DataSource(
    "renders of ICT-FaceKit's head", "MIT", ANY, "Copyright (c) 2020 USC Institute for Creative Technologies"
)
MEDIAPIPE = DataSource("labels from MediaPipe", "Apache-2.0", ANY, "The MediaPipe Authors")


def sources_of_sets(faces: Sequence[LabelledFace]) -> list[DataSource]:
    return [PUBLIC_SETS[name] for name in sorted({face.dataset for face in faces} & set(PUBLIC_SETS))]


def sources_of_own_labels(faces: Sequence[LabelledFace]) -> list[DataSource]:
    """For the faces that a model is adapted to."""
    others = [DataSource("the pictures that it was adapted to")]
    return sources_of_sets(faces) + others * any(face.dataset not in PUBLIC_SETS for face in faces)


def sources_of_pictures(pictures: Sequence[Path], root: Path) -> list[DataSource]:
    """A folder's terms are in the nearest terms.toml up to `root`, or else it is known by its pictures' bytes."""
    known = tomllib.loads((files("pupiledge_models") / "sources.toml").read_text("utf-8"))
    folders: dict[Path, list[Path]] = {}
    for picture in pictures:
        folders.setdefault(picture.parent, []).append(picture)
    sources = []
    for folder, members in folders.items():
        places = (place / TERMS_FILE for place in (folder, *folder.parents) if place.is_relative_to(root))
        if stated := next(filter(Path.is_file, places), None):
            sources.append(_stated(stated))
        else:
            sources.append(DataSource(**known.get(digest_of(members), {"name": f"the folder {folder.name!r}"})))
    return list(dict.fromkeys(sources))


def digest_of(pictures: Sequence[Path]) -> str:
    """It depends on their contents alone."""
    digests = sorted(hashlib.sha256(picture.read_bytes()).digest() for picture in pictures)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def _stated(path: Path) -> DataSource:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        if not {"name", "licence", "use"} <= table.keys() <= {"name", "licence", "use", "credit"}:
            raise ValueError(f"it needs name, licence, use and optionally credit, but has {', '.join(table) or 'none'}")
        return DataSource(**table)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from error
