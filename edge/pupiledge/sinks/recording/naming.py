"""Opening a recording's files without harming earlier ones."""

import errno
import itertools
import os
import re
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sinks.recording.syncing import sync_folder
from pupiledge.sinks.stream import OpenFile
from pupiledge.system import host
from pupiledge.system.files import numbered_names

TIME_FIELD = "{time}"


def _claim(path: str, overwrite: bool) -> OpenFile | None:
    """None if `path` holds a recording that must stay, or is being recorded to."""
    created = not os.path.lexists(path)
    try:
        descriptor = host.open_to_append(path)
    except OSError as error:
        cause = "nothing reads from this named pipe" if error.errno == errno.ENXIO else error.strerror
        raise PupiledgeError(f"cannot record to {path}: {cause}") from error
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        return OpenFile(path, descriptor)
    try:
        host.lock(descriptor)
        if overwrite or os.fstat(descriptor).st_size == 0:
            return OpenFile(path, descriptor, created, replace=True)
    except BlockingIOError:
        pass
    os.close(descriptor)
    return None


def _claim_any(paths: Iterable[str]) -> OpenFile:
    return next(file for path in paths if (file := _claim(path, overwrite=False)))


def _last_number(path: Path) -> int:
    """1 for NAME.csv, 2 for NAME-2.csv and so on; 0 if there is none."""
    numbered = re.compile(rf"{re.escape(path.stem)}(?:-([0-9]{{1,6}}))?{re.escape(path.suffix)}")
    try:
        return max(
            (int(match[1] or 1) for match in map(numbered.fullmatch, os.listdir(path.parent)) if match), default=0
        )
    except OSError:  # opening will say what is wrong
        return 0


def _with_time(pattern: str) -> str:
    return pattern.replace(TIME_FIELD, time.strftime("%Y-%m-%d_%H%M%S"))


def open_first(pattern: str, *, overwrite: bool, unattended: bool) -> OpenFile:
    """If the name is taken and either holds {time} or nobody is there to pick another, use NAME-2, NAME-3 and so on.

    A time alone would not do: a Pi has no clock battery, so it can start twice at the same time.
    """
    path, timed = _with_time(pattern), TIME_FIELD in pattern
    if file := _claim(path, overwrite and not timed):
        return file
    if timed or unattended:
        return _claim_any(numbered_names(path))
    if overwrite:
        raise UsageError(f"{path} is being recorded to already")
    raise UsageError(f"{path} exists: choose another name, put {TIME_FIELD} in the name, or pass --overwrite")


def open_next(pattern: str) -> OpenFile:
    """The next file of a series. The numbers of files that were deleted are not used again, so the order holds."""
    path = _with_time(pattern)
    return _claim_any(itertools.islice(itertools.chain([path], numbered_names(path)), _last_number(Path(path)), None))


def _restore_folder(folder: Path, device: int) -> None:
    """Only on the disk that it was on: the folder of an unplugged disk must not appear on the system's."""
    missing = list(itertools.takewhile(lambda each: not each.exists(), (folder, *folder.parents)))
    if missing and missing[-1].parent.stat().st_dev == device:
        folder.mkdir(parents=True, exist_ok=True)
        for made in missing:
            sync_folder(str(made.parent))


def open_again(path: str, device: int) -> OpenFile | None:
    """A new file in the place of one that is gone, or the empty one that logrotate has put there."""
    with suppress(OSError, PupiledgeError):
        _restore_folder(Path(path).parent, device)
        if os.path.isfile(path) or not os.path.exists(path):
            return _claim(path, overwrite=False)
    return None
