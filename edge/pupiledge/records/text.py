"""Filling in a line of text from the field table, in one formatting call for each record."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from pupiledge.records.fields import PARTS, Field, path_to
from pupiledge.records.record import Record
from pupiledge.records.sample import Sample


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


def steady(slot: Slot) -> Slot:
    """For a value that seldom changes, so that it is spelt only when it does."""
    return slot._replace(spell=slot.spell and lru_cache(2)(slot.spell))


def choice_slot(field: Field, quoting: bytes, nothing: bytes) -> Slot:
    spellings = {choice: quoting % choice.encode() if choice else nothing for choice in (*field.choices, None)}
    return Slot(field, b"%b", spellings.__getitem__)


def line_writer(layout: Callable[[Collection[str]], Sequence[bytes | Slot]]) -> Callable[[Record], bytes]:
    """`layout` gives the pieces of a line, given which parts the sample has. It is asked once for each such set.

    The record, its sample and their parts are joined into one tuple, as reading each field by name takes far longer.
    """
    paths = [*Record._fields, *(f"sample.{name}" for name in Sample._fields)]
    parts_in = itemgetter(*(paths.index(path_to(part)) for part in PARTS))

    @cache
    def prepared(present_bits: int) -> tuple[bytes, itemgetter, list[tuple[int, Callable[[Any], bytes]]]]:
        present = [part for bit, part in enumerate(PARTS) if present_bits >> len(PARTS) - 1 - bit & 1]
        joined = paths + [f"{path_to(part)}.{name}" for part in present for name in PARTS[part]._fields]
        pieces = layout(present)
        slots = [piece for piece in pieces if isinstance(piece, Slot)]
        template = b"".join(piece.placeholder if isinstance(piece, Slot) else piece for piece in pieces)
        spellings = [(joined.index(slot.field.path), slot.spell) for slot in slots if slot.spell]
        return template, itemgetter(*(joined.index(slot.field.path) for slot in slots)), spellings

    def write(record: Record) -> bytes:
        values: list[Any] = [*record, *record.sample]
        present_bits = 0
        for part in parts_in(values):
            present_bits *= 2
            if part:
                present_bits += 1
                values += part
        template, in_order, spellings = prepared(present_bits)
        for index, spell in spellings:
            values[index] = spell(values[index])
        return template % in_order(values)

    return write
