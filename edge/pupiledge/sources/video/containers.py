"""Opening a container, and what it says of itself that not every PyAV passes on: its length, turn and pixels' shape."""

import os
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

Matrix = tuple[int, int, int, int]  # a, b, c, d: the pixel (x, y) is shown at (ax + cy, bx + dy)
UPRIGHT: Matrix = (1, 0, 0, 1)
_EBML, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_TS_SYNC = b"\x47" * 4


def major_version(av: Any) -> int:
    return int(av.__version__.partition(".")[0])


def open_container(av: Any, file: object, **options: Any) -> Any:
    if major_version(av) < 19:  # or a title that is not UTF-8 would be an error
        options["metadata_errors"] = "replace"
    return av.open(file, "r", **options)


def overruling_aspect(av: Any, stream: Any) -> float:
    """A pixel's width over its height, if the container says otherwise than the codec; else 0. Ask before decoding."""
    if hasattr(type(stream), "sample_aspect_ratio"):
        stated = float(stream.sample_aspect_ratio or 0)
    else:  # Debian 12's PyAV tells it only in this summary
        av.logging.set_level(av.logging.INFO)
        ratio = re.search(rf"Stream #0:{stream.index}\b.*SAR (\d+):([1-9]\d*)", stream.container.dumps_format())
        av.logging.set_level(av.logging.ERROR)
        stated = int(ratio[1]) / int(ratio[2]) if ratio else 0
    return 0 if stated == float(stream.codec_context.sample_aspect_ratio or 0) else stated


def _read(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)


def _boxes(file: BinaryIO, at: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The type of each MP4 box, and the start and stated end of its content."""
    while at + 8 <= end and len(head := _read(file, at, 16)) >= 8:
        size, start = int.from_bytes(head[:4]), at + 8
        if size == 1:
            size, start = int.from_bytes(head[8:]), at + 16
        elif size == 0 and head[4:8] == b"mdat":  # it reaches to the end of the file
            size = end - at
        if size < 8:
            return
        at += size
        yield head[4:8], start, at


def _mp4_is_cut(file: BinaryIO, length: int) -> bool:
    reached, is_fragmented = 0, False
    for kind, _, reached in _boxes(file, 0, length):
        if reached > length and kind in (b"mdat", b"moov", b"moof"):  # some phones append bytes that are no box
            return True
        is_fragmented |= kind == b"moof"
    return is_fragmented and reached != length  # each fragment is found from the one before


def _matroska_is_cut(file: BinaryIO, length: int) -> bool:
    at = 0
    for element in (_EBML, _SEGMENT):
        head = _read(file, at, 12)
        if head[:4] != element or len(head) < 12:
            return False
        width = 9 - head[4].bit_length()
        unknown = (1 << 7 * width) - 1  # as a browser's recorder writes it
        if (size := int.from_bytes(head[4 : 4 + width]) & unknown) == unknown:
            return False
        at += 4 + width + size
    return at > length


def _avi_is_cut(file: BinaryIO, length: int) -> bool:
    at = 0
    while (head := _read(file, at, 8))[:4] == b"RIFF" and head[4:] != b"\xff" * 4:  # one for each gigabyte
        at += 8 + int.from_bytes(head[4:], "little")
    return at > length


def is_cut_short(path: str) -> bool:
    """Whether an MP4, MOV, Matroska, WebM, AVI or MPEG-TS file ends before its own structure does."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    length = os.path.getsize(path)
    with open(path, "rb") as file:
        head = file.read(1024)
        if head[4:8] == b"ftyp":
            return _mp4_is_cut(file, length)
        for packet, sync in ((188, 0), (192, 4)):
            if head[sync::packet].startswith(_TS_SYNC):
                return length % packet != 0 or _read(file, length - packet + sync, 1) != _TS_SYNC[:1]
        return _matroska_is_cut(file, length) or _avi_is_cut(file, length)


def unpack_matrix(data: bytes) -> Matrix:
    """From the nine numbers that FFmpeg attaches to a frame."""
    a, b, _, c, d = struct.unpack_from("=5i", data)
    return a, b, c, d


def mp4_matrix(path: str, track: int) -> Matrix:
    """Before version 6.1, as in Debian 12, FFmpeg attaches no matrix to frames."""
    if not os.path.isfile(path):
        return UPRIGHT
    with open(path, "rb") as file:
        spans = [(0, os.path.getsize(path))]
        for wanted in (b"moov", b"trak", b"tkhd"):
            spans = [(start, end) for span in spans for kind, start, end in _boxes(file, *span) if kind == wanted]
        for start, _ in spans:
            header = _read(file, start, 72).ljust(72, b"\0")
            id_at, matrix_at = (20, 52) if header[0] == 1 else (12, 40)  # version 1 has 64-bit times
            if int.from_bytes(header[id_at : id_at + 4]) == track:
                a, b, _, c, d = struct.unpack_from(">5i", header, matrix_at)
                return a, b, c, d
    return UPRIGHT
