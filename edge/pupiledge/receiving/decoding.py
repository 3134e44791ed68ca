"""Recognising records of any format in datagrams and in a stream of bytes."""

import json
import re
from typing import NamedTuple

from pupiledge.records import binary, json_lines, lines, osc

_RECORD_END = re.compile(rb"[\n\0]")
_LONGEST = max(lines.LONGEST, binary.SIZE)


class Received(NamedTuple):
    format: str
    seq: int
    wrap: int  # the value at which this format's seq starts again
    json: bytes  # a line


def _from_line(data: bytes) -> Received:
    line = lines.decode(data)
    left, right = (eye and eye | {"valid": True} for eye in (line.left, line.right))
    text = json.dumps({"seq": line.seq, "left": left, "right": right}, separators=(",", ":"))
    return Received("lines", line.seq, lines.COUNTER_WRAP, f"{text}\n".encode())


def _from_binary(data: bytes) -> Received:
    record = binary.decode(data)
    return Received("binary", record.seq, binary.COUNTER_WRAP, json_lines.encode(record))


def decode_datagram(data: bytes) -> Received | None:
    """None if it is not a record."""
    try:
        if len(data) == binary.SIZE and data.endswith(b"\0"):
            return _from_binary(data)
        if data.startswith(b"#"):
            record = osc.decode(data)
            return Received("osc", record.seq, osc.COUNTER_WRAP, json_lines.encode(record))
        record = json_lines.decode(data)
        return Received("json", record.seq, 1 << 64, json_lines.encode(record))
    except ValueError:
        return None


class StreamDecoder:
    """Finds lines and binary records in bytes that arrive in any pieces, from any starting point."""

    def __init__(self) -> None:
        self._pending = b""
        self._skipped = 0  # bytes dropped from the front of _pending
        self._in_step = False

    def feed(self, data: bytes) -> list[Received | None]:
        """The records that `data` completes, with a None for each damaged stretch."""
        found: list[Received | None] = []
        buffer, start = self._pending + data, 0
        for match in _RECORD_END.finditer(buffer, len(self._pending)):
            end = match.end()
            is_line = match[0] == b"\n"
            begin = buffer.rfind(b"$", max(start, end - lines.LONGEST), end) if is_line else end - binary.SIZE
            if begin < start:
                continue
            try:
                received = (_from_line if is_line else _from_binary)(buffer[begin:end])
            except ValueError:
                continue
            if self._in_step and (begin > start or self._skipped):  # joining in mid-record is no damage
                found.append(None)
            found.append(received)
            start, self._skipped, self._in_step = end, 0, True
        self._pending = buffer[start:][-_LONGEST:]
        self._skipped += len(buffer) - start - len(self._pending)
        if self._skipped > 2 * _LONGEST:  # nothing but noise, as at the wrong baud rate
            found.append(None)
            self._skipped = 0
        return found
