"""CSV into blocks: by NumPy where the rows are regular, and cell by cell where a spreadsheet or damage has been."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pupiledge.records.block import EVENT, Block
from pupiledge.records.fields import FIELDS, Field
from pupiledge.records.sample import EVENT_KINDS

_COLUMNS = {name.replace("_", ""): name for name in ["file", *(field.column for field in FIELDS)]}
_WORDS = {"": "nan", "true": "1", "false": "0"}


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return [line]


def _columns(cells: list[str]) -> list[str]:
    """`Gaze Yaw` and `GAZE_YAW` both name gaze_yaw."""
    return [_COLUMNS.get(re.sub(r"[\W_]", "", cell.lower()), "") for cell in cells]


def parser_for(line: str, fields: Sequence[Field]) -> "CsvParser | None":
    """None unless the line is a recording's header."""
    if "\0" in line:  # UTF-16, whose header would pass
        return None
    for separator in ",;\t|":
        if {"t", "face"} <= set(columns := _columns(_cells(line, separator))):
            return CsvParser(fields, columns, separator)
    return None


def _value(field: Field, cell: str) -> float:
    try:
        return float(cell) if cell.isdecimal() and not field.choices else _spelt_value(field, cell)
    except ValueError:
        raise ValueError(f"{field.column} is {cell[:40]!r}") from None


def _spelt_value(field: Field, cell: str) -> float:
    cell = _WORDS.get(cell.lower(), cell.lower())
    if field.choices and cell != "nan":
        return field.choices.index(cell)
    if field.kind is not int:
        with suppress(ValueError):
            return float(cell.replace(",", "."))
    cell = re.sub(r"[\s']", "", cell).replace("\N{MINUS SIGN}", "-")
    # Thousands are marked in a whole number, before another decimal mark, or more than once.
    grouped = re.fullmatch(r"(-?[1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?", cell)
    if grouped and (field.kind is int or grouped[3] or cell.count(grouped[2]) > 1):
        cell = cell.replace(grouped[2], "")
    return float(cell.replace(",", "."))


def _with_nan(text: str, separator: str) -> str:
    """In each empty cell, which NumPy cannot read. `str.replace` is slower."""
    codes = np.frombuffer(f"\n{text}\n".encode(), np.uint8)
    ends = (codes == ord(separator)) | (codes == ord("\n"))
    empty = np.flatnonzero(ends[:-1] & ends[1:]) + 1
    return np.insert(codes, empty.repeat(3), np.tile(list(b"nan"), len(empty)))[1:-1].tobytes().decode()


def _events(row: int, cell: str) -> list[tuple[int, int, float]]:
    told = [event.split(":") for event in cell.lower().replace(",", ".").split()]
    try:
        return [(row, EVENT_KINDS.index(kind), float(duration)) for kind, _, duration in told if kind in EVENT_KINDS]
    except ValueError:
        raise ValueError(f"events is {cell[:40]!r}") from None


class CsvParser:
    def __init__(self, fields: Sequence[Field], columns: list[str], separator: str) -> None:
        self._fields, self._columns, self._separator = fields, columns, separator
        self.repeated = [name for name in columns if name and columns.count(name) > 1]
        self._given = [(index, f, columns.index(f.column)) for index, f in enumerate(fields) if f.column in columns]
        self._events = columns.index("events") if "events" in columns else None

    def parse(self, text: str) -> tuple[Block, dict[int, str]]:
        """A record for each line, and why some are all NaN. A line that is rightly empty has the cause ""."""
        values = np.full((len(self._fields), text.count("\n") + 1), np.nan)
        block = Block(self._fields, values, np.empty(0, EVENT), stills="file" in self._columns)
        with suppress(ValueError):
            self._fill_at_once(block, text)
            if block.sound().all():
                return block, {}
        values[:] = np.nan
        return block, self._fill_by_cell(block, text)

    def _fill_at_once(self, block: Block, text: str) -> None:
        separator = self._separator
        if '"' in text or text.count(separator) != len(block) * (len(self._columns) - 1):
            raise ValueError("irregular rows")
        text = _with_nan(text if separator == "," else text.replace(",", "."), separator)
        kinds = [(field.column, "U8" if field.choices else "f8") for _, field, _ in self._given]
        places = [place for _, _, place in self._given]
        if self._events is not None:
            kinds, places = [*kinds, ("events", "O")], [*places, self._events]
        table = np.loadtxt(text.split("\n"), kinds, delimiter=separator, usecols=places, ndmin=1, comments=None)
        if len(table) != len(block):
            raise ValueError("empty rows")
        for index, field, _ in self._given:
            cells = table[field.column]
            if field.choices:
                matches = [cells == choice for choice in field.choices]
                if not (np.any(matches, axis=0) | (cells == "nan")).all():
                    raise ValueError("another spelling")
                cells = np.select(matches, list(range(len(matches))), np.nan)
            elif field.kind is int and (cells > np.floor(cells)).any():
                raise ValueError("thousands are marked")
            block.values[index] = cells
        if self._events is not None:
            rows = np.flatnonzero(table["events"] != "nan")
            told = zip(rows.tolist(), table["events"][rows], strict=True)
            block.events = np.array([event for row, cell in told for event in _events(row, cell)], EVENT)

    def _fill_by_cell(self, block: Block, text: str) -> dict[int, str]:
        causes, events, width = {}, [], len(self._columns)
        least = max(place for place, name in enumerate(self._columns) if name) + 1
        indices = [index for index, _, _ in self._given]
        for row, line in enumerate(text.split("\n")):
            cells = _cells(line, self._separator)
            try:
                if not any(cells):
                    raise ValueError("")
                if len(cells) < least or any(cells[width:]):
                    raise ValueError(f"the header has {width} cells, and this line {len(cells)}")
                values = [_value(field, cells[place]) for _, field, place in self._given]
                events += _events(row, cells[self._events]) if self._events is not None else []
                block.values[indices, row] = values
            except ValueError as error:
                causes[row] = "" if _columns(cells) == self._columns else str(error)  # joined parts repeat the header
        block.events = np.array(events, EVENT)
        return causes
