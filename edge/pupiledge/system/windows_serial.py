"""Serial ports on Windows, where a port has no descriptor and is not a file."""

import errno
import os
import queue
import sys
import threading
import winreg
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import serial

assert sys.platform == "win32"

EXAMPLE = "COM3"
OPENING_ERRORS = (OSError, ValueError)
_LISTING = r"HARDWARE\DEVICEMAP\SERIALCOMM"
_LONGEST_READ_S = 0.05


def real_name(device: str) -> str:
    """os.path.realpath would open the port, which resets an Arduino."""
    return device.upper().removeprefix("\\\\.\\")


def attached_ports() -> list[str]:
    with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _LISTING) as key:
        return sorted(winreg.EnumValue(key, index)[1] for index in range(winreg.QueryInfoKey(key)[1]))
    return []


def error_number(error: Exception) -> int | None:
    """pyserial only quotes the cause. A port that is in use denies access."""
    causes = {"FileNotFoundError": errno.ENOENT, "PermissionError": errno.EBUSY}
    return next((number for name, number in causes.items() if name in str(error)), None)


class Port:
    """As `unix_serial.Port`. A thread writes, since pyserial does not tell when a write that did not wait is over."""

    def __init__(self, port: "serial.Serial") -> None:
        self._port = port
        port.timeout = _LONGEST_READ_S
        self._queue: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._queued = self._written = 0  # bytes; each is counted by one thread
        self._ended = False
        self._writer = threading.Thread(target=self._write_all, name="pupiledge-serial-writer", daemon=True)
        self._writer.start()

    def _write_all(self) -> None:
        with suppress(OSError):
            while (data := self._queue.get()) and not self._ended:
                self._port.write(data)
                self._written += len(data)
        self._ended = True

    @property
    def unsent(self) -> int:
        if self._ended:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return self._queued - self._written

    def has_room(self) -> bool:
        return True  # the caller limits `unsent`

    def write(self, data: bytes) -> bytes:
        if data:
            self._queued += len(data)
            self._queue.put(data)
        return b""

    def read(self, timeout: float) -> bytes:
        return self._port.read(self._port.in_waiting or 1)

    def close(self) -> None:
        self._ended = True
        self._queue.put(b"")
        self._port.cancel_write()
        self._writer.join(1)
        self._port.close()
