"""Telling a finished result from a stale, spoilt or foreign file, by a hidden receipt beside it."""

import hashlib
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pupiledge import __version__
from pupiledge.app.settings import Settings
from pupiledge.errors import PupiledgeError
from pupiledge.model import bundle
from pupiledge.system.files import replacing

# Any other option counts, so that a new one cannot be forgotten. All back ends give the same bits.
_WITHOUT_EFFECT = {
    "source",
    "out",
    "annotate",
    "overwrite",
    "calibration",  # each job adds the content of its own
    "default_calibration",
    "backend",
    "focus",
    "save_count",
    "preview",
    "preview_address",
}


def checksum(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def recipe_of(settings: Settings) -> dict[str, Any]:
    """As JSON gives it back. The model counts by its content, wherever it is."""
    usual = Settings()._asdict()
    recipe = {name: value for name, value in settings._asdict().items() if value != usual[name]}
    recipe |= {"version": __version__, "model": checksum(bundle.bundle_path(settings.model))}
    return json.loads(json.dumps({name: recipe[name] for name in recipe.keys() - _WITHOUT_EFFECT}, default=str))


def _stamp(path: str) -> list[int]:
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


class Video:
    """A video's identity. Its content is read only if the file has been touched, copied or replaced."""

    def __init__(self, path: str) -> None:
        self.path, self.stamp = path, _stamp(path)
        self.place = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()  # a path can name a person

    @cached_property
    def checksum(self) -> str:
        return checksum(self.path)

    def is_same(self, stamp: list[int], content: str) -> bool:
        return stamp == self.stamp or content == self.checksum


class Receipt(NamedTuple):
    checksum: str  # of the result
    video_place: str
    video_stamp: list[int]
    video_checksum: str
    recipe: dict[str, Any]
    frames: int
    frames_with_face: int
    damaged: bool
    error: float | None = None
    offset: float | None = None

    def save(self, target: Path) -> None:
        with replacing(_receipt_path(target)) as scratch:
            scratch.write_text(json.dumps(self._asdict()))


def _receipt_path(target: Path) -> Path:
    return target.with_name(f".{target.name}.receipt")


def finished(target: Path, video: Video, recipe: dict[str, Any]) -> Receipt | None:
    """None if `target` is still to be written. Raises PupiledgeError if what is there may be neither used nor lost."""
    if not os.path.lexists(target):
        return None
    try:
        receipt = Receipt(**json.loads(_receipt_path(target).read_bytes()))
        changed = sorted(name for name in recipe | receipt.recipe if recipe.get(name) != receipt.recipe.get(name))
    except (FileNotFoundError, ValueError, TypeError):
        problem = "exists, and has no receipt to show that it is finished"
    else:
        if checksum(target) != receipt.checksum:
            problem = "has been changed or damaged since it was written"
        elif receipt.damaged and receipt.video_place == video.place:  # the video may have been mended
            return None
        elif not video.is_same(receipt.video_stamp, receipt.video_checksum):
            problem = "was made from another video, or the video has changed"
        elif "version" in changed:
            problem = "was made by another release of pupiledge"
        elif changed:
            problem = f"was made with other settings ({', '.join(changed)})"
        else:
            return None if receipt.damaged else receipt
    raise PupiledgeError(f"{target} {problem}: remove it, or add --overwrite")
