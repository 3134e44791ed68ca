"""JSON Lines into blocks.

Without their numbers, a recording's lines have only a few shapes. `json` reads each shape once, to learn which number
is which field, and NumPy then reads the numbers of all lines of that shape. Any other line goes through `json` itself.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from pupiledge.records.block import EVENT, Block
from pupiledge.records.fields import Field
from pupiledge.records.sample import EVENT_KINDS

_NUMERALS = b"0123456789.-"
_ALL_BUT_CELLS = bytes(set(range(256)) - set(_NUMERALS + b",\n"))
_NOT_A_RECORD = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)
_MOST_SHAPES = 4096


class _Line(NamedTuple):
    values: list[Any]  # for each field
    events: list[tuple[int, Any]]  # kinds and durations
    still: bool


class _Shape(NamedTuple):
    constants: np.ndarray  # a column with each field's value, where the shape itself holds it
    numbers: list[int]  # the other fields
    kinds: list[int]  # of its events
    cells: list[int]  # where those fields, and then the events' durations, are among the line's commas
    still: bool


class JsonParser:
    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = fields
        self._shapes: dict[bytes, _Shape | None] = {}

    def parse(self, text: str) -> tuple[Block, dict[int, str]]:
        """A record for each line, and why some are all NaN. A line that is rightly empty has the cause ""."""
        data = text.encode()
        cells = data.translate(None, _ALL_BUT_CELLS).decode().split("\n")
        rows_by_outline = defaultdict(list)
        for row, outline in enumerate(data.translate(None, _NUMERALS).split(b"\n")):
            rows_by_outline[outline].append(row)
        block = Block(self._fields, np.full((len(self._fields), len(cells)), np.nan), np.empty(0, EVENT))
        events: list[tuple[int, int, float]] = []
        lines = text.split("\n") if rows_by_outline.keys() - self._shapes.keys() else []
        if len(self._shapes) > _MOST_SHAPES:
            self._shapes, lines = {}, text.split("\n")
        odd = []
        for outline, rows in rows_by_outline.items():
            if outline not in self._shapes:
                self._shapes[outline] = self._shape(outline.decode(), lines[rows[0]])
            if shape := self._shapes[outline]:
                with suppress(ValueError):
                    _fill(block, events, shape, rows, [cells[row] for row in rows])
                    continue
            odd += rows
        lines = lines or (text.split("\n") if odd else [])
        causes = {}
        for row in odd:
            try:
                line = self._line(lines[row])
                told = [(row, kind, float(duration)) for kind, duration in line.events]
                block.values[:, row] = [float(value) for value in line.values]
                block.stills |= line.still
                events += told
            except json.JSONDecodeError as error:
                causes[row] = f"it is not JSON from character {error.colno}" if lines[row].strip() else ""
            except _NOT_A_RECORD as error:
                causes[row] = f"it is not a record ({error})"
        block.events = np.array(events, EVENT)
        return block, causes

    def _line(self, text: str) -> _Line:
        record = json.loads(text)
        if "seq" not in record and "t" not in record:
            raise ValueError("no seq and no t")
        values = []
        for field in self._fields:
            value = (record.get(field.part) or {} if field.part else record).get(field.name)
            if field.choices and value not in (*field.choices, None):
                raise ValueError(f"{field.column} is {value!r:.40}")
            values.append(np.nan if value is None else field.choices.index(value) if field.choices else value)
        events = [event for event in record.get("events") or () if event["kind"] in EVENT_KINDS]
        return _Line(values, [(EVENT_KINDS.index(e["kind"]), e["duration"]) for e in events], "file" in record)

    def _shape(self, outline: str, example: str) -> _Shape | None:
        """None if the numerals of such lines may be anything but whole values."""
        if re.search(r"[-\d.,\\]", "".join(example.split('"')[1::2])):
            return None
        # Each missing number becomes a list that holds its cell's number, which no real value is mistaken for.
        cells = [re.sub(r":\s*(?=[}\]\s]*$)", f":[{at}]", cell) for at, cell in enumerate(outline.split(","))]
        try:
            line = self._line(",".join(cells))
            numbers = [index for index, value in enumerate(line.values) if isinstance(value, list)]
            constants = np.array([[np.nan if isinstance(value, list) else float(value)] for value in line.values])
            places = [*(line.values[index] for index in numbers), *(duration for _, duration in line.events)]
            return _Shape(constants, numbers, [kind for kind, _ in line.events], [at for (at,) in places], line.still)
        except _NOT_A_RECORD:
            return None


def _fill(block: Block, events: list[tuple[int, int, float]], shape: _Shape, rows: list[int], cells: list[str]) -> None:
    if not all(cells):
        raise ValueError("a line has no number")
    numbers = np.loadtxt(cells, delimiter=",", usecols=shape.cells, ndmin=2, comments=None).T
    values = np.repeat(shape.constants, len(rows), axis=1)
    values[shape.numbers] = numbers[: len(shape.numbers)]
    block.values[:, rows] = values
    block.stills |= shape.still
    for kind, durations in zip(shape.kinds, numbers[len(shape.numbers) :].tolist(), strict=True):
        events += [(row, kind, duration) for row, duration in zip(rows, durations, strict=True)]
