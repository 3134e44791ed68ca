"""Living under systemd: its notify protocol, its journal, and our own unit."""

import contextlib
import logging
import os
import socket
import time
from pathlib import Path

UNIT = "pupiledge.service"
OWN_GROUPS = Path("/proc/self/cgroup")
_PROPERTIES = "LoadState,ActiveState,UnitFileState,StatusText,ExecMainStatus"
NOT_RECORDING = "; NOT RECORDING: "

_alarms: dict[object, str] = {}  # like the status line that shows them, they belong to the whole process


def raise_alarm(recording: object, cause: str) -> None:
    """Until it is cleared, the service's status says that this recording has stopped, and `doctor` reads it there."""
    _alarms[recording] = cause


def clear_alarm(recording: object) -> None:
    _alarms.pop(recording, None)


def supervised() -> bool:
    """Whether a service manager started this process and expects to hear from it."""
    return bool(os.environ.get("NOTIFY_SOCKET"))


def is_journal(descriptor: int) -> bool:
    """Children inherit JOURNAL_STREAM even when redirected, so it is compared with the descriptor (systemd.exec)."""
    try:
        status = os.fstat(descriptor)
    except OSError:
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


class JournalFormatter(logging.Formatter):
    """Leads each message with its priority as in sd-daemon(3), so that `journalctl -p warning` finds trouble."""

    def format(self, record: logging.LogRecord) -> str:
        priority = 3 if record.levelno >= logging.ERROR else 4 if record.levelno >= logging.WARNING else 6
        return f"<{priority}>{super().format(record)}"


def unit_properties(unit: str) -> dict[str, str]:
    """Empty where systemd is not running."""
    import subprocess

    try:
        command = ["systemctl", "show", f"--property={_PROPERTIES}", "--", unit]
        shown = subprocess.run(command, capture_output=True, text=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return {}
    return dict(line.split("=", 1) for line in shown.splitlines() if "=" in line)


def service_holds_camera() -> bool:
    """Whether our unit is running, and this process is not part of it.

    A running service has the camera, or takes it when it appears. Its descriptors are closed to other users.
    """
    if not OWN_GROUPS.exists() or f"/{UNIT}\n".encode() in OWN_GROUPS.read_bytes():
        return False
    return unit_properties(UNIT).get("ActiveState") in ("active", "reloading")


class Notifier:
    """The messages of sd_notify(3). Without NOTIFY_SOCKET it does nothing. It never raises."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) if address else None
        limit_us = os.environ.get("WATCHDOG_USEC", "")
        self._watchdog_period = min(1.0, int(limit_us) / 4e6) if limit_us.isdecimal() else 1.0
        self._watchdog_due = 0.0

    def _send(self, message: str, *, vital: bool = False) -> None:
        if self._socket is not None:
            with contextlib.suppress(OSError):
                self._socket.settimeout(0.25 if vital else 0)  # a routine message is soon sent again
                self._socket.sendto(message.encode(errors="replace"), self._address)

    def ready(self) -> None:
        self._send("READY=1", vital=True)

    def reloading(self) -> None:
        self._send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._send("STOPPING=1", vital=True)

    def status(self, text: str) -> None:
        text = NOT_RECORDING.join([text, *_alarms.copy().values()])
        self._send("STATUS=" + text.replace("\n", " "))

    def feed_watchdog(self) -> None:
        """Cheap enough to call for every frame."""
        if (now := time.monotonic()) >= self._watchdog_due:
            self._watchdog_due = now + self._watchdog_period
            self._send("WATCHDOG=1")

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
