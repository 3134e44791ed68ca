"""The fields of a record. Every format, the mirror and the page's figures are derived from this table."""

from collections.abc import Callable, Mapping
from functools import cache
from math import inf
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from pupiledge.records.marks import marks_from
from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import COUNTED_KINDS, STATES, Event, Eye, Gaze, Head, Sample, Screen

# The members of a record or of its sample that have fields of their own. Each may be None.
PARTS: dict[str, Any] = {"left": Eye, "right": Eye, "gaze": Gaze, "head": Head, "screen": Screen, "counts": Counts}


def path_to(member: str) -> str:
    """From a Record, for `operator.attrgetter`."""
    return member if member in Record._fields else f"sample.{member}"


parts_of = attrgetter(*map(path_to, PARTS))


class Scale(NamedTuple):
    """A number on the wire as a whole count of 1 / `steps`, held within what its place can carry."""

    steps: int
    lowest: int
    highest: int


class Field(NamedTuple):
    name: str
    kind: type  # `tuple` for the events, and `list` for the marks
    unit: str = ""
    lowest: float = -inf
    highest: float = inf
    decimals: int = 0
    mirror: Literal["keep", "negate", "reflect"] = "keep"  # a reflected x becomes width - 1 - x
    choices: tuple[str, ...] = ()  # of a text
    optional: bool = False  # whether it can be None although its part is there
    osc: str = ""  # its message's address, after that of its part; none if it has neither
    line: Scale | None = None  # in a serial line
    binary: str = ""  # its struct code in a binary record, where it counts in its last decimal
    part: str = ""  # one of PARTS, or none

    @property
    def column(self) -> str:
        return f"{self.part}_{self.name}" if self.part else self.name

    @property
    def path(self) -> str:
        return f"{path_to(self.part)}.{self.name}" if self.part else path_to(self.name)


def _of(part: str, *fields: Field) -> list[Field]:
    return [field._replace(part=part) for field in fields]


def _each_eye(*fields: Field) -> list[Field]:
    return _of("left", *fields) + _of("right", *fields)


def _angle(name: str, limit: int = 90, mirror: Literal["keep", "negate"] = "keep") -> Field:
    return Field(name, float, "degrees", -limit, limit, decimals=2, mirror=mirror)


_LINE_PIXELS, _LINE_WIDTHS = Scale(10, -9999, 99999), Scale(1000, -999, 999)

# In the order of the CSV columns, so a new field goes last. Default lines and binary records never change.
FIELDS = (
    Field("seq", int, lowest=0, osc="frame"),
    Field("t", float, "seconds", decimals=6, osc="frame"),
    Field("face", bool, osc="frame"),
    *_each_eye(
        Field("x", float, "pixels", decimals=3, mirror="reflect", line=_LINE_PIXELS, binary="i"),
        Field("y", float, "pixels", decimals=3, line=_LINE_PIXELS, binary="i"),
        Field("u", float, "eye widths", decimals=4, mirror="negate", line=_LINE_WIDTHS, binary="h"),
        Field("v", float, "eye widths", decimals=4, line=_LINE_WIDTHS, binary="h"),
        Field("openness", float, lowest=0, highest=1, decimals=3, line=Scale(100, 0, 100), binary="H"),
        Field("confidence", float, lowest=0, highest=1, decimals=3, binary="H"),
        Field("valid", bool),
    ),
    Field("id", int, lowest=1, optional=True, osc="person"),
    Field("user", bool, osc="person"),
    Field("time", float, "seconds", decimals=3, optional=True),
    *_each_eye(
        Field("state", str, choices=STATES, optional=True, osc="lids"),
        Field("gap", float, "eye widths", lowest=0, decimals=3, optional=True, osc="lids"),
    ),
    *_of("gaze", _angle("yaw", mirror="negate"), _angle("pitch"), Field("valid", bool)),
    *_of(
        "head",
        _angle("yaw", mirror="negate"),
        _angle("pitch"),
        _angle("roll", 180, "negate"),
        Field("x", float, "pixels", decimals=2, mirror="reflect"),
        Field("y", float, "pixels", decimals=2),
        _angle("bearing", mirror="negate"),
        _angle("elevation"),
        Field("distance", float, "metres", lowest=0, decimals=3),
    ),
    *_of("screen", Field("x", float, "screen widths", decimals=4), Field("y", float, "screen heights", decimals=4)),
    Field("events", tuple),
    *_of("counts", *(Field(kind, int, lowest=0) for kind in COUNTED_KINDS)),
    Field("calibration", str, optional=True),
    Field("calibration_error", float, "screen widths", lowest=0, decimals=4, optional=True),
    Field("marks", list),
)
NUMBERS = tuple(field for field in FIELDS if field.kind in (int, float, bool) or field.choices)  # a choice has a code


@cache
def fields_of(part: str) -> list[Field]:
    return [field for field in FIELDS if field.part == part]


def counter(scales: Mapping[str, Scale]) -> Callable[[object], list[int]]:
    """A function that gives those fields of a part as whole counts."""
    values_of, limits = attrgetter(*scales), [(index, *scale) for index, scale in enumerate(scales.values())]

    def counts(part: object) -> list[int]:
        values = values_of(part)
        return [
            lowest if (count := round(values[index] * steps)) < lowest else highest if count > highest else count
            for index, steps, lowest, highest in limits
        ]

    return counts


def _typed(field: Field, value: Any) -> Any:
    if value is None and field.optional:
        return None
    if field.kind is tuple:
        return tuple(Event(str(e["kind"]), float(e["start"]), float(e["duration"])) for e in value)
    if field.kind is list:
        return marks_from(value)
    return field.choices[field.choices.index(value)] if field.choices else field.kind(value)


def record_from(values: Mapping[str, Any]) -> Record:
    """From values nested as in JSON. A field that is not there has its default, if it has one.

    Raises ValueError if they are not a record's.
    """

    def typed(given: Mapping[str, Any], part: str) -> dict[str, Any]:
        return {field.name: _typed(field, given[field.name]) for field in fields_of(part) if field.name in given}

    try:
        own = typed(values, "")
        for name, kind in PARTS.items():
            own[name] = None if values.get(name) is None else kind(**typed(values[name], name))
        sample = Sample(**{name: own.pop(name) for name in Sample._fields if name in own})
        return Record(sample=sample, file=values.get("file"), **own)
    except (AttributeError, KeyError, TypeError, OverflowError) as error:
        raise ValueError("not a record") from error
