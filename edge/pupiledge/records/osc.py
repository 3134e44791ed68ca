"""An OSC 1.0 bundle, using only int32, float32 and strings, which every receiver knows."""

import re
import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import Any

from pupiledge.records.fields import FIELDS, Field, path_to, record_from
from pupiledge.records.record import Record
from pupiledge.records.sample import EVENT_KINDS, Event

COUNTER_WRAP = 1 << 31
_BUNDLE = b"#bundle\0" + (1).to_bytes(8, "big")  # time tag 1 means "at once"


def _padded(text: str) -> bytes:
    return (data := text.encode()) + bytes(4 - len(data) % 4)


def heading(address: str, tags: str) -> bytes:
    """All of a single message but its arguments."""
    return _padded(address) + _padded("," + tags)


def _preamble(name: str, tags: str) -> bytes:
    """All of a message within a bundle but its arguments."""
    names = heading(f"/pupiledge/{name}", tags)
    return (len(names) + 4 * len(tags)).to_bytes(4, "big") + names


def _decoded(field: Field, value: Any) -> Any:
    if field.choices:
        return dict(enumerate(field.choices, 1)).get(value)
    return None if field.optional and value < field.lowest else value


class _Message:
    """Absent values are sent as zeros, because receivers hold the last value of an address. Choices count from 1."""

    def __init__(self, name: str, fields: list[Field]) -> None:
        self._fields, self.part = fields, fields[0].part
        self._layout = struct.Struct(">" + self._tags())
        self.preamble = _preamble(name, self._tags())
        self._part_of = attrgetter(path_to(self.part or "seq"))
        self.size = len(self.preamble) + self._layout.size
        self._absent = self.preamble + bytes(self._layout.size)
        self._values_of = attrgetter(*(field.path for field in fields))
        self._optional = any(field.optional for field in fields)
        self._codes = {choice: code for field in fields for code, choice in enumerate(field.choices, 1)}

    def _tags(self) -> str:
        return "".join("f" if field.kind is float else "i" for field in self._fields)

    def encode(self, record: Record) -> bytes:
        if self._part_of(record) is None:
            return self._absent
        values: Iterable[Any] = self._values_of(record)
        if len(self._fields) == 1:  # attrgetter then gives no tuple
            values = [values]
        if self._optional:
            values = [self._codes.get(value, value) or 0 for value in values]
        return self.preamble + self._layout.pack(*values)

    def decode(self, arguments: bytes) -> dict[str, Any]:
        if self.part not in ("", "counts") and not any(arguments):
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
_EVENT = struct.Struct(">ff")  # its duration, and how long before the frame it started
_EVENT_PREAMBLES = {kind: _preamble(f"event/{kind}", "ff") for kind in EVENT_KINDS}
_CALIBRATION, _MARK = heading("/pupiledge/calibration", "sf"), heading("/pupiledge/mark", "s")
_ERROR = struct.Struct(">f")  # 0 if it is not known
_STRING = re.compile(rb"([^\0]*)\0{1,4}")


def _element(message: bytes) -> bytes:
    return len(message).to_bytes(4, "big") + message


@lru_cache(2)
def _calibration(id: str, error: float | None) -> bytes:
    return _element(_CALIBRATION + _padded(id) + _ERROR.pack(error or 0))


def encode(record: Record) -> bytes:
    messages = [message.encode(record) for message in _MESSAGES]
    for kind, start, duration in record.sample.events:
        messages.append(_EVENT_PREAMBLES[kind] + _EVENT.pack(duration, record.t - start))
    if record.calibration:
        messages.append(_calibration(record.calibration, record.calibration_error))
    for mark in record.marks:
        messages.append(_element(_MARK + _padded(mark)))
    return _BUNDLE + b"".join(messages)


def _elements(data: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4], "big")
        if end > len(data):
            raise ValueError("not an OSC record")
        yield data[start:end]
        start = end


def _string(data: bytes) -> str:
    if not (match := _STRING.fullmatch(data)):
        raise ValueError("not an OSC record")
    return match[1].decode()


def _event(element: bytes, t: float) -> Event:
    for kind, preamble in _EVENT_PREAMBLES.items():
        if element.startswith(preamble):
            duration, age = _EVENT.unpack_from(element, len(preamble))
            return Event(kind, t - age, duration)
    raise ValueError("not an OSC record")


def decode(datagram: bytes) -> Record:
    values: dict[str, Any] = {}
    if not datagram.startswith(_BUNDLE):
        raise ValueError("not an OSC record")
    rest = datagram[len(_BUNDLE) :]
    for message in _MESSAGES:
        if len(rest) < message.size or not rest.startswith(message.preamble):
            raise ValueError("not an OSC record")
        if found := message.decode(rest[len(message.preamble) : message.size]):
            (values.setdefault(message.part, {}) if message.part else values).update(found)
        rest = rest[message.size :]
    for element in _elements(rest):
        if (message_bytes := element[4:]).startswith(_MARK):
            values.setdefault("marks", []).append(_string(message_bytes[len(_MARK) :]))
        elif message_bytes.startswith(_CALIBRATION):
            values["calibration"] = _string(message_bytes[len(_CALIBRATION) : -_ERROR.size])
            values["calibration_error"] = _ERROR.unpack(message_bytes[-_ERROR.size :])[0] or None
        else:
            values.setdefault("events", []).append(_event(element, values["t"])._asdict())
    return record_from(values)
