"""The formats by name, and which faces each of them carries."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pupiledge.records import binary, chosen, csv_rows, json_lines, lines, osc
from pupiledge.records.fields import Field
from pupiledge.records.marks import WaitingMarks
from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import Sample

REMEMBERED_PEOPLE = 64


class Format(NamedTuple):
    encode: Callable[[Record], bytes]
    carries_others: bool  # only a format with `id` can tell people apart


FORMATS = {
    "json": Format(json_lines.encode, carries_others=True),
    "csv": Format(csv_rows.encode, carries_others=True),
    "osc": Format(osc.encode, carries_others=True),
    "lines": Format(lines.encode, carries_others=False),
    "binary": Format(binary.encode, carries_others=False),
}


def with_marks(record: Record, waiting: WaitingMarks) -> Record:
    """With those that fit in every format. The rest go on waiting."""
    return record._replace(marks=waiting.take(max(len(format.encode(record)) for format in FORMATS.values())))


def _of_chosen_fields(format: str, fields: Sequence[Field]) -> Format:
    writer = chosen.Writer(fields)
    return Format(writer.line if format == "lines" else writer.binary, any(field.column == "id" for field in fields))


class Encoder:
    """Turns a stream's frames into records. It counts the further faces' records, so that `seq` has no gaps."""

    def __init__(self, format: str, fields: Sequence[Field] = ()) -> None:
        self._encode, self._carries_others = _of_chosen_fields(format, fields) if fields else FORMATS[format]
        self._others_sent = 0
        self._counts: dict[int | None, Counts] = {}  # of the further faces by id, the most recently seen last

    def __call__(self, record: Record) -> list[bytes]:
        """The user's record, then one for each further face."""
        others = record.sample.others if self._carries_others else ()
        if not (others or self._others_sent):
            return [self._encode(record)]
        first = record.seq + self._others_sent
        self._others_sent += len(others)
        records = [record._replace(seq=first)] + [
            record.of_other(other, seq, record.counts and self._counts_of(other))
            for seq, other in enumerate(others, first + 1)
        ]
        return [self._encode(each) for each in records]

    def _counts_of(self, other: Sample) -> Counts:
        counts = self._counts.pop(other.id, Counts())
        self._counts[other.id] = counts = counts.after(other.events) if other.events else counts
        if len(self._counts) > REMEMBERED_PEOPLE:
            del self._counts[next(iter(self._counts))]
        return counts
