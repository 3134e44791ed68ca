"""Filling in a line of text from the field table, in one formatting call for each record."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

from pupiledge.records.fields import PARTS, Field, path_to
from pupiledge.records.record import Record
from pupiledge.records.sample import Sample


class Slot(NamedTuple):
    """A field's place in a line."""

    field: Field
    placeholder: bytes
    spell: Callable[[Any], bytes] | None = None  # for a value that the placeholder alone cannot write
    nothing: bytes | None = None  # stands in its place if the value is None


def number_slot(field: Field, nothing: bytes) -> Slot:
    """`nothing` is written for None."""
    placeholder = b"%%.%df" % field.decimals if field.kind is float else b"%d"
    return Slot(field, placeholder, nothing=nothing if field.optional else None)


def steady(slot: Slot) -> Slot:
    """For a value that seldom changes, so that it is spelt only when it does."""
    return slot._replace(spell=slot.spell and lru_cache(2)(slot.spell))


def choice_slot(field: Field, quoting: bytes, nothing: bytes) -> Slot:
    spellings = {choice: quoting % choice.encode() if choice else nothing for choice in (*field.choices, None)}
    return Slot(field, b"%b", spellings.__getitem__)


class _Form(NamedTuple):
    """How a line is written, for one set of parts and of optional values that are there."""

    template: bytes
    in_order: itemgetter
    spellings: list[tuple[int, Callable[[Any], bytes]]]


def _forms(pieces: Sequence[bytes | Slot], paths: list[str]) -> tuple[itemgetter, Callable[..., _Form]]:
    """What gets the optional values from all that `paths` name, and what gives the form for their types."""
    optional = [piece for piece in pieces if isinstance(piece, Slot) and piece.nothing is not None]

    @cache
    def form(*kinds: type) -> _Form:
        absent = {slot: slot.nothing or b"" for slot, kind in zip(optional, kinds, strict=True) if kind is NoneType}
        left = [absent.get(piece, piece) if isinstance(piece, Slot) else piece for piece in pieces]
        slots = [piece for piece in left if isinstance(piece, Slot)]
        return _Form(
            b"".join(piece.placeholder if isinstance(piece, Slot) else piece for piece in left),
            itemgetter(*(paths.index(slot.field.path) for slot in slots)),
            [(paths.index(slot.field.path), slot.spell) for slot in slots if slot.spell],
        )

    return itemgetter(*(paths.index(slot.field.path) for slot in optional)), form


def line_writer(layout: Callable[[Collection[str]], Sequence[bytes | Slot]]) -> Callable[[Record], bytes]:
    """`layout` gives the pieces of a line, given which parts the sample has. It is asked once for each such set.

    The record, its sample and their parts are joined into one tuple, as reading each field by name takes far longer.
    """
    paths = [*Record._fields, *(f"sample.{name}" for name in Sample._fields)]
    parts_in = itemgetter(*(paths.index(path_to(part)) for part in PARTS))

    @cache
    def prepared(present_bits: int) -> tuple[itemgetter, Callable[..., _Form]]:
        present = [part for bit, part in enumerate(PARTS) if present_bits >> len(PARTS) - 1 - bit & 1]
        joined = paths + [f"{path_to(part)}.{name}" for part in present for name in PARTS[part]._fields]
        return _forms(layout(present), joined)

    def write(record: Record) -> bytes:
        values: list[Any] = [*record, *record.sample]
        present_bits = 0
        for part in parts_in(values):
            present_bits *= 2
            if part:
                present_bits += 1
                values += part
        optional_in, form = prepared(present_bits)
        template, in_order, spellings = form(*map(type, optional_in(values)))
        for index, spell in spellings:
            values[index] = spell(values[index])
        return template % in_order(values)

    return write
