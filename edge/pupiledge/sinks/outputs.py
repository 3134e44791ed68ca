"""All the outputs of a run, as one."""

import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Self

from pupiledge.records.record import Record
from pupiledge.sinks.base import Clock, Commands, Run, Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.schemes import parse_destinations
from pupiledge.system import clock as system_clock
from pupiledge.system.systemd import supervised

log = logging.getLogger(__name__)

CLOSING_S = 0.75  # for all outputs together, so that a stop takes under two seconds


class Outputs:
    """Sends each record to every destination. One that is slow, full or absent does not affect the others.

    With `live`, `send` never waits. Without it, recordings and standard output are waited for and lose nothing.
    `fps` is the rate that a serial port should carry. With `stills`, records have a `file`.
    With `more_results`, the run makes something besides records, so it outlasts the last reader.
    Under systemd, a recording whose name is taken gets a number, so that the service survives a restart, and one
    that cannot be opened at the start is tried again, so that a missing disk does not keep it from starting.
    `commands` and `fixation_start` are for servers, as `Run` describes them.
    `clock` is the module `system.clock`, unless a test gives another.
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
        clock: Clock = system_clock,
        commands: Commands | None = None,
        fixation_start: Callable[[], float | None] = lambda: None,
    ) -> None:
        self._more_results = more_results
        self._fps = fps
        self._sinks: dict[Destination, Sink] = {}
        self._encoders: dict[Hashable, Callable[[Record], Sequence[Any]]] = {}
        self._routes: list[tuple[Callable[[Record], Sequence[Any]], Destination, Sink]] = []
        self._failed_earlier = False
        self._run = Run(live, overwrite, stills, live and supervised(), clock, fps, commands, fixation_start)
        self.reconfigure(destinations)
        self._run = self._run._replace(patient=False)

    @property
    def failed(self) -> bool:
        """Whether a recording has lost data. Final once closed."""
        return self._failed_earlier or any(sink.failed for sink in self._sinks.values())

    @property
    def awaits_disk(self) -> bool:
        """Whether closing now could lose records that a recording has still to write."""
        return any(sink.awaits_disk for sink in self._sinks.values())

    @property
    def audience(self) -> int | None:
        """How many clients get records. None if no output is a server."""
        counts = [sink.audience for sink in self._sinks.values() if sink.audience is not None]
        return sum(counts) if counts else None

    def _close(self, sinks: Iterable[Sink]) -> None:
        now = self._run.clock.monotonic
        deadline = now() + CLOSING_S
        for sink in sinks:
            sink.close(max(deadline, now() + 0.1))  # a stuck output must not cost the next its turn
            self._failed_earlier |= sink.failed

    def reconfigure(self, destinations: Sequence[str], *, fps: float | None = None) -> None:
        """Outputs that stay are not reopened. If this raises, all is as it was. `fps` is the source's new rate."""
        self._run = self._run._replace(fps=fps or self._fps)
        wanted = sorted(parse_destinations(destinations), key=lambda destination: destination.turn)
        opened: dict[Destination, Sink] = {}
        leaving = [each for each in self._sinks if each.exclusive and each not in wanted]
        displaced: list[Destination] = []
        try:
            # One that displaces another opens last, so that a mistake elsewhere costs no client its connection.
            for destination in sorted(wanted, key=lambda each: each.exclusive in [old.exclusive for old in leaving]):
                if destination.encoding not in self._encoders:
                    self._encoders[destination.encoding] = destination.encoder()
                if destination not in self._sinks and not destination.opens_last:
                    for old in leaving:
                        if old.exclusive == destination.exclusive and old not in displaced:
                            displaced.append(old)
                            self._close([self._sinks.pop(old)])
                    opened[destination] = destination.open(self._run)
        except BaseException:
            self._close(opened.values())
            self._sinks |= {old: old.open(self._run._replace(patient=True)) for old in displaced}
            self._route()
            raise
        available = self._sinks | opened
        self._close([sink for destination, sink in available.items() if destination not in wanted])  # frees its port
        self._warn_of_shortfalls(wanted, fps)
        self._sinks = {each: available.get(each) or each.open(self._run) for each in wanted}
        self._route()

    def _route(self) -> None:
        """Once, since hashing a destination costs as much as sending it a record."""
        self._routes = [(self._encoders[each.encoding], each, sink) for each, sink in self._sinks.items()]

    def _warn_of_shortfalls(self, wanted: Sequence[Destination], fps: float | None) -> None:
        old_fps, self._fps = self._fps, fps or self._fps
        for destination in wanted:
            is_news = self._fps != old_fps or destination not in self._sinks
            if is_news and self._fps and (shortfall := destination.shortfall(self._fps)):
                log.warning("%s: %s", destination, shortfall)

    def send(self, record: Record) -> None:
        """Raises BrokenPipeError when the only output is a pipe whose reader has left."""
        encoded: dict[object, Sequence[Any]] = {}
        for encode, destination, sink in self._routes:
            if sink.is_idle:
                continue
            if encode not in encoded:
                encoded[encode] = encode(record)
            try:
                for message in encoded[encode]:
                    sink.send(message)
            except BrokenPipeError:
                if len(self._sinks) == 1 and not self._more_results:
                    raise
                log.warning("%s: the reader has left; the other outputs go on", destination)
                self._close([self._sinks.pop(destination)])
                self._route()

    def close(self) -> None:
        sinks, self._sinks, self._routes = self._sinks, {}, []
        self._close(reversed(sinks.values()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
