"""A folder of photographs: portraits for skins, with MediaPipe's landmarks, and backgrounds in `rooms/`."""

import hashlib
import json
import logging
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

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


def _list(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    if not paths:
        raise UsageError(f"{folder} is not a folder with photographs in it")
    return paths


def digest_photos(folder: Path) -> str:
    """It changes with the photographs' names and contents."""
    digest = hashlib.sha256()
    for path in _list(folder):
        digest.update(bytes(path.relative_to(folder)) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def read_photos(folder: Path, cache: Path, python: str = sys.executable) -> Photos:
    """`python` has MediaPipe. It is run only if the file `cache` does not hold the landmarks of these photographs."""
    paths, digest = _list(folder), digest_photos(folder)
    rooms = [path for path in paths if path.is_relative_to(folder / ROOMS)]
    portraits = sorted(set(paths) - set(rooms))
    if not portraits:
        return Photos([], np.empty((0, 478, 3), np.float32), rooms)
    if cache.exists():
        with np.load(cache) as stored:
            if stored["digest"] == digest:
                return Photos(portraits, stored["mesh"], rooms)
    mesh = _run_mediapipe(portraits, python, cache.with_name(f".{cache.stem}.npy"))
    with replacing(cache) as scratch:
        names = [str(path.relative_to(folder)) for path in portraits]
        np.savez(scratch, digest=digest, names=names, mesh=mesh)
    return Photos(portraits, mesh, rooms)


def _run_mediapipe(portraits: list[Path], python: str, scratch: Path) -> np.ndarray:
    log.info("Finding the landmarks of %d photographs with MediaPipe.", len(portraits))
    command = [python, "-I", str(Path(__file__).with_name("mediapipe_script.py")), str(scratch)]
    try:
        done = subprocess.run(command, input=json.dumps(list(map(str, portraits))), capture_output=True, text=True)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise PupiledgeError(
                f"{python} could not run MediaPipe ({cause}); give --mediapipe-python a Python with mediapipe==0.10.21"
            )
        return np.load(scratch)
    finally:
        scratch.unlink(missing_ok=True)
