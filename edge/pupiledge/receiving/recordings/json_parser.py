"""Lines of a JSON Lines recording."""

import json
import operator
from collections.abc import Sequence
from itertools import compress, count, repeat
from typing import Any

import numpy as np

from pupiledge.receiving.recordings.known import RISING, Known
from pupiledge.records.block import EVENT, Block
from pupiledge.records.fields import Field
from pupiledge.records.marks import marks_from
from pupiledge.records.sample import EVENT_KINDS

_decode = json.JSONDecoder(parse_float=str.encode).decode  # only the numbers that are wanted are worked out
_numbers = Known(lambda value: np.nan if value is None else float(value))


def _members(objects: list[dict], name: str) -> list[Any]:
    return list(map(dict.get, objects, repeat(name)))


def _events(records: list[dict]) -> np.ndarray:
    told = _members(records, "events")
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
        self._fields = fields
        self._parts = {field.part for field in fields} - {""}
        self._codes = {field: {None: None} | dict(zip(field.choices, count())) for field in fields if field.choices}

    def is_header(self, line: str) -> bool:
        return False

    def parse(self, lines: Sequence[str]) -> Block:
        """Raises ValueError, with the cause, if any line holds no record."""
        try:
            if len(records := _decode(f"[{','.join(lines)}]")) != len(lines):
                raise ValueError("it holds several")
            values, marked, ids = self._values(records), _members(records, "marks"), _members(records, "calibration")
            marks = [(row, mark) for row in compress(count(), marked) for mark in marks_from(marked[row])]
            calibrations = np.array([str(id or "") for id in ids] if any(ids) else [], object)
            stills = any("file" in record for record in records[:1])
            return Block(self._fields, values, _events(records), stills, calibrations, marks)
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not JSON from character {error.pos}") from None
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise ValueError(f"it is not a record ({error})") from None

    def _values(self, records: list[dict]) -> np.ndarray:
        if not all(map(operator.contains, records, repeat("seq"))) and not all(
            {"seq", "t"} & {*own} for own in records
        ):
            raise ValueError("no seq and no t")
        parts = {part: [own or {} for own in _members(records, part)] for part in self._parts} | {"": records}
        values = np.empty((len(self._fields), len(records)))
        for field, row in zip(self._fields, values, strict=True):
            own = _members(parts[field.part], field.name)
            if field.choices:
                try:
                    own = list(map(self._codes[field].__getitem__, own))
                except KeyError as error:
                    raise ValueError(f"{field.column} is {error!s:.40}") from None
            is_decimal = field.kind is float and field.name not in RISING
            row[:] = _numbers.values_of(own) if is_decimal else np.fromiter(own, float, len(own))  # None becomes NaN
        return values
