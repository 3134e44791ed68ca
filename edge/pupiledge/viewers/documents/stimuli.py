"""Pictures for a page, as addresses that hold them."""

import base64
import io
import struct
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.extras import require_pillow
from pupiledge.viewers.documents.charts import HEAT

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")  # not all that Pillow knows: for EPS it runs a program
_SHADES = 32


class Stimulus(NamedTuple):
    address: str
    aspect: float


def _address(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def read_stimulus(path: Path, longest_side: int) -> Stimulus:
    """It is encoded anew, so the page holds none of its tags. The error gives the cause alone."""
    pillow = require_pillow("drawing a stimulus")
    from PIL import ImageOps

    if not path.is_file():
        raise PupiledgeError("there is no such file; its path counts from the folder of the trials")
    try:
        with warnings.catch_warnings(action="ignore"), pillow.open(path, formats=_FORMATS) as opened:
            opened.draft("RGB", (longest_side, longest_side))
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except Exception as error:  # each of Pillow's decoders has its own kinds
        raise PupiledgeError(f"it is damaged, too large, or none of {', '.join(_FORMATS)}") from error
    aspect = picture.width / picture.height
    picture.thumbnail((longest_side, longest_side))
    flat, encoded = pillow.new("RGB", picture.size, "#ccc"), io.BytesIO()  # on which black and white both show
    flat.paste(picture, mask=picture)
    flat.save(encoded, "JPEG", quality=75)
    return Stimulus(_address("jpeg", encoded.getvalue()), aspect)


def heat_picture(heat: np.ndarray) -> str:
    """From 0, which is clear, to 1. It is a PNG with a palette, written here so that it needs no extra."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    levels, colours = np.linspace(0, 1, _SHADES), np.array([list(bytes.fromhex(colour[1:])) for colour in HEAT])
    palette = np.column_stack([np.interp(levels, np.linspace(0, 1, len(HEAT)), channel) for channel in colours.T])
    opacity = np.interp(levels, [0.03, 0.25, 1], [0, 170, 215])
    pixels = np.pad(np.rint(heat * (_SHADES - 1)), ((0, 0), (1, 0)))  # a row starts with its filter
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", *heat.shape[::-1], 8, 3, 0, 0, 0),
        b"PLTE": palette.astype(np.uint8).tobytes(),
        b"tRNS": opacity.astype(np.uint8).tobytes(),
        b"IDAT": zlib.compress(pixels.astype(np.uint8).tobytes()),
        b"IEND": b"",
    }
    return _address("png", b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks.items()))
