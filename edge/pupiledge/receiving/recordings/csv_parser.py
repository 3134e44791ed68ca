"""A line of a CSV recording, as pupiledge wrote it or as a spreadsheet saved it."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from operator import call, itemgetter

import numpy as np

from pupiledge.records.block import Row
from pupiledge.records.fields import FIELDS, Field
from pupiledge.records.marks import marks_from_cell
from pupiledge.records.sample import EVENT_KINDS
from pupiledge.system.tables import GROUPED, cells_of, columns_of, header_in, plain_number, spellings

_MAY_BE_TRIMMED = ("", "calibration", "calibration_error", "marks")  # an editor drops empty cells at a row's end
_COLUMNS = spellings(["file", *(field.column for field in FIELDS)])
_WORDS = {"": "nan", "true": "1", "false": "0"}


def parser_for(line: str, fields: Sequence[Field]) -> "CsvParser | None":
    """None unless the line is a recording's header."""
    header = header_in(line, _COLUMNS, {"t", "face"}.issubset)
    return CsvParser(fields, header.columns, header.separator) if header else None


def _events(cell: str) -> list[tuple[int, float]]:
    told = [event.split(":") for event in cell.lower().replace(",", ".").split()]
    try:
        return [(EVENT_KINDS.index(kind), float(duration)) for kind, _, duration in told if kind in EVENT_KINDS]
    except ValueError:
        raise ValueError(f"events is {cell[:40]!r}") from None


class CsvParser:
    def __init__(self, fields: Sequence[Field], columns: list[str], separator: str) -> None:
        self._columns, self._separator = columns, separator
        self.repeated = [name for name in columns if name and columns.count(name) > 1]
        self._least = max(place for place, name in enumerate(columns) if name not in _MAY_BE_TRIMMED) + 1
        places = {name: place for place, name in enumerate(columns)}
        # A column that the file lacks is read from an empty cell after the last.
        self._chosen = itemgetter(*(places.get(field.column, -1) for field in fields))
        self._t, self._events, self._stills = places["t"], places.get("events", -1), "file" in places
        self._calibration, self._marks = places.get("calibration", -1), places.get("marks", -1)
        self._readers = [lru_cache(partial(self._value, field)) for field in fields]  # most cells repeat
        self._decimal_mark = ""

    def parse(self, line: str) -> Row | None:
        """None for an empty row. Raises ValueError, with the cause, for any other that holds no record."""
        cells, width = cells_of(line, self._separator), len(self._columns)
        cells.append("")
        if not any(map(str.strip, cells)):
            return None
        try:
            if len(cells) <= self._least or "".join(cells[width:]).strip():
                raise ValueError(f"the header has {width} cells, and this line {len(cells) - 1}")
            cells += [""] * (width + 1 - len(cells))
            self._decimal_mark = self._decimal_mark or re.sub(r"[^.,]", "", cells[self._t])[-1:]
            values = np.fromiter(map(call, self._readers, self._chosen(cells)), float)
            events = _events(cells[self._events]) if cells[self._events] else []
            marks = marks_from_cell(cells[self._marks]) if cells[self._marks] else ()
            return Row(values, events, self._stills, cells[self._calibration].strip(), marks)
        except ValueError:
            if columns_of(cells[:-1], _COLUMNS) == self._columns:  # joined parts repeat the header
                return None
            raise

    def _value(self, field: Field, cell: str) -> float:
        if field.kind is float or (cell.isdecimal() and not field.choices):
            try:
                return float(cell)
            except ValueError:
                pass  # it is spelt in another way
        word = plain_number(cell)
        word = _WORDS.get(word, word)
        try:
            if field.choices and word != "nan":
                return field.choices.index(word)
            return float(self._ungrouped(field, word).replace(",", "."))
        except ValueError:
            raise ValueError(f"{field.column} is {cell.strip()[:40]!r}") from None

    def _ungrouped(self, field: Field, number: str) -> str:
        """A mark parts thousands if it comes twice, or before another, or in a whole number and is not that of `t`."""
        if not (grouped := GROUPED.fullmatch(number)):
            return number
        mark, decimals = grouped.groups()
        if decimals or number.count(mark) > 1 or (field.kind is int and mark != self._decimal_mark):
            return number.replace(mark, "")
        return number
