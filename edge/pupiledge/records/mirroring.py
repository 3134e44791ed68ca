"""A sample as it would be in the picture's mirror image. `left` stays the subject's left eye."""

from typing import Any

from pupiledge.records.fields import PARTS, fields_of
from pupiledge.records.sample import Sample

_CHANGED = {part: [field for field in fields_of(part) if field.mirror != "keep"] for part in PARTS}


def mirrored(sample: Sample, width: int) -> Sample:
    axes = {"reflect": width - 1, "negate": 0}
    changes: dict[str, Any] = {
        name: part._replace(**{field.name: axes[field.mirror] - getattr(part, field.name) for field in fields})
        for name, fields in _CHANGED.items()
        if fields and (part := getattr(sample, name))
    }
    corners = tuple((width - 1 - x, y) for x, y in sample.corners)
    return sample._replace(corners=corners, others=tuple(mirrored(other, width) for other in sample.others), **changes)
