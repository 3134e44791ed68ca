"""A folder of rendered pictures, and reading it. This needs no OpenGL, and works while the folder is being filled."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge_export.rendering.labels import Labels
from pupiledge_export.rendering.photos import read_grey

VERSION = 2  # raise it whenever a picture or a label changes
SHARD = 200  # pictures to a file of labels
MANIFEST = "render.json"
LANDMARKS = "landmarks.npz"
FIELDS = [field.name for field in fields(Labels)]


def picture_path(folder: Path, index: int) -> Path:
    return folder / f"{index // SHARD:04d}" / f"{index:06d}.jpg"


def shard_path(folder: Path, shard: int) -> Path:
    return folder / f"{shard:04d}" / "labels.npz"


@dataclass(frozen=True)
class Renders:
    folder: Path
    manifest: dict[str, Any]  # version, seed, and a digest of the photographs
    labels: Labels  # row k is picture k's

    def __len__(self) -> int:
        return len(self.labels.gaze)

    def path(self, index: int) -> Path:
        return picture_path(self.folder, index)

    def picture(self, index: int) -> np.ndarray:
        return read_grey(self.path(index))


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise PupiledgeError(f"{folder} is not a folder that pupiledge render wrote ({error})") from error


def read_shard(folder: Path, shard: int) -> dict[str, np.ndarray] | None:
    path = shard_path(folder, shard)
    if not path.exists():
        return None
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return {name: stored[name] for name in FIELDS}
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise PupiledgeError(f"{path} is damaged; delete it and render again") from error


def concatenate(shards: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([shard[name] for shard in shards]) for name in FIELDS}


def read_renders(folder: Path | str) -> Renders:
    """The pictures from the first up to the first that is not finished."""
    folder = Path(folder)
    manifest, shards = read_manifest(folder), []
    if manifest.get("version") != VERSION:
        raise PupiledgeError(f"{folder} is from another version of the renderer; render into a new folder")
    for number in itertools.count():
        if (shard := read_shard(folder, number)) is not None:
            shards.append(shard)
        if shard is None or len(shard["gaze"]) < SHARD:
            break
    if not shards:
        raise PupiledgeError(f"{folder} holds no finished pictures yet")
    return Renders(folder, manifest, Labels(**concatenate(shards)))
