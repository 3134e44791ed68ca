"""Records on a serial port: whole, fresh, and again after an unplug."""

import os
import select
import termios
import threading
import time
from contextlib import suppress

import serial

from pupiledge.errors import PupiledgeError
from pupiledge.records import binary, lines
from pupiledge.sinks.base import FIRST_TRY_S, RETRY_FIRST_S, RETRY_LONGEST_S, Trouble
from pupiledge.sinks.destination import Destination
from pupiledge.system.serial_port import BITS_PER_BYTE, open_port

LONGEST_QUEUE_S = 0.03  # a live record that would wait longer for the wire is left out
STALLED_S = 1.0  # a file's records wait for the wire, but no longer than this for a receiver that has stopped
_USUAL_BAUDS = (9600, 19_200, 38_400, 57_600, 115_200, 230_400, 460_800, 921_600)


def baud_shortfall(destination: Destination, fps: float) -> str | None:
    """What to tell the user if the baud rate cannot carry `fps` records a second."""
    bits = BITS_PER_BYTE * (binary.SIZE if destination.format == "binary" else lines.LONGEST)
    if bits * fps <= destination.baud:
        return None
    enough = next((baud for baud in _USUAL_BAUDS if baud >= bits * fps), round(bits * fps))
    return (
        f"{destination.baud} baud carries about {destination.baud / bits:.0f} records a second, not {fps:g}, "
        f"so some will be left out; use baud={enough}"
    )


def _has_room(port: serial.Serial) -> bool:
    """Asking first keeps a full buffer from ending in part of a record, which a stop would leave there."""
    poller = select.poll()
    poller.register(port, select.POLLOUT)
    return bool(poller.poll(0))


class SerialSink:
    """The frame loop writes to the port; a thread opens and closes it, because both can block."""

    failed = False

    def __init__(self, destination: Destination, *, live: bool) -> None:
        self._destination = destination
        self._live = live
        self._trouble = Trouble(destination)
        self._port: serial.Serial | None = None
        self._unfinished = b""  # the end of a record that the driver took only in part
        self._wire_free_at = 0.0
        self._stalled = False
        self._released = threading.Event()
        self._closed = threading.Event()
        tried = threading.Event()
        self._keeper = threading.Thread(target=self._keep_open, args=(tried,), name="pupiledge-serial", daemon=True)
        self._keeper.start()
        tried.wait(FIRST_TRY_S)

    def _keep_open(self, tried: threading.Event) -> None:
        retry = RETRY_FIRST_S
        while not self._closed.is_set():
            try:
                port = open_port(self._destination.target, self._destination.baud, exclusive=True)
            except PupiledgeError as error:
                self._trouble.report(f"{error}; still trying", lost=0)
                tried.set()
                retry = min(2 * retry, RETRY_LONGEST_S)
            else:
                self._lend(port, tried)
                retry = RETRY_FIRST_S
            self._closed.wait(retry)

    def _lend(self, port: serial.Serial, tried: threading.Event) -> None:
        """Let the frame loop write to `port` until it fails or the output is closed."""
        self._released.clear()
        self._unfinished = b""
        self._port = port
        tried.set()
        if not self._closed.is_set():
            self._released.wait()
        with suppress(OSError, termios.error):
            if port.out_waiting:  # closing would wait for a receiver that has stopped
                port.reset_output_buffer()
        with suppress(OSError):
            port.close()

    def _release(self) -> None:
        self._port = None
        self._released.set()

    @staticmethod
    def _write(port: serial.Serial, data: bytes) -> bytes:
        """Return what did not fit. pyserial's own write blocks or spins when the buffer is full."""
        try:
            return data[os.write(port.fileno(), data) :]
        except BlockingIOError:
            return data

    def _offer(self, port: serial.Serial, data: bytes) -> bool:
        if self._unfinished:
            self._unfinished = self._write(port, self._unfinished)
        now = time.monotonic()
        byte_time = BITS_PER_BYTE / self._destination.baud
        # A USB adapter's own buffer is not in out_waiting, so for live records the time on the wire is reckoned too.
        queued = max(self._wire_free_at - now if self._live else 0, port.out_waiting * byte_time)
        if self._unfinished or queued > LONGEST_QUEUE_S or not _has_room(port):
            return False
        rest = self._write(port, data)
        if len(rest) == len(data):
            return False
        self._unfinished = rest
        self._wire_free_at = max(self._wire_free_at, now) + len(data) * byte_time
        return True

    def _offer_patiently(self, port: serial.Serial, data: bytes) -> bool:
        wire_time = lines.LONGEST * BITS_PER_BYTE / self._destination.baud
        deadline = time.monotonic() + (0 if self._stalled else STALLED_S + wire_time)
        while not (taken := self._offer(port, data)) and time.monotonic() < deadline:
            time.sleep(0.002)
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
            while port and (self._unfinished or port.out_waiting) and time.monotonic() < deadline:
                self._unfinished = self._write(port, self._unfinished)
                time.sleep(0.005)
        self._closed.set()
        self._release()
        self._keeper.join(max(0, deadline - time.monotonic()))
