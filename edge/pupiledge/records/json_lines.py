"""A JSON object and a line feed."""

import json
import re
from collections.abc import Collection, Iterable, Iterator

from pupiledge.records import marks
from pupiledge.records.fields import FIELDS, PARTS, Field, fields_of, record_from
from pupiledge.records.record import Record
from pupiledge.records.sample import Event
from pupiledge.records.text import Slot, choice_slot, line_writer, number_slot, steady

Pieces = list[bytes | Slot]

_KEYS = {field.part or field.name: field for field in FIELDS}  # in their order
_SPELLINGS = {  # what stands before a value, the value, and what stands after it
    int: ("", "[0-9]++", ""),
    float: ("", r"-?+[0-9]++\.[0-9]++", ""),
    bool: ("", "true|false", ""),
    str: ('"', "[a-z0-9]++", '"'),
    tuple: (r"\[", r"[^\]]*+", r"\]"),
    list: (r"\[", ".*", r"\]"),
}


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
    for name, field in _KEYS.items():
        if name not in PARTS:
            yield name, [_slot(field)]
        else:
            yield name, _object((f.name, [_slot(f)]) for f in fields_of(name)) if name in present else [b"null"]


_write = line_writer(lambda present: [*_object(_members(present)), b"\n"])


def encode(record: Record) -> bytes:
    line = _write(record)
    return line if record.file is None else b'{"file":%b,%b' % (json.dumps(record.file).encode(), line[1:])


def pattern(fields: Collection[Field]) -> re.Pattern[str]:
    """Matches a stream's record as `encode` spells it, with a group for each of `fields`, named as its column is.

    A group holds a text without its quotes, and a list without its brackets. Later members may be missing.
    """

    def member(field: Field) -> str:
        before, value, after = _SPELLINGS[field.kind]
        spelling = f"{before}(?{f'P<{field.column}>' if field in fields else ':'}{value}){after}"
        return f'"{field.name}":(?:{spelling}|null)' if field.optional else f'"{field.name}":{spelling}'

    def part(name: str) -> str:
        return rf'"{name}":(?:\{{{",".join(map(member, fields_of(name)))}\}}|null)'

    first, *later = (part(name) if name in PARTS else member(field) for name, field in _KEYS.items())
    return re.compile(r"\{" + first + "".join(f"(?:,{each}|)" for each in later) + r"\}")


def decode(line: bytes) -> Record:
    try:
        return record_from(json.loads(line))
    except RecursionError as error:
        raise ValueError("not a JSON record") from error
