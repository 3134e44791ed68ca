"""An OSC 1.0 bundle of three messages, using only int32 and float32, which every receiver knows."""

import struct

from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE, Eye, Sample

COUNTER_WRAP = 1 << 31
_BUNDLE = b"#bundle\0" + (1).to_bytes(8, "big")  # time tag 1 means "at once"
_FRAME = struct.Struct(">iiii")  # seq, t in whole seconds, its microseconds, face
_EYE = struct.Struct(">ffffffi")  # the fields of Eye
_ABSENT = Eye(0, 0, 0, 0, 0, 0, False)  # sent with no face, because receivers hold the last value of an address


def _padded(text: str) -> bytes:
    return text.encode() + bytes(4 - len(text) % 4)


def _preamble(address: str, arguments: struct.Struct) -> bytes:
    """What precedes a message's arguments in a bundle: its size, address and type tags."""
    names = _padded(address) + _padded("," + arguments.format[1:])
    return (len(names) + arguments.size).to_bytes(4, "big") + names


_MESSAGES = (
    (_BUNDLE + _preamble("/pupiledge/frame", _FRAME), _FRAME),
    (_preamble("/pupiledge/left", _EYE), _EYE),
    (_preamble("/pupiledge/right", _EYE), _EYE),
)
SIZE = sum(len(preamble) + arguments.size for preamble, arguments in _MESSAGES)


def encode(record: Record) -> bytes:
    sample = record.sample
    frame = (record.seq % COUNTER_WRAP, *divmod(round(record.t * 1e6), 1_000_000), int(sample.face))
    left, right = sample.left or _ABSENT, sample.right or _ABSENT
    values = (frame, (*left[:6], int(left.valid)), (*right[:6], int(right.valid)))
    return b"".join([head + layout.pack(*row) for (head, layout), row in zip(_MESSAGES, values, strict=True)])


def decode(datagram: bytes) -> Record:
    values, offset = [], 0
    for preamble, arguments in _MESSAGES:
        if len(datagram) != SIZE or not datagram.startswith(preamble, offset):
            raise ValueError("not an OSC record")
        values.append(arguments.unpack_from(datagram, offset + len(preamble)))
        offset += len(preamble) + arguments.size
    seq, seconds, microseconds, face = values[0]
    left, right = (Eye._make((*eye[:6], bool(eye[6]))) for eye in values[1:])
    return Record(seq, seconds + microseconds / 1e6, Sample(True, left, right) if face else NO_FACE)
