"""Serial lines and binary records that carry the fields which a destination's `?fields=` names, as whole numbers."""

import re
import struct
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from pupiledge.errors import UsageError
from pupiledge.records import binary, lines
from pupiledge.records.fields import NUMBERS, PARTS, Field, parts_of
from pupiledge.records.record import Record

MOST_FIELDS = 48
TAG = 0x81  # in the place of a binary record's version
ABSENT = -(1 << 31)  # in a binary record
LIMIT = (1 << 31) - 1
LONGEST_LINE = len("$F00000*00\r\n") + MOST_FIELDS * len(f",{-LIMIT}")
_HEAD = struct.Struct("<BI")  # the tag, seq
_LINE = re.compile(rb"F(\d{5})((?:,(?:-?\d{1,10})?){1,%d})" % MOST_FIELDS)

# `seq` is always there, and `time` does not fit in 32 bits.
_OFFERED = [field for field in NUMBERS if field.column not in ("seq", "time")]

Values = list[int | None]


class Chosen(NamedTuple):
    """What such a line or record carries."""

    seq: int
    values: Values


def _names() -> dict[str, list[Field]]:
    """Each column, each part for all its fields, and each field of an eye for that of both eyes."""
    names: dict[str, list[Field]] = {}
    for field in _OFFERED:
        for name in {field.column, field.part, field.name * (field.part in ("left", "right"))} - {""}:
            names.setdefault(name, []).append(field)
    return names


_NAMES = _names()


def choose_fields(text: str) -> tuple[Field, ...]:
    fields: list[Field] = []
    for name in filter(None, re.split(r"[,;\s]+", text.lower().replace(".", "_").replace("-", "_"))):
        if name == "events":
            raise UsageError("events cannot be sent as numbers; name counts, or one count such as counts_blink")
        if name in ("marks", "calibration"):
            raise UsageError(f"{name} cannot be sent as numbers; JSON, CSV and OSC carry text")
        if name not in _NAMES and name != "seq":
            import difflib

            nearest = difflib.get_close_matches(name, _NAMES, n=1, cutoff=0)[0]
            raise UsageError(f"fields: {name!r} cannot be chosen; the nearest valid name is {nearest!r}")
        fields += _NAMES.get(name, [])
    if not 1 <= len(fields) <= MOST_FIELDS:
        raise UsageError(f"fields must name from 1 to {MOST_FIELDS} values besides seq, not {len(fields)}")
    return tuple(fields)


def _steps(field: Field) -> int:
    return 1000 if field.column == "t" else 10**field.decimals


def _count(field: Field, value: Any) -> int | None:
    if value is None:
        return 0 if field.kind is bool else None
    if field.choices:
        return field.choices.index(value) + 1
    count = round(value * _steps(field))
    return count & LIMIT if field.column == "t" or field.kind is int else max(-LIMIT, min(count, LIMIT))


def _value(field: Field, count: int | None) -> Any:
    if count is None:
        return None
    if field.choices:
        return dict(enumerate(field.choices, 1)).get(count)
    return count / _steps(field) if field.kind is float else field.kind(count)


def named(fields: Sequence[Field], values: Values) -> dict[str, Any]:
    """The values in their units, nested as in JSON. Raises ValueError if they are not of these fields."""
    nested: dict[str, Any] = {}
    for field, count in zip(fields, values, strict=True):
        (nested.setdefault(field.part, {}) if field.part else nested)[field.name] = _value(field, count)
    return nested


class Writer:
    def __init__(self, fields: Sequence[Field]) -> None:
        parts = list(PARTS)
        self._fields = [(f, parts.index(f.part) if f.part else -1, attrgetter(f.path)) for f in fields]

    def _values(self, record: Record) -> Values:
        there = *parts_of(record), record
        return [_count(field, there[part] and value_of(record)) for field, part, value_of in self._fields]

    def line(self, record: Record) -> bytes:
        cells = b"".join([b"," if count is None else b",%d" % count for count in self._values(record)])
        return lines.framed(b"F%05d%b" % (record.seq % lines.COUNTER_WRAP, cells))

    def binary(self, record: Record) -> bytes:
        values = [ABSENT if count is None else count for count in self._values(record)]
        head = _HEAD.pack(TAG, record.seq % binary.COUNTER_WRAP)
        return binary.framed(head + struct.pack(f"<{len(values)}i", *values))


def binary_size(field_count: int) -> int:
    return _HEAD.size + 4 * field_count + binary.FRAMING


def usual_line_size(fields: Sequence[Field]) -> int:
    """With each value as long as it commonly gets."""

    def digits(field: Field) -> int:
        if field.kind is float:
            return 10 if field.column == "t" else field.decimals + (4 if field.unit in ("pixels", "degrees") else 2)
        return 5 if field.kind is int else 1

    return len("$F00000*00\r\n") + sum(1 + digits(field) for field in fields)


def decode_line(line: bytes) -> Chosen:
    if not (match := _LINE.fullmatch(lines.unframed(line))):
        raise ValueError("not a line of chosen fields")
    return Chosen(int(match[1]), [int(cell) if cell else None for cell in match[2].split(b",")[1:]])


def decode_binary(frame: bytes) -> Chosen:
    body = binary.unframed(frame)
    count, rest = divmod(len(body) - _HEAD.size, 4)
    if rest or count < 1 or body[0] != TAG:
        raise ValueError("not a binary record of chosen fields")
    values = struct.unpack_from(f"<{count}i", body, _HEAD.size)
    return Chosen(_HEAD.unpack_from(body)[1], [None if value == ABSENT else value for value in values])
