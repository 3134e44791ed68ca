"""Lines of a JSON Lines recording."""

import json
from collections.abc import Sequence
from itertools import compress, count, repeat
from typing import Any

import numpy as np

from pupiledge.records.block import EVENT, Block
from pupiledge.records.fields import Field
from pupiledge.records.marks import marks_from
from pupiledge.records.sample import EVENT_KINDS

_AT_ONCE = 128  # lines: their keys are then shared, and their objects still fit in the cache
_decode = json.JSONDecoder(parse_float=str.encode).decode  # only the numbers that are wanted are worked out


def _members(objects: list[dict], name: str) -> list[Any]:
    return list(map(dict.get, objects, repeat(name)))


class JsonParser:
    """It works a field at a time, which leaves the loop over the lines to C."""

    blank = " \t\r\n"  # what an empty line is made of

    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = fields
        self._parts = {field.part for field in fields} - {""}
        self._codes = {field: {None: None} | dict(zip(field.choices, count())) for field in fields if field.choices}

    def is_header(self, line: str) -> bool:
        return False

    def parse(self, lines: Sequence[str]) -> Block:
        """Raises ValueError, with the cause, if any line holds no record."""
        values = np.empty((len(self._fields), len(lines)))
        block = Block(self._fields, values, np.empty(0, EVENT))
        events: list[tuple[int, int, float, float]] = []
        try:
            for start in range(0, len(lines), _AT_ONCE):
                some = lines[start : start + _AT_ONCE]
                if len(records := _decode(f"[{','.join(some)}]")) != len(some):
                    raise ValueError("it holds several")
                values[:, start : start + len(some)] = self._values(records)
                events += self._events(records, start)
                self._add_texts(records, start, block)
            block.events = np.array(events, EVENT)
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not JSON from character {error.pos}") from None
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise ValueError(f"it is not a record ({error})") from None
        return block

    def _values(self, records: list[dict]) -> np.ndarray:
        if not all("seq" in record or "t" in record for record in records):
            raise ValueError("no seq and no t")
        parts = {part: [own or {} for own in _members(records, part)] for part in self._parts} | {"": records}
        values = []
        for field in self._fields:
            own = _members(parts[field.part], field.name)
            if field.choices:
                try:
                    own = list(map(self._codes[field].__getitem__, own))
                except KeyError as error:
                    raise ValueError(f"{field.column} is {error!s:.40}") from None
            values += own
        return np.fromiter(values, float, len(values)).reshape(-1, len(records))  # None becomes NaN

    def _events(self, records: list[dict], start: int) -> list[tuple[int, int, float, float]]:
        told = _members(records, "events")
        return [
            (start + row, EVENT_KINDS.index(event["kind"]), float(event["start"]), float(event["duration"]))
            for row in compress(count(), told)
            for event in told[row]
            if event["kind"] in EVENT_KINDS
        ]

    def _add_texts(self, records: list[dict], start: int, block: Block) -> None:
        marked, ids = _members(records, "marks"), _members(records, "calibration")
        block.marks += [(start + row, mark) for row in compress(count(), marked) for mark in marks_from(marked[row])]
        if any(ids):
            block.calibrations[start : start + len(records)] = [str(id or "") for id in ids]
        block.stills |= "file" in records[0]
