"""A row of comma-separated values, under a header."""

from collections.abc import Collection

from pupiledge.records import marks
from pupiledge.records.fields import FIELDS, Field
from pupiledge.records.record import Record
from pupiledge.records.sample import Event
from pupiledge.records.spreadsheet import path_as_text
from pupiledge.records.text import Slot, choice_slot, line_writer, number_slot, steady


def header(stills: bool) -> bytes:
    columns = [field.column for field in FIELDS]
    return (",".join(["file", *columns] if stills else columns) + "\n").encode()


def _events(events: tuple[Event, ...]) -> bytes:
    return " ".join(["{}:{:.6f}:{:.6f}".format(*event) for event in events]).encode() if events else b""


def _cell(field: Field, present: Collection[str]) -> bytes | Slot:
    if field.part and field.part not in present:
        return b"0" if field.kind is bool else b""
    if field.kind is tuple:
        return steady(Slot(field, b"%b", _events))
    if field.kind is list:
        return steady(Slot(field, b"%b", marks.as_cell))
    if field.choices:
        return choice_slot(field, b"%b", b"")
    if field.kind is str:
        return steady(Slot(field, b"%b", lambda letters: (letters or "").encode()))
    return number_slot(field, b"")


def _layout(present: Collection[str]) -> list[bytes | Slot]:
    return [*[piece for field in FIELDS for piece in (b",", _cell(field, present))][1:], b"\n"]


_write = line_writer(_layout)


def encode(record: Record) -> bytes:
    if record.file is None:
        return _write(record)
    file = path_as_text(record.file).replace('"', '""')
    return b'"%b",%b' % (file.encode(errors="surrogateescape"), _write(record))
