"""Lines on standard output."""

import os
from collections.abc import Iterator
from typing import Self

from pupiledge.sinks.base import Run, Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.query import read_choice, read_options
from pupiledge.sinks.stream import LiveStream, OpenFile, Stream, header_of
from pupiledge.system.finding import Finding

_DESCRIPTOR = 1


class StandardOutput(Destination):
    kind = "stdout"
    turn = 2

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        return cls(read_choice(read_options(query, "format"), "format", "json", "csv"), "")

    def __str__(self) -> str:
        return "standard output"

    @property
    def place(self) -> str:
        return self.kind

    def open(self, run: Run) -> Sink:
        stream = Stream(OpenFile(str(self), os.dup(_DESCRIPTOR)), header_of(self.format, run))
        return LiveStream(stream, run.clock) if run.live else stream

    def check(self, fps: float) -> Iterator[Finding]:
        yield from ()
