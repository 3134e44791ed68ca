"""The field table as the channels of a Lab Streaming Layer stream, in which every value is a number."""

from collections.abc import Iterator
from itertools import groupby
from math import nan
from operator import attrgetter
from typing import Any, NamedTuple

from pupiledge.records.fields import FIELDS, Field, path_to
from pupiledge.records.record import Record
from pupiledge.records.sample import CLOSURE, COUNTED_KINDS

_EYES = ("left", "right")
_ESTIMATES = ("x", "y", "u", "v", "yaw", "pitch")  # of a part with `valid`; they are not measured while that is false
_GAZE_TYPES = {  # those that XDF's convention for Gaze streams has a name for
    **{f"{eye}_{name}": type for eye in _EYES for name, type in (("x", "PupilX"), ("y", "PupilY"))},
    **{f"{eye}_confidence": "Confidence" for eye in _EYES},
    "screen_x": "ScreenX",
    "screen_y": "ScreenY",
}


class Channel(NamedTuple):
    """Its members are the elements of a channel's description."""

    label: str
    type: str
    unit: str
    eye: str = ""


def _unit(field: Field) -> str:
    if field.choices:
        return ", ".join(f"{code} {choice}" for code, choice in enumerate(field.choices, 1))
    if field.part == "screen":
        return "normalized"
    return field.unit or {bool: "boolean", int: "count", float: "normalized"}[field.kind]


def _duration_channel(kind: str) -> Channel:
    return Channel(f"events_{kind}", "Duration", "seconds")


def _channels(field: Field) -> Iterator[Channel]:
    if field.kind is tuple:
        yield from map(_duration_channel, COUNTED_KINDS)
        return
    own_type = (field.name if field.part in _EYES else field.column).title().replace("_", "")
    eye = field.part if field.part in _EYES else "both" if field.part in ("gaze", "screen") else ""
    yield Channel(field.column, _GAZE_TYPES.get(field.column, own_type), _unit(field), eye)


# Receivers read channels by place, and `closure` follows the counts. Marks are markers.
_CARRIED = [field for field in FIELDS if field.name not in ("calibration", "calibration_error", "marks")]
CHANNELS = [channel for field in _CARRIED for channel in _channels(field)] + [_duration_channel(CLOSURE)]


class _Stretch:
    """Fields that follow each other in the table and have the same part."""

    def __init__(self, part: str, fields: list[Field]) -> None:
        self._part_of = attrgetter(path_to(part or "seq"))
        names = [field.name if part else field.path for field in fields]
        self._values_of, self._own = attrgetter(*names), not part
        self._absent = [0.0 if field.kind is bool else nan for field in fields]  # NaN would read as true
        self._estimates = [index for index, name in enumerate(names) if name in _ESTIMATES and "valid" in names]
        self._optional = any(field.optional for field in fields)
        self._codes: dict[Any, float] = {choice: code for f in fields for code, choice in enumerate(f.choices, 1)}
        self._codes[None] = nan

    def __call__(self, record: Record) -> list[float]:
        part: Any = record if self._own else self._part_of(record)
        if part is None:
            return self._absent
        found = self._values_of(part)
        values: list[Any] = list(found) if len(self._absent) > 1 else [found]
        if self._optional:
            return [self._codes.get(value, value) for value in values]
        if self._estimates and not part.valid:
            for index in self._estimates:
                values[index] = nan
        return values


def _durations(record: Record, kinds: tuple[str, ...] = COUNTED_KINDS) -> list[float]:
    if not record.sample.events:
        return [nan] * len(kinds)
    durations = {event.kind: event.duration for event in record.sample.events}
    return [durations.get(kind, nan) for kind in kinds]


_READERS = [
    _durations if is_events else _Stretch(part, list(fields))
    for (part, is_events), fields in groupby(_CARRIED, lambda field: (field.part, field.kind is tuple))
]


def values_of(record: Record) -> list[float]:
    """One for each of CHANNELS."""
    values: list[float] = []
    for read in _READERS:
        values += read(record)
    return values + _durations(record, (CLOSURE,))
