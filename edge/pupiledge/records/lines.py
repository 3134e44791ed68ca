"""`$counter,x,y,u,v,openness,x,y,u,v,openness*HH` and CR LF: integers for a microcontroller, left eye first."""

import re
from functools import reduce
from operator import xor
from typing import NamedTuple

from pupiledge.records.fixed_point import scaled
from pupiledge.records.record import Record
from pupiledge.records.sample import Eye

COUNTER_WRAP = 1 << 16
LONGEST = 63  # bytes, given the limits in _eye_fields; an Uno's receive buffer holds as many

_EYE = rb"((?:,-?\d{1,5}){5}|,,,,,)"
_LINE = re.compile(rb"\$((\d{5})" + _EYE + _EYE + rb")\*([0-9A-F]{2})\r\n")


class LineEye(NamedTuple):
    x: float
    y: float
    u: float
    v: float
    openness: float


class Line(NamedTuple):
    """The part of a record that a line carries. An eye that is not valid is None."""

    seq: int
    left: LineEye | None
    right: LineEye | None


def _eye_fields(eye: Eye | None) -> str:
    if eye is None or not eye.valid:
        return ",,,,"
    return (
        f"{scaled(eye.x, 10, -9999, 99999)},{scaled(eye.y, 10, -9999, 99999)},"
        f"{scaled(eye.u, 1000, -999, 999)},{scaled(eye.v, 1000, -999, 999)},{scaled(eye.openness, 100, 0, 100)}"
    )


def encode(record: Record) -> bytes:
    # The counter has a fixed width: otherwise one bad byte could turn "$1123" into "$1$23", which has the same XOR.
    sample = record.sample
    body = f"{record.seq % COUNTER_WRAP:05},{_eye_fields(sample.left)},{_eye_fields(sample.right)}".encode()
    return b"$%b*%02X\r\n" % (body, reduce(xor, body))


def _eye_from(fields: bytes) -> LineEye | None:
    if fields == b",,,,,":
        return None
    x, y, u, v, openness = map(int, fields.split(b",")[1:])
    return LineEye(x / 10, y / 10, u / 1000, v / 1000, openness / 100)


def decode(line: bytes) -> Line:
    match = _LINE.fullmatch(line)
    if match is None:
        raise ValueError("not a $...*HH line")
    body, counter, left, right, checksum = match.groups()
    if reduce(xor, body) != int(checksum, 16):
        raise ValueError("wrong checksum")
    return Line(int(counter), _eye_from(left), _eye_from(right))
