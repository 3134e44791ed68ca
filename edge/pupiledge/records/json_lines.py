"""A JSON object and a line feed."""

import json

from pupiledge.records.record import Record
from pupiledge.records.sample import Eye, Sample


def _eye_text(eye: Eye | None) -> str:
    if eye is None:
        return "null"
    return (
        f'{{"x":{eye.x:.3f},"y":{eye.y:.3f},"u":{eye.u:.4f},"v":{eye.v:.4f},"openness":{eye.openness:.3f},'
        f'"confidence":{eye.confidence:.3f},"valid":{"true" if eye.valid else "false"}}}'
    )


def encode(record: Record) -> bytes:
    sample = record.sample
    file = "" if record.file is None else f'"file":{json.dumps(record.file)},'
    return (
        f'{{{file}"seq":{record.seq},"t":{record.t:.6f},"face":{"true" if sample.face else "false"},'
        f'"left":{_eye_text(sample.left)},"right":{_eye_text(sample.right)}}}\n'
    ).encode()


def _eye_from(fields: dict[str, float] | None) -> Eye | None:
    if fields is None:
        return None
    x, y, u, v, openness, confidence, valid = (float(fields[name]) for name in Eye._fields)
    return Eye(x, y, u, v, openness, confidence, bool(valid))


def decode(line: bytes) -> Record:
    try:
        fields = json.loads(line)
        sample = Sample(bool(fields["face"]), _eye_from(fields["left"]), _eye_from(fields["right"]))
        return Record(int(fields["seq"]), float(fields["t"]), sample, fields.get("file"))
    except (KeyError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError("not a JSON record") from error
