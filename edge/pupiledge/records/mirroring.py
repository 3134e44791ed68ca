"""A sample as it would be in the picture's mirror image. `left` stays the subject's left eye."""

from typing import Any

from pupiledge.records.fields import PARTS, fields_of
from pupiledge.records.sample import Gaze, Sample
from pupiledge.system.tuples import make


def _changes(part: str, kind: Any) -> list[tuple[int, bool]]:
    """The place of each field that changes, and whether it is reflected."""
    return [(kind._fields.index(f.name), f.mirror == "reflect") for f in fields_of(part) if f.mirror != "keep"]


_OWN_CHANGES = _changes("", Sample)
_CHANGED_PARTS = [
    (Sample._fields.index(part), kind, changes) for part, kind in PARTS.items() if (changes := _changes(part, kind))
]
_CORNERS, _OTHERS, _GAZES, _MIRRORED = map(Sample._fields.index, ("corners", "others", "gazes", "mirrored"))


def _changed(members: tuple, changes: list[tuple[int, bool]], last: int) -> list[Any]:
    values = [*members]
    for index, is_reflected in changes:
        if values[index] is not None:
            values[index] = (last if is_reflected else 0) - values[index]
    return values


def mirrored(sample: Sample, width: int) -> Sample:
    last = width - 1
    members = _changed(sample, _OWN_CHANGES, last)
    for place, kind, changes in _CHANGED_PARTS:
        if members[place]:
            members[place] = make(kind, _changed(members[place], changes, last))
    members[_CORNERS] = tuple([(last - x, y) for x, y in sample.corners])
    members[_GAZES] = tuple([make(Gaze, (-yaw, pitch, valid)) for yaw, pitch, valid in sample.gazes])
    members[_MIRRORED] = not sample.mirrored
    if sample.others:
        members[_OTHERS] = tuple([mirrored(other, width) for other in sample.others])
    return make(Sample, members)


def with_true_angles(sample: Sample) -> Sample:
    """As the camera saw them, whether or not the sample is mirrored. Its places in pixels are then of no use."""
    return mirrored(sample, 1) if sample.mirrored else sample
