"""Cutting the pictures out of a Motion JPEG stream.

Cameras get multipart boundaries and lengths wrong in many ways, so each picture's own markers are followed instead.
That also ends a picture with its last byte, and not when the next one begins.
"""

MAX_PICTURE_BYTES = 32 << 20
_START = b"\n\xff\xd8\xff"  # the end of a part's headers, and the start of its picture
_SCAN, _END = 0xDA, b"\xff\xd9"


class JpegSplitter:
    def __init__(self) -> None:
        self._buffer = bytearray(b"\n")
        self._at = 0  # how far the present picture has been read; 0 between pictures
        self._in_scan = False

    def feed(self, data: bytes) -> list[bytes]:
        """The pictures that `data` completes. One that breaks off or is too large is left out."""
        buffer, pictures = self._buffer, []
        buffer += data
        while self._find_start() and self._pass_headers():
            end = buffer.find(_END, self._at)
            if (restart := buffer.find(_START, self._at, end if end >= 0 else None)) >= 0:
                self._drop(restart)
            elif end >= 0:
                pictures.append(bytes(buffer[1 : end + len(_END)]))
                self._drop(end + len(_END) - 1)
                buffer[:1] = b"\n"  # as at the start, since the next picture may have no headers
            else:
                self._at = max(self._at, len(buffer) - len(_START))
                break
        if len(buffer) > MAX_PICTURE_BYTES:
            self._drop(len(buffer))
        return pictures

    def _drop(self, count: int) -> None:
        del self._buffer[:count]
        self._at, self._in_scan = 0, False

    def _find_start(self) -> bool:
        if not self._at:
            start = self._buffer.find(_START)
            self._drop(start if start >= 0 else max(len(self._buffer) - len(_START), 0))
            self._at = 3 * (start >= 0)
        return self._at > 0

    def _pass_headers(self) -> bool:
        """A thumbnail among them has an end marker of its own."""
        while not self._in_scan:
            if len(head := self._buffer[self._at : self._at + 4]) < 4:
                return False
            if head[0] != 0xFF or head[1] == _SCAN:
                self._in_scan = True
            else:
                self._at += 1 if head[1] == 0xFF else 2 + int.from_bytes(head[2:])
        return True
