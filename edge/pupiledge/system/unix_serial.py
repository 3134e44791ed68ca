"""Serial ports on Linux and macOS. `windows_serial.py` has the same names."""

import errno
import glob
import os
import select
import sys
import termios
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import serial

EXAMPLE = "/dev/cu.usbmodem1101" if sys.platform == "darwin" else "/dev/serial0"
OPENING_ERRORS = (OSError, ValueError, termios.error)


def real_name(device: str) -> str:
    return os.path.realpath(device)


def attached_ports() -> list[str]:
    usual = ("/dev/ttyACM*", "/dev/ttyUSB*", "/dev/cu.*usb*")
    return sorted(glob.glob("/dev/serial/by-id/*") or [port for pattern in usual for port in glob.glob(pattern)])


def error_number(error: Exception) -> int | None:
    return getattr(error, "errno", None)


class Port:
    """An open port. All but `close` raise OSError once it is lost."""

    def __init__(self, port: "serial.Serial") -> None:
        self._port = port

    @property
    def unsent(self) -> int:
        return self._port.out_waiting

    def has_room(self) -> bool:
        return bool(select.select([], [self._port], [], 0)[1])

    def write(self, data: bytes) -> bytes:
        """Return what did not fit. pyserial's own write blocks or spins when the buffer is full."""
        try:
            return data[os.write(self._port.fileno(), data) :]
        except BlockingIOError:
            return data

    def read(self, timeout: float) -> bytes:
        """What has come, as soon as there is any. It may give up before `timeout`."""
        if not select.select([self._port], [], [], timeout)[0]:
            return b""
        if data := os.read(self._port.fileno(), 4096):
            return data
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    def close(self) -> None:
        with suppress(OSError, termios.error):
            if self._port.out_waiting:  # closing would wait for a receiver that has stopped
                self._port.reset_output_buffer()
        with suppress(OSError):
            self._port.close()
