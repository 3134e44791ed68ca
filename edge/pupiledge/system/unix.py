"""Files and processes on Linux and macOS. `windows.py` has the same names, and `host` is the one that applies."""

import fcntl
import os
from pathlib import Path

replace = os.replace


def machine_name() -> str:
    return os.uname().nodename


def process_has_ended(pid: int) -> bool:
    """Raises OSError if it is another user's."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def user_state_folder() -> Path:
    return Path(os.path.expanduser("~/.local/state"))


def fault_of_name(path: str | Path) -> str | None:
    return None


def open_to_append(path: str) -> int:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK  # or a named pipe would wait for its reader
    descriptor = os.open(path, flags, 0o666)
    os.set_blocking(descriptor, True)
    return descriptor


def is_broken_pipe(error: OSError, descriptor: int) -> bool:
    return isinstance(error, BrokenPipeError)


def lock(descriptor: int) -> None:
    """Mark a file as ours until it is closed, or raise BlockingIOError. Others can still read it."""
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def delete_unless_locked(path: Path) -> None:
    """Raises BlockingIOError if it is locked."""
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        path.unlink()


def delete_and_close(path: str, descriptor: int) -> None:
    try:
        os.unlink(path)  # while it is locked, so that no other run has begun to use it
    finally:
        os.close(descriptor)


def free_and_total_bytes(path: str, descriptor: int | None) -> tuple[int, int]:
    """Of the disk that holds `path`. Its descriptor, if it is open, still counts after a move."""
    disk = os.statvfs(path if descriptor is None else descriptor)
    return disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize
