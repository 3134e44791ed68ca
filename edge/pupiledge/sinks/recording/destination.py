"""A recording as `--out` names it."""

import logging
import math
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.records.formats import Encoder
from pupiledge.sinks.base import Run, Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.recording.limits import Limits, parse_limits
from pupiledge.sinks.recording.naming import open_first, open_next
from pupiledge.sinks.recording.recorder import Recorder
from pupiledge.sinks.recording.room import RESUME_FACTOR, size_in_words, space_at
from pupiledge.sinks.stream import Encoding, LateStream, LiveStream, Stream, Writer, header_of
from pupiledge.system.finding import Finding
from pupiledge.system.systemd import supervised

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording(Destination):
    limits: Limits = field(default_factory=Limits)

    kind = "file"
    turn = 3
    takes_records = True  # the sink encodes, so that a camera's frame loop need not
    written_as: ClassVar[str]

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        return cls(cls.written_as, os.path.expanduser(address), parse_limits(query))

    def __str__(self) -> str:
        return self.target

    @property
    def place(self) -> str:
        return os.path.realpath(self.target)

    def _open_writer(self, run: Run) -> Writer:
        if self.limits.splits:
            file = open_next(self.target)
        else:
            file = open_first(self.target, overwrite=run.overwrite, unattended=supervised())
        if file.name != self.target:
            log.info("recording to %s", file.name)
        header = header_of(self.format, run)
        if not stat.S_ISREG(os.fstat(file.descriptor).st_mode):
            return Stream(file, header)
        # In full, so that the files are found again if the working folder is removed.
        file = file._replace(name=str(Path(file.name).absolute()))
        return Recorder(str(Path(self.target).absolute()), file, header, self.limits, run)

    def open(self, run: Run) -> Sink:
        if self.limits.file_seconds < math.inf and not run.live:
            raise UsageError(f"{self}: only a camera's recording is split by time; give a size, as in split=100MB")
        try:
            writer = self._open_writer(run)
        except PupiledgeError as error:
            if not run.patient:
                raise
            writer = LateStream(str(self), lambda: self._open_writer(run), error, run.clock)
        encode = Encoder(self.format)
        return LiveStream(writer, run.clock, encode) if run.live else Encoding(writer, encode)

    def check(self, fps: float) -> Iterator[Finding]:
        folder = os.path.dirname(self.place)
        if not os.path.isdir(folder):
            if os.path.isabs(self.target):  # otherwise the service looks in a folder of its own
                yield Finding("problem", str(self), f"there is no folder {folder}", "make it, or mount its disk")
            return
        free, reserve = space_at(folder)
        state = f"{size_in_words(free)} are free in {folder}, and recording stops at {size_in_words(reserve)}"
        if free < reserve * RESUME_FACTOR:
            cure = f"make room; to delete the oldest records from then on, write {self}?keep=SIZE"
            yield Finding("problem", str(self), f"the disk is nearly full: {state}", cure)
        elif free - reserve < self.limits.kept_bytes < math.inf:
            cure = "lower keep, unless this recording's files already take up the difference"
            yield Finding("note", str(self), f"there may be no room for all that keep allows: {state}", cure)
        elif free < math.inf:
            yield Finding("ok", str(self), state)


class JsonRecording(Recording):
    written_as = "json"


class CsvRecording(Recording):
    written_as = "csv"
