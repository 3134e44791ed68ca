"""Two Lab Streaming Layer streams: the records as numbers, and their events and marks as markers."""

import logging
import os
import re
import socket
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Self

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.records.record import Record
from pupiledge.sinks.base import Run, Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.lsl_channels import CHANNELS, Channel, values_of
from pupiledge.sinks.query import read_integer, read_options
from pupiledge.system.extras import require_pylsl
from pupiledge.system.finding import Finding

log = logging.getLogger(__name__)

WAIT_S = 15  # for a video's receiver: a stream keeps nothing for one that comes later
SECOND_STREAM_S = 1.0  # a receiver that has opened one stream has this long to open the other
FASTEST_FPS = 2000  # for a video, so that its receiver keeps up
MOST_SPEEDUP = 70  # over the video's own rate: liblsl keeps 360 s of that, so a receiver may pause for 5 s
LINGER_S = 0.25  # liblsl sends from its own threads, and drops what is left when an outlet goes
FRESH_S = 1.0  # a live frame whose `t` is this near the monotonic clock was stamped with it
_NAME = re.compile(r"\w[\w .-]{0,63}")  # receivers put it between quotes in their queries
_WHO_SEES = "anyone who can reach this machine over the network can read it"


def _load(purpose: str) -> Any:
    """pylsl, with nothing opened yet."""
    if (path := os.environ.get("LSLAPICFG")) and not (os.path.isfile(path) and os.access(path, os.R_OK)):
        # liblsl would go on with its defaults, and announce to the whole network what the file may have confined.
        raise PupiledgeError(f"LSLAPICFG names {path}, which cannot be read: correct it or unset it")
    return require_pylsl(purpose)


@dataclass(frozen=True)
class LslDestination(Destination):
    wait: int = WAIT_S

    kind = "lsl"
    takes_records = True

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        if not _NAME.fullmatch(address):
            raise UsageError("write lsl:NAME, with a name of up to 64 letters, digits, spaces, dots and hyphens")
        wait = read_options(query, "wait").get("wait", str(WAIT_S))
        return cls("lsl", address, wait=read_integer("wait", wait, 0, 3600))

    def __str__(self) -> str:
        return f"lsl:{self.target}"

    @property
    def place(self) -> Hashable:
        return self.kind, self.target

    def open(self, run: Run) -> Sink:
        return LslSink(self, run)

    def check(self, fps: float) -> Iterator[Finding]:
        try:
            version = _load("this output").library_version()
        except PupiledgeError as error:
            cause, _, cure = str(error).rpartition(": ")
            yield Finding("problem", str(self), cause, cure)
        else:
            yield Finding("ok", str(self), f"pylsl has loaded liblsl {version // 100}.{version % 100}")
            yield Finding("note", str(self), _WHO_SEES, "on a shared network, see docs/guides/lsl.md")


class FrameClock:
    """Puts each frame's `t` on LSL's clock."""

    def __init__(self, run: Run, lsl_clock: Callable[[], float]) -> None:
        self._run = run
        self._lsl_ahead = min(lsl_clock() - earlier for earlier in (run.clock.monotonic() for _ in range(5)))
        self._origin, self._t = 0.0, inf

    def offset(self, t: float) -> float:
        """What to add to this frame's times."""
        age = self._run.clock.monotonic() - t
        if self._run.live and abs(age) < FRESH_S:
            self._origin = 0.0
        elif t <= self._t:  # a video and the demo count from their own start, and a reload can start one anew
            self._origin = age
        self._t = t
        return self._origin + self._lsl_ahead


def _outlet(pylsl: Any, name: str, type: str, channels: Sequence[Channel], format: str, fps: float | None) -> Any:
    source_id = f"pupiledge:{name}@{socket.gethostname()}"  # by which a receiver takes it up again after a restart
    info = pylsl.StreamInfo(name, type, len(channels), fps or pylsl.IRREGULAR_RATE, format, source_id)
    info.desc().append_child("acquisition").append_child_value("model", "pupiledge")
    # Without this, readers of a recording would space the samples evenly, though a camera can miss frames.
    info.desc().append_child("synchronization").append_child_value("can_drop_samples", "true")
    described = info.desc().append_child("channels")
    for channel in channels:
        element = described.append_child("channel")
        for key, text in channel._asdict().items():
            if text:
                element.append_child_value(key, text)
    return pylsl.StreamOutlet(info)


class LslSink(Sink):
    def __init__(self, destination: LslDestination, run: Run) -> None:
        self._destination, self._clock = destination, run.clock
        self._live, self._awaits_receiver, self._due = run.live, destination.wait > 0, -inf
        self._period = 1 / min(FASTEST_FPS, MOST_SPEEDUP * (run.fps or inf))
        pylsl, name = _load(str(destination)), destination.target
        try:
            self._outlets = [
                _outlet(pylsl, name, "Gaze", CHANNELS, "double64", run.fps),
                _outlet(pylsl, f"{name}-events", "Markers", [Channel("event", "Marker", "")], "string", None),
            ]
        except RuntimeError as error:
            raise PupiledgeError(f"{destination}: liblsl could not open a stream; its log says why") from error
        self._frame_clock = FrameClock(run, pylsl.local_clock)
        self._warned = False
        log.info("%s: %s", destination, _WHO_SEES)

    def _is_read(self, by: Callable[[Iterator[bool]], bool] = any) -> bool:
        return by(outlet.have_consumers() for outlet in self._outlets)

    def _wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = self._clock.monotonic() + seconds
        while not (met := condition()) and self._clock.monotonic() < deadline:
            self._clock.sleep(0.02)
        return met

    def _await_receiver(self) -> None:
        log.info("%s: waiting up to %d s for a receiver", self._destination, self._destination.wait)
        if self._wait_until(self._is_read, self._destination.wait):
            self._wait_until(lambda: self._is_read(all), SECOND_STREAM_S)
        else:
            log.warning("%s: no receiver came, so these records reach nobody; ?wait= allows longer", self._destination)

    def _pace(self) -> None:
        """A video can wait, and liblsl cannot say how far behind a receiver is."""
        if self._awaits_receiver:
            self._awaits_receiver = False
            self._await_receiver()
        now = self._clock.monotonic()
        if now < self._due and self._is_read():
            self._clock.sleep(self._due - now)
        self._due = min(max(self._due, now - 0.01), now + 0.01) + self._period

    def send(self, record: Record) -> None:
        if not self._live:
            self._pace()
        sample, offset = record.sample, self._frame_clock.offset(record.t)
        self._push(record, offset)
        for other in sample.others:
            self._push(record.of_other(other, record.seq, None), offset)
        if sample.face and not (sample.gaze or self._warned):
            self._warned = True
            log.warning("%s: gaze and head are NaN, because this bundle gives neither", self._destination)

    def _push(self, record: Record, offset: float) -> None:
        numbers, markers = self._outlets
        numbers.push_sample(values_of(record), record.t + offset)
        for kind, start, _ in record.sample.events:
            markers.push_sample([kind if record.user else f"{kind}/{record.sample.id}"], start + offset)
        for mark in record.marks:
            markers.push_sample([mark], record.t + offset)

    def close(self, deadline: float) -> None:
        if self._is_read():
            self._clock.sleep(max(0.0, min(LINGER_S, deadline - self._clock.monotonic())))
        self._outlets.clear()  # pylsl ends a stream when its outlet is deleted
