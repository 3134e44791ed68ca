"""The formats by name, and which faces each of them carries."""

from collections.abc import Callable
from typing import NamedTuple

from pupiledge.records import binary, csv_rows, json_lines, lines, osc
from pupiledge.records.record import Record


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


class Encoder:
    """Turns a stream's frames into records. It counts the further faces' records, so that `seq` has no gaps."""

    def __init__(self, format: str) -> None:
        self._encode, self._carries_others = FORMATS[format]
        self._others_sent = 0

    def __call__(self, record: Record) -> list[bytes]:
        """The user's record, then one for each further face."""
        others = record.sample.others if self._carries_others else ()
        if not (others or self._others_sent):
            return [self._encode(record)]
        first = record.seq + self._others_sent
        self._others_sent += len(others)
        return [
            self._encode(record._replace(seq=seq, sample=sample, user=seq == first))
            for seq, sample in enumerate((record.sample, *others), first)
        ]
