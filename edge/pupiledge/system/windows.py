"""The names of `unix.py`, on Windows. There a file that is open cannot be deleted, moved or replaced."""

import ctypes
import errno
import msvcrt
import os
import shutil
import stat
import sys
from pathlib import Path

assert sys.platform == "win32"

_SYNCHRONIZE = 0x100000  # the least right that a process can be opened with
_ERROR_SHARING_VIOLATION, _ERROR_INVALID_PARAMETER = 32, 87
_LOCKED_BYTE = 1 << 40  # past any record, because a lock here keeps readers out too
_REFUSED = "another program has it open, or there is no permission"


def machine_name() -> str:
    return os.environ.get("COMPUTERNAME", "")


def process_has_ended(pid: int) -> bool:
    """Here os.kill(pid, 0) would send Ctrl-C."""
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.OpenProcess.restype = ctypes.c_void_p
    if handle := kernel.OpenProcess(_SYNCHRONIZE, False, pid):
        # An ended process can be opened for as long as its parent holds it. Waiting for it then gives 0 at once.
        has_ended = kernel.WaitForSingleObject(ctypes.c_void_p(handle), 0) == 0
        kernel.CloseHandle(ctypes.c_void_p(handle))
        return bool(has_ended)
    return ctypes.get_last_error() == _ERROR_INVALID_PARAMETER


def user_state_folder() -> Path:
    return Path(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local"))


def fault_of_name(path: str | Path) -> str | None:
    """With a colon, NTFS would put the content in a hidden stream of a file that looks empty."""
    return "on Windows a file's name cannot hold a colon" if ":" in os.path.basename(path) else None


def replace(source: Path, target: Path) -> None:
    try:
        os.replace(source, target)
    except PermissionError as error:
        raise PermissionError(errno.EACCES, _REFUSED, str(target)) from error


def open_to_append(path: str) -> int:
    if fault := fault_of_name(path):
        raise OSError(errno.EINVAL, fault, path)
    try:
        return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_BINARY, 0o666)
    except PermissionError as error:
        raise PermissionError(errno.EACCES, _REFUSED, path) from error


def is_broken_pipe(error: OSError, descriptor: int) -> bool:
    return error.errno in (errno.EPIPE, errno.EINVAL) and stat.S_ISFIFO(os.fstat(descriptor).st_mode)


def lock(descriptor: int) -> None:
    os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
    try:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    except PermissionError as error:
        raise BlockingIOError from error
    finally:
        os.lseek(descriptor, 0, os.SEEK_END)


def delete_unless_locked(path: Path) -> None:
    try:
        path.unlink()
    except PermissionError as error:
        if error.winerror == _ERROR_SHARING_VIOLATION:
            raise BlockingIOError from error
        raise


def delete_and_close(path: str, descriptor: int) -> None:
    os.close(descriptor)
    os.unlink(path)


def free_and_total_bytes(path: str, descriptor: int | None) -> tuple[int, int]:
    disk = shutil.disk_usage(path if descriptor is None else os.path.dirname(path))
    return disk.free, disk.total
