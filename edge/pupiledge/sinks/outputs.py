"""All the outputs of a run, as one."""

import logging
import os
import time
from collections.abc import Iterable, Sequence
from typing import Self

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.records import csv_rows
from pupiledge.records.formats import FORMATS, Encoder
from pupiledge.records.record import Record
from pupiledge.sinks.base import Sink
from pupiledge.sinks.destination import Destination, parse_destination
from pupiledge.sinks.recording import OpenFile, open_recording
from pupiledge.sinks.stream import LateStream, LiveStream, Stream
from pupiledge.system.systemd import supervised

log = logging.getLogger(__name__)

CLOSING_S = 0.75  # for all outputs together, so that a stop takes under two seconds
_STANDARD_OUTPUT = 1
_URGENCY = ("udp", "serial", "stdout", "file")


def parse_destinations(texts: Sequence[str]) -> list[Destination]:
    """Parse each, and refuse two that would write over each other."""
    destinations: dict[object, Destination] = {}
    for destination in map(parse_destination, texts):
        place = destination if destination.kind == "udp" else (destination.kind, os.path.realpath(destination.target))
        if place in destinations:
            raise UsageError(f"{destination} is named twice as a destination")
        destinations[place] = destination
    return list(destinations.values())


class Outputs:
    """Sends each record to every destination. One that is slow, full or absent does not affect the others.

    With `live`, `send` never waits. Without it, recordings and standard output are waited for and lose nothing.
    `fps` is the rate that a serial port should carry. With `stills`, records have a `file`.
    With `more_results`, the run makes something besides records, so it outlasts the last reader.
    Under systemd, a recording whose name is taken gets a number, so that the service survives a restart, and one
    that cannot be opened at the start is tried again, so that a missing disk does not keep it from starting.
    """

    def __init__(
        self,
        destinations: Sequence[str],
        *,
        fps: float | None,
        live: bool,
        overwrite: bool = False,
        stills: bool = False,
        more_results: bool = False,
    ) -> None:
        self._more_results = more_results
        self._fps, self._live, self._overwrite, self._stills = fps, live, overwrite, stills
        self._sinks: dict[Destination, Sink] = {}
        self._encoders = {name: Encoder(name) for name in FORMATS}
        self._failed_earlier = False
        self._waits_for_disks = live and supervised()
        self.reconfigure(destinations)
        self._waits_for_disks = False

    @property
    def failed(self) -> bool:
        """Whether a recording has lost data. Final once closed."""
        return self._failed_earlier or any(sink.failed for sink in self._sinks.values())

    @property
    def awaits_disk(self) -> bool:
        """Whether closing now could lose records that a recording has still to write."""
        return any(isinstance(sink, LiveStream) and sink.awaits_disk for sink in self._sinks.values())

    def _open(self, destination: Destination) -> Sink:
        if destination.kind == "udp":
            from pupiledge.sinks.udp import UdpSink

            return UdpSink(destination, live=self._live)
        if destination.kind == "serial":
            from pupiledge.sinks.serial_link import SerialSink

            return SerialSink(destination, live=self._live)
        try:
            stream = self._open_stream(destination)
        except PupiledgeError as error:
            if not self._waits_for_disks:
                raise
            return LiveStream(LateStream(str(destination), lambda: self._open_stream(destination), error))
        return LiveStream(stream) if self._live else stream

    def _open_stream(self, destination: Destination) -> Stream:
        if destination.kind == "stdout":
            file = OpenFile(str(destination), os.dup(_STANDARD_OUTPUT))
        else:
            file = open_recording(destination.target, overwrite=self._overwrite, unattended=supervised())
        return Stream(file, csv_rows.header(self._stills) if destination.format == "csv" else b"")

    def _close(self, sinks: Iterable[Sink]) -> None:
        deadline = time.monotonic() + CLOSING_S
        for sink in sinks:
            sink.close(max(deadline, time.monotonic() + 0.1))  # a stuck output must not cost the next its turn
            self._failed_earlier |= sink.failed

    def reconfigure(self, destinations: Sequence[str], *, fps: float | None = None) -> None:
        """Outputs that stay are not reopened. If this raises, all is as it was. `fps` is the source's new rate."""
        wanted = sorted(parse_destinations(destinations), key=lambda destination: _URGENCY.index(destination.kind))
        opened: dict[Destination, Sink] = {}
        try:
            for destination in wanted:  # files first: only they can fail, and opening a port resets an Uno
                if destination not in self._sinks and destination.kind in ("file", "stdout"):
                    opened[destination] = self._open(destination)
        except BaseException:
            self._close(opened.values())
            raise
        available = self._sinks | opened
        self._close([sink for destination, sink in available.items() if destination not in wanted])  # frees its port
        self._warn_of_slow_ports(wanted, fps)
        self._sinks = {destination: available.get(destination) or self._open(destination) for destination in wanted}

    def _warn_of_slow_ports(self, wanted: Sequence[Destination], fps: float | None) -> None:
        old_fps, self._fps = self._fps, fps or self._fps
        for destination in wanted:
            if destination.kind == "serial" and self._fps and (self._fps != old_fps or destination not in self._sinks):
                from pupiledge.sinks.serial_link import baud_shortfall

                if shortfall := baud_shortfall(destination, self._fps):
                    log.warning("%s: %s", destination, shortfall)

    def send(self, record: Record) -> None:
        """Raises BrokenPipeError when the only output is a pipe whose reader has left."""
        encoded: dict[str, list[bytes]] = {}
        for destination, sink in tuple(self._sinks.items()):
            if destination.format not in encoded:
                encoded[destination.format] = self._encoders[destination.format](record)
            try:
                for data in encoded[destination.format]:
                    sink.send(data)
            except BrokenPipeError:
                if len(self._sinks) == 1 and not self._more_results:
                    raise
                log.warning("%s: the reader has left; the other outputs go on", destination)
                self._close([self._sinks.pop(destination)])

    def close(self) -> None:
        sinks, self._sinks = self._sinks, {}
        self._close(reversed(sinks.values()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
