"""An OSC 1.0 bundle, using only int32 and float32, which every receiver knows."""

import struct
from operator import attrgetter
from typing import Any

from pupiledge.records.fields import FIELDS, PARTS, Field, record_from
from pupiledge.records.record import Record

COUNTER_WRAP = 1 << 31
_BUNDLE = b"#bundle\0" + (1).to_bytes(8, "big")  # time tag 1 means "at once"


def _padded(text: str) -> bytes:
    return text.encode() + bytes(4 - len(text) % 4)


class _Message:
    """Absent values are sent as zeros, because receivers hold the last value of an address."""

    def __init__(self, name: str, fields: list[Field]) -> None:
        self._fields, self._part = fields, fields[0].part
        self._layout = struct.Struct(">" + self._tags())
        names = _padded(f"/pupiledge/{name}") + _padded("," + self._tags())
        self.preamble = (len(names) + self._layout.size).to_bytes(4, "big") + names
        self.size = len(self.preamble) + self._layout.size
        self._absent = self.preamble + bytes(self._layout.size)
        self._values_of = attrgetter(*(field.path for field in fields))
        self._optional = any(field.optional for field in fields)

    def _tags(self) -> str:
        return "".join("f" if field.kind is float else "i" for field in self._fields)

    def encode(self, record: Record) -> bytes:
        if self._part and getattr(record.sample, self._part) is None:
            return self._absent
        values = self._values_of(record)
        return self.preamble + self._layout.pack(*([value or 0 for value in values] if self._optional else values))

    def decode(self, arguments: bytes) -> dict[str, Any]:
        pairs = zip(self._fields, self._layout.unpack(arguments), strict=True)
        values = {field.name: None if field.optional and value < field.lowest else value for field, value in pairs}
        return {self._part: values} if self._part else values


class _FrameMessage(_Message):
    """float32 cannot hold `t`, so it goes as whole seconds and microseconds."""

    def _tags(self) -> str:
        return "iiii"

    def encode(self, record: Record) -> bytes:
        seq, t, face = self._values_of(record)
        return self.preamble + self._layout.pack(seq % COUNTER_WRAP, *divmod(round(t * 1e6), 1_000_000), face)

    def decode(self, arguments: bytes) -> dict[str, Any]:
        seq, seconds, microseconds, face = self._layout.unpack(arguments)
        return {"seq": seq, "t": seconds + microseconds / 1e6, "face": face}


def _messages() -> list[_Message]:
    carried: dict[str, list[Field]] = {}
    for field in FIELDS:
        if name := field.osc or field.part:
            carried.setdefault(name, []).append(field)
    return [(_FrameMessage if name == "frame" else _Message)(name, fields) for name, fields in carried.items()]


_MESSAGES = _messages()


def encode(record: Record) -> bytes:
    return _BUNDLE + b"".join([message.encode(record) for message in _MESSAGES])


def decode(datagram: bytes) -> Record:
    """An older sender's bundle ends after fewer messages."""
    values: dict[str, Any] = {}
    rest = datagram.removeprefix(_BUNDLE)
    for message in _MESSAGES:
        if len(rest) < message.size or not rest.startswith(message.preamble):
            break
        values |= message.decode(rest[len(message.preamble) : message.size])
        rest = rest[message.size :]
    if rest or not datagram.startswith(_BUNDLE) or "right" not in values:
        raise ValueError("not an OSC record")
    return record_from(values if values["face"] else values | dict.fromkeys(PARTS))
