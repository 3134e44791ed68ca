"""A recording, opened without harming an earlier one."""

import errno
import fcntl
import logging
import os
import stat
import time
from collections.abc import Iterator
from typing import ClassVar, Self

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sinks.base import Run, Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.query import read_options
from pupiledge.sinks.stream import LateStream, LiveStream, OpenFile, Stream, header_of
from pupiledge.system.files import numbered_names
from pupiledge.system.finding import Finding
from pupiledge.system.systemd import supervised

log = logging.getLogger(__name__)

TIME_FIELD = "{time}"


def _claim(path: str, overwrite: bool) -> OpenFile | None:
    """None if `path` holds a recording that must stay, or is being recorded to."""
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK  # or a named pipe would wait for its reader
    created = not os.path.lexists(path)
    try:
        descriptor = os.open(path, flags, 0o666)
    except OSError as error:
        cause = "nothing reads from this named pipe" if error.errno == errno.ENXIO else error.strerror
        raise PupiledgeError(f"cannot record to {path}: {cause}") from error
    os.set_blocking(descriptor, True)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        return OpenFile(path, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if overwrite or os.fstat(descriptor).st_size == 0:
            return OpenFile(path, descriptor, created, replace=True)
    except BlockingIOError:
        pass
    os.close(descriptor)
    return None


def open_recording(pattern: str, *, overwrite: bool, unattended: bool) -> OpenFile:
    """If the name is taken and either holds {time} or nobody is there to pick another, use NAME-2, NAME-3 and so on.

    A time alone would not do: a Pi has no clock battery, so it can start twice at the same time.
    """
    path = pattern.replace(TIME_FIELD, time.strftime("%Y-%m-%d_%H%M%S"))
    timed = TIME_FIELD in pattern
    numbered = numbered_names(path)
    file = _claim(path, overwrite and not timed)
    if file is None and not (timed or unattended):
        if overwrite:
            raise UsageError(f"{path} is being recorded to already")
        raise UsageError(f"{path} exists: choose another name, put {TIME_FIELD} in the name, or pass --overwrite")
    while file is None:
        file = _claim(next(numbered), overwrite=False)
    if file.name != pattern:
        log.info("recording to %s", file.name)
    return file


class Recording(Destination):
    kind = "file"
    turn = 3
    written_as: ClassVar[str]

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        read_options(query)
        return cls(cls.written_as, os.path.expanduser(address))

    def __str__(self) -> str:
        return self.target

    @property
    def place(self) -> str:
        return os.path.realpath(self.target)

    def open(self, run: Run) -> Sink:
        def open_stream() -> Stream:
            file = open_recording(self.target, overwrite=run.overwrite, unattended=supervised())
            return Stream(file, header_of(self.format, run))

        try:
            stream = open_stream()
        except PupiledgeError as error:
            if not run.patient:
                raise
            return LiveStream(LateStream(str(self), open_stream, error), run.clock)
        return LiveStream(stream, run.clock) if run.live else stream

    def check(self, fps: float) -> Iterator[Finding]:
        if os.path.isabs(folder := os.path.dirname(self.target)) and not os.path.isdir(folder):
            yield Finding("problem", str(self), f"there is no folder {folder}", "make it, or mount its disk")


class JsonRecording(Recording):
    written_as = "json"


class CsvRecording(Recording):
    written_as = "csv"
