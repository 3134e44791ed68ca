"""Records on a serial port: whole, fresh, and again after an unplug."""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.records import binary, chosen, lines
from pupiledge.sinks.base import FIRST_TRY_S, RETRY_LONGEST_S, Run, Sink, Trouble
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.query import read_choice, read_fields, read_integer, read_options
from pupiledge.sinks.serial_checks import port_problems
from pupiledge.system.finding import Finding
from pupiledge.system.retrying import keep_trying
from pupiledge.system.serial_port import BITS_PER_BYTE, open_port, ports, warn_of_debug_socket

DEFAULT_BAUD = 115_200
LONGEST_QUEUE_S = 0.03  # a live record that would wait longer for the wire is left out
STALLED_S = 1.0  # a file's records wait for the wire, but no longer than this for a receiver that has stopped
_USUAL_BAUDS = (9600, 19_200, 38_400, 57_600, 115_200, 230_400, 460_800, 921_600)


@dataclass(frozen=True)
class SerialDestination(Destination):
    baud: int = DEFAULT_BAUD

    kind = "serial"
    turn = 1
    opens_last = True  # opening resets an Uno, and the port may be held by the output that this one replaces

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        if not address.strip("/"):
            raise UsageError(f"name the device, as in serial:{ports.EXAMPLE}")
        options = read_options(query, "baud", "format", "fields")
        baud = read_integer("baud", options.get("baud", str(DEFAULT_BAUD)), 300, 12_000_000)
        device = re.sub("^/+", "/", address)
        return cls(read_choice(options, "format", "lines", "binary"), device, baud, fields=read_fields(options))

    def __str__(self) -> str:
        return f"serial:{self.target}"

    @property
    def place(self) -> str:
        return ports.real_name(self.target)

    def open(self, run: Run) -> Sink:
        warn_of_debug_socket(self.target)
        return SerialSink(self, run)

    @property
    def _record_size(self) -> int:
        if self.format == "binary":
            return chosen.binary_size(len(self.fields)) if self.fields else binary.SIZE
        return chosen.usual_line_size(self.fields) if self.fields else lines.LONGEST

    def shortfall(self, fps: float) -> str | None:
        bits = BITS_PER_BYTE * self._record_size
        if bits * fps <= self.baud:
            return None
        enough = next((baud for baud in _USUAL_BAUDS if baud >= bits * fps), round(bits * fps))
        return (
            f"{self.baud} baud carries about {self.baud / bits:.0f} records a second, not {fps:g}, "
            f"so some will be left out; use baud={enough}"
        )

    def check(self, fps: float) -> Iterator[Finding]:
        findings = [Finding("problem", str(self), *problem) for problem in port_problems(self.target)]
        if shortfall := self.shortfall(fps):
            findings.append(Finding("problem", str(self), shortfall))
        yield from findings or [Finding("ok", str(self), f"{self.place} at {self.baud} baud")]


class SerialSink(Sink):
    """The frame loop writes to the port; a thread opens and closes it, because both can block."""

    def __init__(self, destination: SerialDestination, run: Run) -> None:
        self._destination = destination
        self._live, self._clock = run.live, run.clock
        self._trouble = Trouble(destination, run.clock)
        self._port: ports.Port | None = None
        self._unfinished = b""  # the end of a record that the driver took only in part
        self._wire_free_at = 0.0
        self._stalled = False
        self._released = threading.Event()
        self._closed = threading.Event()
        tried = threading.Event()
        opening = (lambda: self._open_and_lend(tried), self._closed, RETRY_LONGEST_S)
        self._keeper = threading.Thread(target=keep_trying, args=opening, name="pupiledge-serial", daemon=True)
        self._keeper.start()
        tried.wait(FIRST_TRY_S)

    def _open_and_lend(self, tried: threading.Event) -> bool:
        try:
            port = open_port(self._destination.target, self._destination.baud, exclusive=True)
        except PupiledgeError as error:
            self._trouble.report(f"{error}; still trying", lost=0)
            tried.set()
            return False
        self._lend(port, tried)
        return True

    def _lend(self, port: ports.Port, tried: threading.Event) -> None:
        """Let the frame loop write to `port` until it fails or the output is closed."""
        self._released.clear()
        self._unfinished = b""
        self._port = port
        tried.set()
        if not self._closed.is_set():
            self._released.wait()
        port.close()

    def _release(self) -> None:
        self._port = None
        self._released.set()

    def _offer(self, port: ports.Port, data: bytes) -> bool:
        if self._unfinished:
            self._unfinished = port.write(self._unfinished)
        now = self._clock.monotonic()
        byte_time = BITS_PER_BYTE / self._destination.baud
        # A USB adapter's own buffer is not in out_waiting, so for live records the time on the wire is reckoned too.
        queued = max(self._wire_free_at - now if self._live else 0, port.unsent * byte_time)
        # Asking for room keeps a full buffer from ending in part of a record, which a stop would leave there.
        if self._unfinished or queued > LONGEST_QUEUE_S or not port.has_room():
            return False
        rest = port.write(data)
        if len(rest) == len(data):
            return False
        self._unfinished = rest
        self._wire_free_at = max(self._wire_free_at, now) + len(data) * byte_time
        return True

    def _offer_patiently(self, port: ports.Port, data: bytes) -> bool:
        wire_time = max(len(data), lines.LONGEST) * BITS_PER_BYTE / self._destination.baud
        deadline = self._clock.monotonic() + (0 if self._stalled else STALLED_S + wire_time)
        while not (taken := self._offer(port, data)) and self._clock.monotonic() < deadline:
            self._clock.sleep(0.002)
        self._stalled = not taken
        return taken

    def send(self, data: bytes) -> None:
        port = self._port
        if port is None:
            self._trouble.count_loss()
            return
        try:
            if (self._offer if self._live else self._offer_patiently)(port, data):
                self._trouble.delivered()
            else:
                self._trouble.report("the port does not keep up; records are left out")
        except OSError as error:
            self._trouble.report(f"the port is lost ({error.strerror}); waiting for it to come back")
            self._release()

    def close(self, deadline: float) -> None:
        port = self._port
        with suppress(OSError):
            while port and (self._unfinished or port.unsent) and self._clock.monotonic() < deadline:
                self._unfinished = port.write(self._unfinished)
                self._clock.sleep(0.005)
        self._closed.set()
        self._release()
        self._keeper.join(max(0, deadline - self._clock.monotonic()))
