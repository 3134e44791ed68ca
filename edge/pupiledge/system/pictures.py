"""Still pictures on disk."""

from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.files import replacing
from pupiledge.system.limits import MAX_SIDE
from pupiledge.system.opencv import require_opencv

MAX_FILE_BYTES = 256 << 20
SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"})
_JPEG_SCAN, _JPEG_END = b"\xff\xda", b"\xff\xd9"


def _is_cut_jpeg(data: bytes) -> bool:
    """OpenCV 4.6 decodes such a file without a word, and makes up the missing rows."""
    if not data.startswith(b"\xff\xd8"):
        return False
    at = 2
    while (marker := data[at : at + 2]) > b"\xff\x00" and marker not in (_JPEG_SCAN, b"\xff\xff"):
        at += 2 + int.from_bytes(data[at + 2 : at + 4])  # over the headers, since a thumbnail there has an end too
    return data.find(_JPEG_END, at) < 0


def read_grey(path: Path) -> np.ndarray:
    """Return the picture as a 2-D uint8 array, upright by its EXIF tag. An error names the file and the cause."""
    cv2 = require_opencv("reading pictures")
    too_large = PupiledgeError(f"{path}: the picture is larger than the limit of {MAX_SIDE}x{MAX_SIDE} pixels")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PupiledgeError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        with path.open("rb") as file:
            encoded = np.fromfile(file, np.uint8)
    except OSError as error:
        raise PupiledgeError(f"{path}: {error.strerror or error}") from error
    if not encoded.size:
        raise PupiledgeError(f"{path}: the file is empty")
    try:
        grey = cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE)
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error):
            raise too_large from error
        grey = None
    if grey is None:
        raise PupiledgeError(f"{path}: not a picture that OpenCV can decode, or a damaged one")
    if max(grey.shape) > MAX_SIDE:
        raise too_large
    if _is_cut_jpeg(encoded.tobytes()):
        raise PupiledgeError(f"{path}: a damaged picture: the file is cut short")
    return grey


def write_picture(path: Path, picture: np.ndarray) -> None:
    """Write a grey or BGR picture atomically, in the format that the suffix names."""
    cv2 = require_opencv("writing pictures")
    _, encoded = cv2.imencode(path.suffix.lower(), np.ascontiguousarray(picture))
    try:
        with replacing(path) as scratch:
            scratch.write_bytes(encoded)
    except OSError as error:
        raise PupiledgeError(f"cannot write {path}: {error.strerror or error}") from error
