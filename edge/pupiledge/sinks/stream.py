"""Lines to a file descriptor, and the thread that keeps a slow one from the frame loop."""

import errno
import math
import os
import select
import stat
import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from pupiledge.errors import PupiledgeError
from pupiledge.records import csv_rows
from pupiledge.records.record import Record
from pupiledge.sinks.base import RETRY_LONGEST_S, Clock, Run, Sink, Trouble
from pupiledge.system import host
from pupiledge.system.systemd import clear_alarm, raise_alarm

DISK_PATIENCE_S = 120.0  # an SD card can pause for many seconds, and a recording is worth having late
READER_PATIENCE_S = 1.0
GATHER_S = 0.5  # a recording's records are written together, as waking a thread costs about as much as a frame
# Whole records are large, and a process keeps the memory of its longest queue. So time alone is no bound for those.
MOST_GATHERED, MOST_FOR_READER = 100, 250


class OpenFile(NamedTuple):
    name: str
    descriptor: int
    created: bool = False  # then it is removed again if no record comes
    replace: bool = False  # its old content goes when the first record comes


def header_of(format: str, run: Run) -> bytes:
    return csv_rows.header(run.stills) if format == "csv" else b""


def write_whole(descriptor: int, data: bytes) -> None:
    """Unbuffered, so that a kill leaves whole lines. If it raises, the part that fitted in a file is taken back."""
    written = 0
    try:
        while written < len(data):
            try:
                written += os.write(descriptor, data[written:])
            except BlockingIOError:  # another program has made our standard output non-blocking
                select.select([], [descriptor], [])
    except OSError as error:
        if host.is_broken_pipe(error, descriptor):
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
        if written:
            with suppress(OSError):
                os.ftruncate(descriptor, os.lseek(descriptor, -written, os.SEEK_CUR))
        raise


class Writer(Sink):
    """A sink that waits for its disk or its reader."""

    on_disk: bool
    trouble: Trouble

    @abstractmethod
    def send(self, *records: bytes) -> None:
        """Each is written whole, or not at all."""


class Stream(Writer):
    """Standard output, a named pipe or a device.

    `send` raises BrokenPipeError when the reader has left.
    """

    def __init__(self, file: OpenFile, header: bytes) -> None:
        self.failed = False
        self.trouble = Trouble(file.name)
        self.on_disk = stat.S_ISREG(os.fstat(file.descriptor).st_mode)
        self._file = file
        self._header = header
        self._begun = False

    def send(self, *records: bytes) -> None:
        for record in records:
            self._write(record)

    def _write(self, data: bytes) -> None:
        try:
            write_whole(self._file.descriptor, data if self._begun else self._header + data)
        except BrokenPipeError:
            raise
        except OSError as error:
            self.failed = True
            self.trouble.report(f"cannot write ({error.strerror}); records are being lost")
        else:
            self._begun = True
            self.trouble.delivered()

    def close(self, deadline: float) -> None:
        try:
            os.close(self._file.descriptor)
        except OSError as error:  # network file systems report a failed write only now
            self.failed = True
            self.trouble.report(f"cannot finish writing ({error.strerror})")


class LateStream(Writer):
    """A recording that could not be opened, and is tried again as records come. Opening can block."""

    def __init__(self, name: str, open_stream: Callable[[], Writer], error: PupiledgeError, clock: Clock) -> None:
        self.failed = False
        self.on_disk = True
        self.trouble = Trouble(name, clock)
        self._clock = clock
        raise_alarm(self, str(error))
        self.trouble.report(f"{error}; still trying", lost=0)
        self._open_stream = open_stream
        self._stream: Writer | None = None
        self._retry_at = 0.0

    def send(self, *records: bytes) -> None:
        if self._stream is None and self._clock.monotonic() >= self._retry_at:
            self._retry_at = self._clock.monotonic() + RETRY_LONGEST_S
            with suppress(PupiledgeError):
                self._stream = self._open_stream()
                self.on_disk = self._stream.on_disk
                clear_alarm(self)
        if self._stream is None:
            self.failed = True
            self.trouble.count_loss(len(records))
            return
        self._stream.send(*records)
        self.failed |= self._stream.failed
        self.trouble.delivered()

    def close(self, deadline: float) -> None:
        clear_alarm(self)
        if self._stream is not None:
            self._stream.close(deadline)
            self.failed |= self._stream.failed


class Encoding(Sink):
    """A Writer that takes records and not bytes."""

    def __init__(self, stream: Writer, encode: Callable[[Record], Sequence[bytes]]) -> None:
        self._stream, self._encode = stream, encode

    def send(self, record: Record) -> None:
        self._stream.send(*self._encode(record))
        self.failed = self._stream.failed

    def close(self, deadline: float) -> None:
        self._stream.close(deadline)
        self.failed = self._stream.failed


class LiveStream(Sink):
    """A Writer behind a thread, so that a paused disk or a stuck reader never holds up the frame loop.

    Only that thread logs while records flow, because standard error may be the very pipe that is stuck.
    With `encode`, it takes records and not bytes, and gathers those for a disk. Encoding several in a row finds its
    code in the cache, which a single one between two frames does not.
    """

    def __init__(self, stream: Writer, clock: Clock, encode: Callable[[Record], Sequence[bytes]] | None = None) -> None:
        self._clock, self._encode = clock, encode
        self._gathering = False  # whether the thread will look again without being woken
        self.failed = False
        self._stream = stream
        self._waiting: deque[tuple[float, Any]] = deque()
        self._changed = threading.Lock()
        self._bell: SimpleQueue[None] = SimpleQueue()  # unlike a Condition, it wakes the thread with no Python code
        self._dropped = 0
        self._closing = False
        self._writing = 0  # records
        self._reader_left = False
        self._writer = threading.Thread(target=self._write_all, name="pupiledge-writer", daemon=True)
        self._writer.start()

    @property
    def awaits_disk(self) -> bool:
        """Whoever asks is waiting, so what has been gathered is written now."""
        if self._bell.empty():
            self._bell.put(None)
        with self._changed:
            return self._stream.on_disk and bool(self._writing or self._waiting)

    def send(self, message: bytes | Record) -> None:
        if self._reader_left:
            raise BrokenPipeError
        now = self._clock.monotonic()
        patience = DISK_PATIENCE_S if self._stream.on_disk else READER_PATIENCE_S
        most = MOST_FOR_READER if self._encode and not self._stream.on_disk else math.inf
        with self._changed:
            while self._waiting and (self._waiting[0][0] < now - patience or len(self._waiting) >= most):
                self._waiting.popleft()
                self._dropped += 1
            self._waiting.append((now, message))
        if (not self._gathering or len(self._waiting) >= MOST_GATHERED) and self._bell.empty():
            self._bell.put(None)

    def _report_loss(self, count: int) -> None:
        self.failed |= self._stream.on_disk
        culprit = "disk" if self._stream.on_disk else "reader"
        self._stream.trouble.report(f"the {culprit} does not keep up; records are left out", count)

    def _await_records(self) -> None:
        if self._gathering and not self._closing:
            with suppress(Empty):
                self._bell.get(timeout=GATHER_S)
        self._gathering = False
        while not (self._waiting or self._closing):
            self._bell.get()

    def _write_all(self) -> None:
        try:
            while True:
                self._writing = 0
                self._await_records()
                with self._changed:
                    if not self._waiting:
                        return
                    self._gathering = bool(self._encode) and self._stream.on_disk
                    self._writing = len(self._waiting) if self._gathering else 1
                    messages = [self._waiting.popleft()[1] for _ in range(self._writing)]
                    dropped, self._dropped = self._dropped, 0
                if dropped:
                    self._report_loss(dropped)
                self._stream.send(*(chain.from_iterable(map(self._encode, messages)) if self._encode else messages))
                self.failed |= self._stream.failed
        except BrokenPipeError:
            self._reader_left = True
        finally:
            self._stream.close(deadline=0)
            self.failed |= self._stream.failed

    def close(self, deadline: float) -> None:
        self._closing = True
        self._bell.put(None)
        self._writer.join(max(0, deadline - self._clock.monotonic()))
        if self._writer.is_alive():
            with self._changed:
                abandoned = len(self._waiting) + self._writing  # none, if only the last sync is slow
                self._waiting.clear()
            if abandoned:
                self._report_loss(abandoned)
