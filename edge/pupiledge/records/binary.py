"""The whole record as little-endian integers and a CRC-16, in COBS, ended by a zero byte."""

import struct
from binascii import crc_hqx
from typing import Any

from pupiledge.records.fields import Field, Scale, counter, fields_of
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE, Eye, Sample

VERSION = 1
COUNTER_WRAP = 1 << 32
_FACE, _LEFT_VALID, _RIGHT_VALID = 1, 2, 4
_HEAD = struct.Struct("<BBIq")  # version, flags, seq, t in microseconds
_EYE_FIELDS = [field for field in fields_of("left") if field.binary]
_EYE = struct.Struct("<" + "".join(field.binary for field in _EYE_FIELDS))
_BODY_SIZE = _HEAD.size + 2 * _EYE.size
FRAMING = 4  # bytes: the CRC, the COBS byte and the delimiter
SIZE = _BODY_SIZE + FRAMING


def _scale(field: Field) -> Scale:
    steps, limit = 10**field.decimals, (1 << 8 * struct.calcsize(field.binary) - 1) - 1
    return Scale(steps, round(max(field.lowest * steps, -limit)), round(min(field.highest * steps, limit)))


_SCALES = {field.name: _scale(field) for field in _EYE_FIELDS}
_counts = counter(_SCALES)


def _stuff(payload: bytes) -> bytes:
    """COBS of fewer than 254 bytes: each run between zeros, led by its length plus one."""
    return b"".join([bytes((len(run) + 1,)) + run for run in payload.split(b"\0")])


def _unstuff(stuffed: bytes) -> bytes:
    runs, start = [], 0
    while start < len(stuffed):
        end = start + stuffed[start]
        runs.append(stuffed[start + 1 : end])
        start = end
    if start != len(stuffed):
        raise ValueError("broken COBS")
    return b"\0".join(runs)


def _crc(body: bytes) -> bytes:
    return crc_hqx(body, 0xFFFF).to_bytes(2, "little")


def framed(body: bytes) -> bytes:
    return _stuff(body + _crc(body)) + b"\0"


def unframed(frame: bytes) -> bytes:
    if frame.find(0) != len(frame) - 1:
        raise ValueError("not a binary record")
    payload = _unstuff(frame[:-1])
    if payload[-2:] != _crc(payload[:-2]):
        raise ValueError("wrong CRC")
    return payload[:-2]


def _eye_bytes(eye: Eye | None) -> bytes:
    return _EYE.pack(*_counts(eye)) if eye else bytes(_EYE.size)


def encode(record: Record) -> bytes:
    left, right = record.sample.left, record.sample.right
    flags = (
        (_FACE if record.sample.face else 0)
        | (_LEFT_VALID if left and left.valid else 0)
        | (_RIGHT_VALID if right and right.valid else 0)
    )
    head = _HEAD.pack(VERSION, flags, record.seq % COUNTER_WRAP, round(record.t * 1e6))
    return framed(head + _eye_bytes(left) + _eye_bytes(right))


def _eye_from(body: bytes, offset: int, valid: int) -> Eye:
    counts = zip(_SCALES.items(), _EYE.unpack_from(body, offset), strict=True)
    values: dict[str, Any] = {name: count / scale.steps for (name, scale), count in counts}
    return Eye(valid=bool(valid), **values)


def decode(frame: bytes) -> Record:
    if len(frame) != SIZE:
        raise ValueError("not a binary record")
    body = unframed(frame)
    version, flags, seq, microseconds = _HEAD.unpack_from(body)
    if version != VERSION:
        raise ValueError(f"binary record of version {version}")
    left = _eye_from(body, _HEAD.size, flags & _LEFT_VALID)
    right = _eye_from(body, _HEAD.size + _EYE.size, flags & _RIGHT_VALID)
    return Record(seq, microseconds / 1e6, Sample(True, left, right) if flags & _FACE else NO_FACE)
