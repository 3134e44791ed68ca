"""What goes out for one face of one frame or still picture."""

from typing import NamedTuple

from pupiledge.records.sample import Sample


class Record(NamedTuple):
    seq: int  # counts records from 0, so a gap at a receiver is a loss on the way
    t: float  # seconds
    sample: Sample
    file: str | None = None  # stills only
    time: float | None = None  # Unix time, from a live source only
    user: bool = True  # False for one of `sample.others`
