"""Lines of a JSON Lines recording."""

import json
import operator
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress, count, repeat
from typing import Any

import numpy as np

from pupiledge.receiving.recordings.known import RISING, Known
from pupiledge.records.block import EVENT, Block
from pupiledge.records.fields import FIELDS, Field
from pupiledge.records.json_lines import pattern
from pupiledge.records.marks import marks_from
from pupiledge.records.sample import EVENT_KINDS

_Columns = dict[str, Sequence[Any]]  # by the names of CSV's columns, with None for what is absent

_NOT_A_RECORD = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)
_ALWAYS_READ = [field for field in FIELDS if field.column in ("events", "marks", "calibration")]
_WORDS = {None: np.nan, "true": 1, "false": 0}

_decode = json.JSONDecoder(parse_float=str.encode).decode  # only the numbers that are wanted are worked out
_numbers = Known(lambda value: float(_WORDS.get(value, value)))


def _members(objects: list[dict], name: str) -> list[Any]:
    return list(map(dict.get, objects, repeat(name)))


def _events(told: Sequence[Any]) -> np.ndarray:
    events = [
        (row, EVENT_KINDS.index(event["kind"]), float(event["start"]), float(event["duration"]))
        for row in compress(count(), told)
        for event in told[row]
        if event["kind"] in EVENT_KINDS
    ]
    return np.array(events, EVENT)


class JsonParser:
    """It works a field at a time, which leaves the loop over the lines to C."""

    at_once = 128  # lines: their keys are then shared, and their objects still fit in the cache
    blank = " \t\r\n"  # what an empty line is made of

    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields, self._read = fields, [*fields, *_ALWAYS_READ]
        self._parts = {field.part for field in fields} - {""}
        self._codes = {field: {None: np.nan} | dict(zip(field.choices, count())) for field in fields if field.choices}
        self._as_written = pattern(self._read)

    def is_header(self, line: str) -> bool:
        return False

    def parse(self, lines: Sequence[str]) -> Block:
        """Raises ValueError, with the cause, if any line holds no record."""
        with suppress(*_NOT_A_RECORD):
            return self._block(self._matched(lines))
        try:
            return self._block(self._decoded(lines))
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not JSON from character {error.pos}") from None
        except _NOT_A_RECORD as error:
            raise ValueError(f"it is not a record ({error})") from None

    def _matched(self, lines: Sequence[str]) -> _Columns:
        """Only for lines that are still as `track` wrote them, which this reads three times as quickly."""
        rows = map(re.Match.groups, map(self._as_written.fullmatch, lines))  # type: ignore[arg-type]
        columns: _Columns = dict(zip(self._as_written.groupindex, zip(*rows, strict=True), strict=True))
        for name in ("events", "marks"):
            columns[name] = [items and _decode(f"[{items}]") for items in columns[name]]
        return columns

    def _decoded(self, lines: Sequence[str]) -> _Columns:
        if len(records := _decode(f"[{','.join(lines)}]")) != len(lines):
            raise ValueError("it holds several")
        if not all(map(operator.contains, records, repeat("seq"))) and not all(
            {"seq", "t"} & {*own} for own in records
        ):
            raise ValueError("no seq and no t")
        parts = {part: [own or {} for own in _members(records, part)] for part in self._parts} | {"": records}
        columns: _Columns = {field.column: _members(parts[field.part], field.name) for field in self._read}
        return columns | {"file": ["file" in record for record in records[:1]]}

    def _block(self, columns: _Columns) -> Block:
        marked, ids = columns["marks"], columns["calibration"]
        values = np.empty((len(self._fields), len(ids)))
        for field, row in zip(self._fields, values, strict=True):
            row[:] = self._values(field, columns[field.column])
        marks = [(row, mark) for row in compress(count(), marked) for mark in marks_from(marked[row])]
        calibrations = np.array([str(id or "") for id in ids] if any(ids) else [], object)
        stills = any(columns.get("file", ()))
        return Block(self._fields, values, _events(columns["events"]), stills, calibrations, marks)

    def _values(self, field: Field, own: Sequence[Any]) -> np.ndarray:
        if field.choices:
            try:
                return np.fromiter(map(self._codes[field].__getitem__, own), float, len(own))
            except KeyError as error:
                raise ValueError(f"{field.column} is {error!s:.40}") from None
        if field.column in RISING and all(own):
            return np.fromiter(map(float, own), float, len(own))
        return _numbers.values_of(own)
