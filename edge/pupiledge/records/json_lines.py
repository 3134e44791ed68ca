"""A JSON object and a line feed."""

import json
from collections.abc import Collection, Iterable, Iterator

from pupiledge.records import marks
from pupiledge.records.fields import FIELDS, PARTS, Field, fields_of, record_from
from pupiledge.records.record import Record
from pupiledge.records.sample import Event
from pupiledge.records.text import Slot, choice_slot, line_writer, number_slot, steady

Pieces = list[bytes | Slot]


def _events(events: tuple[Event, ...]) -> bytes:
    if not events:
        return b""
    event = b'{"kind":%b,"start":%.6f,"duration":%.6f}'
    return b",".join([event % (json.dumps(kind).encode(), start, duration) for kind, start, duration in events])


def _slot(field: Field) -> Slot:
    if field.kind is bool:
        return Slot(field, b"%b", {False: b"false", True: b"true"}.__getitem__)
    if field.kind is tuple:
        return steady(Slot(field, b"[%b]", _events))
    if field.kind is list:
        return steady(Slot(field, b"%b", marks.as_json))
    if field.choices:
        return choice_slot(field, b'"%b"', b"null")
    if field.kind is str:
        return steady(Slot(field, b"%b", lambda text: json.dumps(text).encode()))
    return number_slot(field, b"null")


def _object(members: Iterable[tuple[str, Pieces]]) -> Pieces:
    pieces: Pieces = []
    for name, value in members:
        pieces += [b'%b"%b":' % (b"," if pieces else b"{", name.encode()), *value]
    return [*pieces, b"}"]


def _members(present: Collection[str]) -> Iterator[tuple[str, Pieces]]:
    for name, field in {field.part or field.name: field for field in FIELDS}.items():
        if name not in PARTS:
            yield name, [_slot(field)]
        else:
            yield name, _object((f.name, [_slot(f)]) for f in fields_of(name)) if name in present else [b"null"]


_write = line_writer(lambda present: [*_object(_members(present)), b"\n"])


def encode(record: Record) -> bytes:
    line = _write(record)
    return line if record.file is None else b'{"file":%b,%b' % (json.dumps(record.file).encode(), line[1:])


def decode(line: bytes) -> Record:
    try:
        return record_from(json.loads(line))
    except RecursionError as error:
        raise ValueError("not a JSON record") from error
