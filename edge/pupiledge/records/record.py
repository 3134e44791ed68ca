"""What goes out for one face of one frame or still picture."""

from collections.abc import Iterable
from typing import NamedTuple

from pupiledge.records.sample import Event, Sample


class Counts(NamedTuple):
    """How many events of each kind there have been, so that a receiver learns of one whose record was lost."""

    blink: int = 0
    long_blink: int = 0
    wink_left: int = 0
    wink_right: int = 0
    fixation: int = 0
    dwell: int = 0

    def after(self, events: Iterable[Event]) -> "Counts":
        kinds = [event.kind for event in events]
        return Counts._make(count + kinds.count(kind) for kind, count in zip(self._fields, self, strict=True))


class Record(NamedTuple):
    seq: int  # counts records from 0, so a gap at a receiver is a loss on the way
    t: float  # seconds
    sample: Sample
    file: str | None = None  # stills only
    time: float | None = None  # Unix time, from a live source only
    user: bool = True  # False for one of `sample.others`
    counts: Counts | None = None  # streams only; the user's go on whoever the user is, and while there is none
    seen: Sample | None = None  # the sample before it was mirrored; no format carries it
    calibration: str | None = None  # the id of the one in use; like the next two, in the user's record only
    calibration_error: float | None = None  # in screen widths
    marks: tuple[str, ...] = ()  # what other programs have sent since the last record

    def of_other(self, other: Sample, seq: int, counts: Counts | None) -> "Record":
        """The record of a further face in the same frame."""
        return Record(seq, self.t, other, self.file, self.time, False, counts)

    @property
    def unmirrored(self) -> Sample:
        """For an output that `--mirror` must not affect."""
        return self.seen or self.sample
