"""Still pictures on disk."""

import io
import os
import warnings
from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.extras import how_to_install, require_pillow
from pupiledge.system.files import replacing_without_trace
from pupiledge.system.limits import MAX_SIDE
from pupiledge.system.opencv import require_opencv

MAX_FILE_BYTES = 256 << 20
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif", ".gif", ".jp2"}
    | {".bmp", ".tif", ".tiff", ".tga", ".pbm", ".pgm", ".pnm", ".ppm"}
)
_PILLOW_FORMATS = ("AVIF", "HEIF", "GIF", "JPEG2000", "TGA")  # not all that it knows: for EPS it runs a program
_JPEG_SCAN, _JPEG_END = b"\xff\xda", b"\xff\xd9"


def has_picture_suffix(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in SUFFIXES


def _is_cut_jpeg(data: bytes) -> bool:
    """OpenCV 4.6 decodes such a file without a word, and makes up the missing rows."""
    if not data.startswith(b"\xff\xd8"):
        return False
    at = 2
    while (marker := data[at : at + 2]) > b"\xff\x00" and marker not in (_JPEG_SCAN, b"\xff\xff"):
        at += 2 + int.from_bytes(data[at + 2 : at + 4])  # over the headers, since a thumbnail there has an end too
    return data.find(_JPEG_END, at) < 0


def _too_large() -> PupiledgeError:
    return PupiledgeError(f"the picture is larger than the limit of {MAX_SIDE}x{MAX_SIDE} pixels")


def _decode_with_opencv(data: bytes) -> np.ndarray | None:
    cv2 = require_opencv("reading pictures")
    try:
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error):
            raise _too_large() from error
        return None


def _decode_with_pillow(data: bytes) -> np.ndarray:
    pillow = require_pillow("a picture that OpenCV cannot decode")
    from PIL import ImageOps

    pillow.init()
    if data[4:12] in (b"ftypavif", b"ftypavis"):
        if "AVIF" not in pillow.OPEN:
            raise PupiledgeError(f"AVIF needs Pillow 11.3 or later: {how_to_install('pillow>=11.3')}")
    elif data[4:8] == b"ftyp":
        try:
            from pillow_heif import register_heif_opener
        except ImportError as error:
            raise PupiledgeError(f"HEIC needs a decoder: {how_to_install('pillow-heif')}") from error
        register_heif_opener()
    formats = [name for name in _PILLOW_FORMATS if name in pillow.OPEN]
    try:
        with warnings.catch_warnings(action="ignore"), pillow.open(io.BytesIO(data), formats=formats) as picture:
            if max(picture.size) > MAX_SIDE:
                raise _too_large()
            return np.array(ImageOps.exif_transpose(picture).convert("L"))
    except PupiledgeError:
        raise
    except pillow.DecompressionBombError as error:
        raise _too_large() from error
    except Exception as error:  # each of Pillow's decoders has its own kinds
        raise PupiledgeError("not a picture that can be decoded, or a damaged one") from error


def _decode(data: bytes) -> np.ndarray:
    if not data:
        raise PupiledgeError("the file is empty")
    if _is_cut_jpeg(data):
        raise PupiledgeError("a damaged picture: the file is cut short")
    grey = None if data[4:8] == b"ftyp" else _decode_with_opencv(data)  # OpenCV leaves an AVIF on its side
    if grey is None:
        grey = _decode_with_pillow(data)
    if max(grey.shape) > MAX_SIDE:
        raise _too_large()
    return grey


def read_grey(path: Path) -> np.ndarray:
    """Return the picture as a 2-D uint8 array, upright by its EXIF tag. An error names the file and the cause."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PupiledgeError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        return _decode(path.read_bytes())
    except OSError as error:
        raise PupiledgeError(f"{path}: {error.strerror or error}") from error
    except PupiledgeError as error:
        raise PupiledgeError(f"{path}: {error}") from error


def write_picture(path: Path, picture: np.ndarray) -> None:
    """Write a grey or BGR picture atomically, in the format that the suffix names."""
    pillow = require_pillow("writing pictures")
    mode, order = ("L", "L") if picture.ndim == 2 else ("RGB", "BGR")  # Pillow turns BGR round far faster than NumPy
    image = pillow.frombuffer(mode, picture.shape[1::-1], np.ascontiguousarray(picture), "raw", order, 0, 1)
    encoded = io.BytesIO()  # given a file, Pillow's JPEG writer overlooks a write that the disk cuts short
    image.save(encoded, pillow.registered_extensions()[path.suffix.lower()], quality=95, compress_level=1)
    try:
        with replacing_without_trace(path) as scratch:
            scratch.write_bytes(encoded.getbuffer())
    except OSError as error:
        raise PupiledgeError(f"cannot write {path}: {error.strerror or error}") from error
