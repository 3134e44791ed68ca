"""An OSC 1.0 bundle, using only int32 and float32, which every receiver knows."""

import struct
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from pupiledge.records.fields import FIELDS, Field, record_from
from pupiledge.records.record import Record

COUNTER_WRAP = 1 << 31
_BUNDLE = b"#bundle\0" + (1).to_bytes(8, "big")  # time tag 1 means "at once"


def _padded(text: str) -> bytes:
    return text.encode() + bytes(4 - len(text) % 4)


def _decoded(field: Field, value: Any) -> Any:
    if field.choices:
        return dict(enumerate(field.choices, 1)).get(value)
    return None if field.optional and value < field.lowest else value


class _Message:
    """Absent values are sent as zeros, because receivers hold the last value of an address. Choices count from 1."""

    def __init__(self, name: str, fields: list[Field]) -> None:
        self._fields, self.part = fields, fields[0].part
        self._layout = struct.Struct(">" + self._tags())
        names = _padded(f"/pupiledge/{name}") + _padded("," + self._tags())
        self.preamble = (len(names) + self._layout.size).to_bytes(4, "big") + names
        self.size = len(self.preamble) + self._layout.size
        self._absent = self.preamble + bytes(self._layout.size)
        self._values_of = attrgetter(*(field.path for field in fields))
        self._optional = any(field.optional for field in fields)
        self._codes = {choice: code for field in fields for code, choice in enumerate(field.choices, 1)}

    def _tags(self) -> str:
        return "".join("f" if field.kind is float else "i" for field in self._fields)

    def encode(self, record: Record) -> bytes:
        if self.part and getattr(record.sample, self.part) is None:
            return self._absent
        values: Iterable[Any] = self._values_of(record)
        if self._optional:
            values = [self._codes.get(value, value) or 0 for value in values]
        return self.preamble + self._layout.pack(*values)

    def decode(self, arguments: bytes) -> dict[str, Any]:
        if self.part and not any(arguments):
            return {}
        pairs = zip(self._fields, self._layout.unpack(arguments), strict=True)
        return {field.name: _decoded(field, value) for field, value in pairs}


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
        if name := "/".join(filter(None, (field.part, field.osc))):
            carried.setdefault(name, []).append(field)
    return [(_FrameMessage if name == "frame" else _Message)(name, fields) for name, fields in carried.items()]


_MESSAGES = _messages()
_SHORTEST = len(_BUNDLE) + sum(message.size for message in _MESSAGES[:3])  # the frame and both eyes


def encode(record: Record) -> bytes:
    return _BUNDLE + b"".join([message.encode(record) for message in _MESSAGES])


def decode(datagram: bytes) -> Record:
    """An older sender's bundle ends after fewer messages."""
    values: dict[str, Any] = {}
    rest = datagram.removeprefix(_BUNDLE)
    for message in _MESSAGES:
        if len(rest) < message.size or not rest.startswith(message.preamble):
            break
        if found := message.decode(rest[len(message.preamble) : message.size]):
            (values.setdefault(message.part, {}) if message.part else values).update(found)
        rest = rest[message.size :]
    if rest or not datagram.startswith(_BUNDLE) or len(datagram) < _SHORTEST:
        raise ValueError("not an OSC record")
    return record_from(values)
