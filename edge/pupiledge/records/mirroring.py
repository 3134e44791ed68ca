"""A sample as it would be in the picture's mirror image. `left` stays the subject's left eye."""

from typing import Any

from pupiledge.records.fields import PARTS, fields_of
from pupiledge.records.sample import Sample
from pupiledge.system.tuples import make

# Each part's place in a sample, its kind, and the place of each field that changes with whether it is reflected.
_CHANGED = [
    (Sample._fields.index(part), kind, changes)
    for part, kind in PARTS.items()
    if (changes := [(kind._fields.index(f.name), f.mirror == "reflect") for f in fields_of(part) if f.mirror != "keep"])
]
_CORNERS, _OTHERS = map(Sample._fields.index, ("corners", "others"))


def mirrored(sample: Sample, width: int) -> Sample:
    members: list[Any] = [*sample]
    last = width - 1
    for place, kind, changes in _CHANGED:
        if members[place]:
            values = [*members[place]]
            for index, is_reflected in changes:
                values[index] = (last if is_reflected else 0) - values[index]
            members[place] = make(kind, values)
    members[_CORNERS] = tuple([(last - x, y) for x, y in sample.corners])
    if sample.others:
        members[_OTHERS] = tuple([mirrored(other, width) for other in sample.others])
    return make(Sample, members)
