"""A line of a JSON Lines recording."""

import json
from collections.abc import Sequence

import numpy as np

from pupiledge.records.block import Row
from pupiledge.records.fields import Field
from pupiledge.records.marks import marks_from
from pupiledge.records.sample import EVENT_KINDS


class JsonParser:
    def __init__(self, fields: Sequence[Field]) -> None:
        self._parts = {field.part for field in fields} - {""}
        self._names = [(field.part, field.name) for field in fields]
        self._texts = [(place, field) for place, field in enumerate(fields) if field.choices]

    def parse(self, line: str) -> Row | None:
        """None for an empty line. Raises ValueError, with the cause, for any other that holds no record."""
        try:
            return self._row(json.loads(line)) if line.strip() else None
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not JSON from character {error.colno}") from None
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise ValueError(f"it is not a record ({error})") from None

    def _row(self, record: dict) -> Row:
        if "seq" not in record and "t" not in record:
            raise ValueError("no seq and no t")
        parts = {part: record.get(part) or {} for part in self._parts}
        parts[""] = record
        values = [parts[part].get(name) for part, name in self._names]
        for place, field in self._texts:
            if values[place] in field.choices:
                values[place] = field.choices.index(values[place])
            elif values[place] is not None:
                raise ValueError(f"{field.column} is {values[place]!r:.40}")
        events = [
            (EVENT_KINDS.index(event["kind"]), float(event["duration"]))
            for event in record.get("events") or ()
            if event["kind"] in EVENT_KINDS
        ]
        calibration, marks = str(record.get("calibration") or ""), record.get("marks")
        numbers = np.fromiter(values, float)  # None becomes NaN
        return Row(numbers, events, "file" in record, calibration, marks_from(marks) if marks else ())
