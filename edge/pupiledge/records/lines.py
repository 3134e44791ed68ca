"""`$counter,x,y,u,v,openness,x,y,u,v,openness*HH` and CR LF: integers for a microcontroller, left eye first."""

import re
from functools import reduce
from operator import xor
from typing import NamedTuple

from pupiledge.records.fields import counter, fields_of
from pupiledge.records.record import Record
from pupiledge.records.sample import Eye

COUNTER_WRAP = 1 << 16
LONGEST = 63  # bytes, given the fields' limits; an Uno's receive buffer holds as many

_SCALES = {field.name: field.line for field in fields_of("left") if field.line}
_counts = counter(_SCALES)
_CELLS, _EMPTY_CELLS = b",%d" * len(_SCALES), b"," * len(_SCALES)
_EYE = rb"((?:,-?\d{1,5}){%d}|%b)" % (len(_SCALES), _EMPTY_CELLS)
_BODY = re.compile(rb"(\d{5})" + _EYE + _EYE)


class Line(NamedTuple):
    """The part of a record that a line carries. An eye that is not valid is None."""

    seq: int
    left: dict[str, float] | None
    right: dict[str, float] | None


def framed(body: bytes) -> bytes:
    return b"$%b*%02X\r\n" % (body, reduce(xor, body, 0))


def unframed(line: bytes) -> bytes:
    if framed(body := line[1:-5]) != line:
        raise ValueError("not a $...*HH line, or its checksum is wrong")
    return body


def _eye_cells(eye: Eye | None) -> bytes:
    return _CELLS % tuple(_counts(eye)) if eye and eye.valid else _EMPTY_CELLS


def encode(record: Record) -> bytes:
    # The counter has a fixed width: otherwise one bad byte could turn "$1123" into "$1$23", which has the same XOR.
    sample = record.sample
    return framed(b"%05d%b%b" % (record.seq % COUNTER_WRAP, _eye_cells(sample.left), _eye_cells(sample.right)))


def _eye_from(cells: bytes) -> dict[str, float] | None:
    if cells == _EMPTY_CELLS:
        return None
    counts = map(int, cells.split(b",")[1:])
    return {name: count / scale.steps for (name, scale), count in zip(_SCALES.items(), counts, strict=True)}


def decode(line: bytes) -> Line:
    if not (match := _BODY.fullmatch(unframed(line))):
        raise ValueError("not a line of both eyes")
    seq, left, right = match.groups()
    return Line(int(seq), _eye_from(left), _eye_from(right))
