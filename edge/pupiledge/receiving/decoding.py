"""Recognising records of any format in datagrams and in a stream of bytes."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pupiledge.errors import UsageError
from pupiledge.records import binary, chosen, json_lines, lines, osc
from pupiledge.records.fields import Field

_RECORD_END = re.compile(rb"[\n\0]")
_LONGEST = chosen.LONGEST_LINE
_NOISE = 2 * lines.LONGEST  # so many bytes that can be part of no record are reported


class Received(NamedTuple):
    format: str
    seq: int
    wrap: int  # the value at which this format's seq starts again
    json: bytes  # a line


def _received(format: str, seq: int, wrap: int, values: dict[str, Any]) -> Received:
    return Received(format, seq, wrap, json.dumps({"seq": seq, **values}, separators=(",", ":")).encode() + b"\n")


def _from_chosen(format: str, wrap: int, record: chosen.Chosen, fields: Sequence[Field]) -> Received:
    """The wire has no names, so without `fields` the values are shown as they came."""
    if fields and len(fields) != len(record.values):
        raise UsageError(f"the sender's records have {len(record.values)} values, but fields names {len(fields)}")
    values = chosen.named(fields, record.values) if fields else {"values": record.values}
    return _received(format, record.seq, wrap, values)


def _from_line(data: bytes, fields: Sequence[Field]) -> Received:
    if data.startswith(b"$F"):
        return _from_chosen("lines", lines.COUNTER_WRAP, chosen.decode_line(data), fields)
    line = lines.decode(data)
    left, right = (eye and eye | {"valid": True} for eye in (line.left, line.right))
    return _received("lines", line.seq, lines.COUNTER_WRAP, {"left": left, "right": right})


def _from_binary(data: bytes, fields: Sequence[Field]) -> Received:
    if data[1:2] == bytes([chosen.TAG]):
        return _from_chosen("binary", binary.COUNTER_WRAP, chosen.decode_binary(data), fields)
    record = binary.decode(data)
    return Received("binary", record.seq, binary.COUNTER_WRAP, json_lines.encode(record))


def decode_datagram(data: bytes, fields: Sequence[Field] = ()) -> Received | None:
    """None if it is not a record. `fields` name the values of a sender that has chosen its own."""
    try:
        if data.startswith(b"#bundle\0"):
            record = osc.decode(data)
            return Received("osc", record.seq, osc.COUNTER_WRAP, json_lines.encode(record))
        if data.endswith(b"\0"):
            return _from_binary(data, fields)
        record = json_lines.decode(data)
        return Received("json", record.seq, 1 << 64, json_lines.encode(record))
    except UsageError:
        raise
    except ValueError:
        return None


class StreamDecoder:
    """Finds lines and binary records in bytes that arrive in any pieces, from any starting point."""

    def __init__(self, fields: Sequence[Field] = ()) -> None:
        self._fields = fields
        self._pending = b""
        self._skipped = 0  # bytes dropped from the front of _pending
        self._in_step = False

    def feed(self, data: bytes) -> list[Received | None]:
        """The records that `data` completes, with a None for each damaged stretch."""
        found: list[Received | None] = []
        buffer, start = self._pending + data, 0
        for match in _RECORD_END.finditer(buffer, len(self._pending)):
            end = match.end()
            for begin, received in self._ending_at(buffer, max(start, end - _LONGEST), end):
                if self._in_step and (begin > start or self._skipped):  # joining in mid-record is no damage
                    found.append(None)
                found.append(received)
                start, self._skipped, self._in_step = end, 0, True
                break
        self._pending = buffer[start:][-_LONGEST:]
        self._skipped += len(buffer) - start - len(self._pending)
        if self._skipped > _NOISE:  # as at the wrong baud rate
            found.append(None)
            self._skipped = 0
        return found

    def _ending_at(self, buffer: bytes, first: int, end: int) -> Iterator[tuple[int, Received]]:
        if buffer[end - 1]:
            decode, begins = _from_line, [buffer.rfind(b"$", first, end)]
        else:  # the zero before a record may be what was damaged
            decode, begins = _from_binary, [max(buffer.rfind(b"\0", first, end - 1) + 1, first), end - binary.SIZE]
        for begin in begins:
            try:
                if begin >= first:
                    yield begin, decode(buffer[begin:end], self._fields)
            except UsageError:
                raise
            except ValueError:
                continue
