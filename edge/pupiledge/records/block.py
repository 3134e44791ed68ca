"""Many records side by side, for work on a whole recording."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from pupiledge.records.fields import Field

LARGEST = 2**53  # up to which a float holds every whole number
# `kind` is a place in EVENT_KINDS.
EVENT = np.dtype([("row", np.intp), ("kind", np.intp), ("start", float), ("duration", float)])


@dataclasses.dataclass
class Block:
    """`values` has a row for each field and a column for each record.

    What is absent is NaN, true and false are 1 and 0, and a text is its place in the field's choices.
    """

    fields: Sequence[Field]
    values: np.ndarray
    events: np.ndarray  # of EVENT, whose `row` is the record that told it
    stills: bool = False  # whether the records are of separate pictures
    calibrations: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0, object))  # each record's id, or ""
    marks: list[tuple[int, str]] = dataclasses.field(default_factory=list)  # with the row of the record that has it

    def __post_init__(self) -> None:
        if not len(self.calibrations):
            self.calibrations = np.full(len(self), "", object)

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        starts = np.cumsum([0, *map(len, blocks[:-1])])
        events = np.concatenate([block.events for block in blocks], dtype=EVENT)
        events["row"] += starts.repeat([len(block.events) for block in blocks])
        marks = [(int(start + row), mark) for start, own in zip(starts, blocks, strict=True) for row, mark in own.marks]
        values, ids = np.hstack([own.values for own in blocks]), np.hstack([own.calibrations for own in blocks])
        return cls(blocks[0].fields, values, events, any(block.stills for block in blocks), ids, marks)

    def __len__(self) -> int:
        return self.values.shape[1]

    def __getitem__(self, column: str) -> np.ndarray:
        return self._rows[column]

    @cached_property
    def _rows(self) -> dict[str, np.ndarray]:
        return {field.column: row for field, row in zip(self.fields, self.values, strict=True)}

    def only(self, kept: np.ndarray) -> "Block":
        if kept.all():
            return self
        events = self.events[kept[self.events["row"]]]
        places = np.cumsum(kept) - 1
        events["row"] = places[events["row"]]
        marks = [(int(places[row]), mark) for row, mark in self.marks if kept[row]]
        return Block(self.fields, self.values[:, kept], events, self.stills, self.calibrations[kept], marks)

    def between(self, start: int, end: int) -> "Block":
        events = self.events[(self.events["row"] >= start) & (self.events["row"] < end)]
        events["row"] -= start
        marks = [(row - start, mark) for row, mark in self.marks if start <= row < end]
        return Block(self.fields, self.values[:, start:end], events, self.stills, self.calibrations[start:end], marks)

    def calibration_errors(self) -> dict[str, float]:
        """Of the calibrations in use, by their ids. NaN where it is not known."""
        ids, errors = self.calibrations, self["calibration_error"]
        return {ids[row]: float(errors[row]) for row in [0, *np.flatnonzero(ids[1:] != ids[:-1]) + 1] if ids[row]}

    def faults(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each way in which a record can break the field table, with which records do."""
        for field, values in zip(self.fields, self.values, strict=True):
            lowest, highest = (0, 1) if field.kind is bool else (field.lowest, field.highest)
            beyond = (values < max(lowest, -LARGEST)) | (values > min(highest, LARGEST))
            yield f"{field.column} is out of range", beyond
        starts, durations = self.events["start"], self.events["duration"]
        rows = self.events["row"][~((durations >= 0) & (durations <= LARGEST) & (abs(starts) <= LARGEST))]
        yield "an event's time is out of range", np.bincount(rows, minlength=len(self)) > 0
        if not (untimed := np.isnan(self["t"])).all():  # a sender may leave it out, but then from every record
            yield "t is missing", untimed
        yield "it holds no value", np.isnan(self.values).all(axis=0)
