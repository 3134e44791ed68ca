"""Lines of a CSV recording, as pupiledge wrote them or as a spreadsheet saved them."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import compress, count

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.receiving.recordings.known import RISING, Known
from pupiledge.records.block import EVENT, Block
from pupiledge.records.fields import FIELDS, Field
from pupiledge.records.marks import marks_from_cell
from pupiledge.records.sample import EVENT_KINDS
from pupiledge.system.tables import GROUPED, cells_of, columns_of, header_in, plain_number, spellings

_COLUMNS = spellings(["file", *(field.column for field in FIELDS)])
_MAY_BE_TRIMMED = ("", "calibration", "calibration_error", "marks")  # an editor drops empty cells at a row's end
_WORDS = {"": "nan", "true": "1", "false": "0"}


class MisreadError(PupiledgeError):
    """A spreadsheet has changed the numbers, so that even the lines which can be read are not to be trusted."""


def parser_for(line: str, fields: Sequence[Field]) -> "CsvParser | None":
    """None unless the line is a recording's header."""
    header = header_in(line, _COLUMNS, {"t", "face"}.issubset)
    return CsvParser(fields, header.columns, header.separator) if header else None


def _events(row: int, cell: str) -> list[tuple[int, int, float, float]]:
    told = [event.split(":") for event in cell.lower().replace(",", ".").split()]
    try:
        return [
            (row, EVENT_KINDS.index(kind), float(start), float(duration))
            for kind, start, duration in told
            if kind in EVENT_KINDS
        ]
    except ValueError:
        raise ValueError(f"events is {cell[:40]!r}") from None


def _plain(cell: str) -> float:
    return float(cell or "nan")


_plain_numbers = Known(_plain)  # shared by all columns and files


class CsvParser:
    """It works a column at a time, which leaves the loop over the lines to C."""

    at_once = 512  # lines, whose cells then fit in the cache

    def __init__(self, fields: Sequence[Field], columns: list[str], separator: str) -> None:
        self._fields, self._columns, self._separator = fields, columns, separator
        self.repeated = [name for name in columns if name and columns.count(name) > 1]
        self.blank = f' \t\r\n"{separator}'  # what an empty row is made of
        self._least = max(place for place, name in enumerate(columns) if name not in _MAY_BE_TRIMMED) + 1
        self._places = {name: place for place, name in enumerate(columns)}
        self._decimal_mark = ""

    def is_header(self, line: str) -> bool:
        """Joined parts repeat it."""
        return columns_of(cells_of(line, self._separator), _COLUMNS) == self._columns

    def parse(self, lines: Sequence[str]) -> Block:
        """Raises ValueError, with the cause, if any line holds no record."""
        cells, width, separator = [], len(self._columns), self._separator
        for line in lines:
            own = line.split(separator)
            cells += own if len(own) == width and '"' not in line else self._cells(line)

        def column(name: str) -> list[str]:
            return cells[self._places[name] :: width] if name in self._places else []

        self._decimal_mark = self._decimal_mark or re.sub(r"[^.,]", "", "".join(column("t")[:10]))[-1:]
        values = np.full((len(self._fields), len(lines)), np.nan)
        for field, row in zip(self._fields, values, strict=True):
            if own := column(field.column):
                row[:] = self._numbers(field, own)
        told, marked = column("events"), column("marks")
        events = [event for row in compress(count(), told) for event in _events(row, told[row])]
        marks = [(row, mark) for row in compress(count(), marked) for mark in marks_from_cell(marked[row])]
        calibrations = np.array(list(map(str.strip, column("calibration"))), object)
        return Block(self._fields, values, np.array(events, EVENT), "file" in self._places, calibrations, marks)

    def _cells(self, line: str) -> list[str]:
        cells, width = cells_of(line, self._separator), len(self._columns)
        if len(cells) < self._least or "".join(cells[width:]).strip():
            raise ValueError(f"the header has {width} cells, and this line {len(cells)}")
        return cells[:width] + [""] * (width - len(cells))

    def _numbers(self, field: Field, cells: list[str]) -> np.ndarray | float:
        if cells[0] == cells[-1] and cells.count(cells[0]) == len(cells):
            return self._value(field, cells[0])
        try:
            if field.column in RISING:
                return np.fromiter(map(field.kind, cells), float, len(cells))
            if field.kind is float:
                return _plain_numbers.values_of(cells)
        except (ValueError, OverflowError):
            pass  # some are spelt in another way
        return Known(partial(self._value, field)).values_of(cells)

    def _value(self, field: Field, cell: str) -> float:
        if cell.isdecimal() and not field.choices:
            return float(cell)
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
        if field.column == "t" and not decimals and number.count(mark) > 1:
            raise MisreadError(
                f"t is {number}, so a spreadsheet has taken its decimal mark for one that parts thousands. "
                "Use the file as it was recorded, or import it again with a point as the decimal mark"
            )
        if decimals or number.count(mark) > 1 or (field.kind is int and mark != self._decimal_mark):
            return number.replace(mark, "")
        return number
