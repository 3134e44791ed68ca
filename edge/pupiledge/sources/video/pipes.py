"""Video that comes through standard input or a named pipe."""

import sys
from io import BufferedReader
from typing import cast

from pupiledge.errors import UsageError


def standard_input() -> BufferedReader:
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("the source - reads a video from standard input, but nothing is piped in")
    return cast(BufferedReader, sys.stdin.buffer)


class Pipe:
    """What FFmpeg reads from. Waiting in its own code, it would not notice Ctrl-C while the writer is silent."""

    def __init__(self, file: BufferedReader) -> None:
        self._file = file
        self.interruption: BaseException | None = None  # FFmpeg takes it for the end, so the caller must raise it
        if file.seekable():  # a file after the shell's <
            self.seek, self.tell = file.seek, file.tell

    def read(self, count: int) -> bytes:
        try:
            return b"" if self.interruption else self._file.read1(count)
        except BaseException as error:  # it cannot pass through FFmpeg
            self.interruption = error
            return b""
