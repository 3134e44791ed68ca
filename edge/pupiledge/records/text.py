"""Filling in a line of text from the field table, in one formatting call for each record."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from pupiledge.records.fields import PARTS, Field, parts_of
from pupiledge.records.record import Record


class Slot(NamedTuple):
    """A field's place in a line."""

    field: Field
    placeholder: bytes
    spell: Callable[[Any], bytes] | None = None  # for a value that the placeholder alone cannot write


def number_slot(field: Field, nothing: bytes) -> Slot:
    """`nothing` is written for None."""
    placeholder = b"%%.%df" % field.decimals if field.kind is float else b"%d"
    if field.optional:
        return Slot(field, b"%b", lambda value: nothing if value is None else placeholder % value)
    return Slot(field, placeholder)


def choice_slot(field: Field, quoting: bytes, nothing: bytes) -> Slot:
    spellings = {choice: quoting % choice.encode() if choice else nothing for choice in (*field.choices, None)}
    return Slot(field, b"%b", spellings.__getitem__)


def line_writer(layout: Callable[[Collection[str]], Sequence[bytes | Slot]]) -> Callable[[Record], bytes]:
    """`layout` gives the pieces of a line, given which parts the sample has. It is asked once for each such set."""

    @cache
    def prepared(*present: bool) -> tuple[bytes, attrgetter, list[tuple[int, Callable[[Any], bytes]]]]:
        pieces = layout([part for part, there in zip(PARTS, present, strict=True) if there])
        slots = [piece for piece in pieces if isinstance(piece, Slot)]
        template = b"".join(piece.placeholder if isinstance(piece, Slot) else piece for piece in pieces)
        spellings = [(index, slot.spell) for index, slot in enumerate(slots) if slot.spell]
        return template, attrgetter(*(slot.field.path for slot in slots)), spellings

    def write(record: Record) -> bytes:
        template, values_of, spellings = prepared(*map(bool, parts_of(record)))
        values = list(values_of(record))
        for index, spell in spellings:
            values[index] = spell(values[index])
        return template % tuple(values)

    return write
