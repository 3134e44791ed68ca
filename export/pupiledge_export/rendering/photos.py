"""A folder of photographs: portraits for skins, with MediaPipe's landmarks, and backgrounds in `rooms/`."""

import hashlib
import logging
import pickle
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory, TemporaryFile

import cv2
import numpy as np

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.system.files import replacing

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp"}
ROOMS = "rooms"
# The point of MediaPipe's mesh that is nearest to each of iBUG's 68.
IBUG = np.array([
    127, 234, 93, 132, 172, 150, 149, 148, 152, 377, 378, 379, 397, 361, 323, 454, 356,
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300, 168, 197, 5, 4, 240, 97, 2, 326, 460,
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
    61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 78, 81, 13, 311, 308, 402, 14, 178,
])  # fmt: skip
IRISES = np.array([468, 473])

log = logging.getLogger("pupiledge.rendering")


@dataclass(frozen=True)
class Photos:
    portraits: list[Path]
    mesh: np.ndarray  # (portraits, 478, 3) in pixels, model-labelled; NaN where no face was found
    rooms: list[Path]

    @property
    def points(self) -> np.ndarray:
        return self.mesh[:, IBUG, :2]

    @property
    def pupils(self) -> np.ndarray:
        return self.mesh[:, IRISES, :2]


def read_grey(path: Path) -> np.ndarray:
    picture = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if picture is None:
        raise PupiledgeError(f"{path} cannot be read as a picture")
    return picture


def list_photos(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    if not paths:
        raise UsageError(f"{folder} is not a folder with photographs in it")
    return paths


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def portraits_and_rooms(folder: Path) -> tuple[list[Path], list[Path]]:
    """Each in the order of their hashes, so that renaming a file changes no render and no model."""
    paths = sorted(list_photos(folder), key=sha256)
    rooms = [path for path in paths if path.is_relative_to(folder / ROOMS)]
    return [path for path in paths if not path.is_relative_to(folder / ROOMS)], rooms


def digest_photos(folder: Path) -> str:
    """It changes with the photographs' contents, and with which of them are rooms."""
    hashes = "/".join("".join(map(sha256, paths)) for paths in portraits_and_rooms(folder))
    return hashlib.sha256(hashes.encode()).hexdigest()


def read_photos(folder: Path, cache: Path, python: str = sys.executable) -> Photos:
    """`python` has MediaPipe. It is run only if the file `cache` does not hold the landmarks of these photographs."""
    (portraits, rooms), digest = portraits_and_rooms(folder), digest_photos(folder)
    if not portraits:
        return Photos([], np.empty((0, 478, 3), np.float32), rooms)
    if cache.exists():
        with np.load(cache) as stored:
            if stored["digest"] == digest:
                return Photos(portraits, stored["mesh"], rooms)
    mesh = find_meshes(portraits, python)
    with replacing(cache) as scratch:
        np.savez(scratch, digest=digest, mesh=mesh)
    return Photos(portraits, mesh, rooms)


def find_meshes(paths: Sequence[Path], python: str) -> np.ndarray:
    log.info("Finding the landmarks of %d photographs with MediaPipe.", len(paths))
    return run_mediapipe((cv2.imread(str(path)) for path in paths), python)


def run_mediapipe(pictures: Iterable[np.ndarray | None], python: str) -> np.ndarray:
    """The (pictures, 478, 3) meshes of BGR or grey pictures; NaN where there is no face or no picture."""
    with TemporaryDirectory() as folder, TemporaryFile() as messages:
        meshes = Path(folder, "meshes.npy")
        command = [python, "-I", str(Path(__file__).with_name("mediapipe_script.py")), str(meshes)]
        with suppress(BrokenPipeError), Popen(command, stdin=PIPE, stdout=messages, stderr=messages) as process:
            assert process.stdin
            for picture in pictures:
                rgb = np.empty((0, 0, 3)) if picture is None else cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
                pickle.dump((rgb.shape, rgb.tobytes()), process.stdin)
            pickle.dump(None, process.stdin)
        if not meshes.exists():
            messages.seek(0)
            cause = messages.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise PupiledgeError(
                f"{python} could not run MediaPipe ({cause}); give --mediapipe-python a Python with mediapipe==0.10.21"
            )
        return np.load(meshes)
