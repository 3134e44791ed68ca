"""Writing a file without harming the one that is there."""

import functools
import glob
import itertools
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pupiledge.errors import UsageError
from pupiledge.system import host


def check_target(path: Path, inputs: Iterable[str | Path], *, overwrite: bool) -> None:
    """Refuse to write a file over one of the inputs, or unasked over anything else."""
    if fault := host.fault_of_name(path):
        raise UsageError(f"{path}: {fault}")
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file")
    if not path.parent.is_dir():
        raise UsageError(f"{path}: there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise UsageError(f"{path}: no permission to write in {path.parent}")
    if path.exists():
        if any(os.path.exists(source) and path.samefile(source) for source in inputs):
            raise UsageError(f"{path} is being read; write to another file")
        if not overwrite:
            raise UsageError(f"{path} exists; choose another name or add --overwrite")


def numbered_names(path: str | Path) -> Iterator[str]:
    """NAME-2.csv, NAME-3.csv and so on, for when NAME.csv is taken."""
    stem, suffix = os.path.splitext(path)
    return (f"{stem}-{number}{suffix}" for number in itertools.count(2))


def _scratch_prefix() -> str:
    """Names the machine, because a process number means nothing to another one that shares the folder."""
    return f".pupiledge-{host.machine_name()}-"


def remove_abandoned_scratch(folder: Path) -> None:
    for scratch in folder.glob(f"{glob.escape(_scratch_prefix())}*"):
        if found := re.match(r"(\d{1,9})-\d+\.part", scratch.name.removeprefix(_scratch_prefix())):
            with suppress(OSError):  # another user's process or file
                if host.process_has_ended(int(found[1])):
                    scratch.unlink()


_tidy_once = functools.cache(remove_abandoned_scratch)  # or writing n pictures would list their folder n times


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it takes the place of `path` if the block ends well.

    If the process is killed first, the next one that writes in this folder removes the scratch file.
    """
    _tidy_once(path.parent.absolute())
    stem = zlib.crc32(os.fsencode(path.stem))  # short whatever the name, and shared by the two files of a bundle
    scratch = path.with_name(f"{_scratch_prefix()}{os.getpid()}-{stem}.part{path.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:  # Windows syncs only what is open for writing
            os.fsync(written.fileno())
        host.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_without_trace(path: Path) -> Iterator[Path]:
    """As `replacing`, but the scratch file is in no folder, so that a kill or a power cut leaves nothing at all.

    Its path has no suffix and works only in this process.
    """
    with replacing(path) as scratch, ExitStack() as opened:
        try:
            unnamed = os.open(path.parent, getattr(os, "O_TMPFILE", 0) | os.O_RDWR, 0o666)
        except OSError:  # Windows, macOS, FAT and NFS have no such files
            unnamed = None
        if unnamed is None:
            yield scratch
            return
        opened.callback(os.close, unnamed)
        handle = Path(f"/proc/self/fd/{unnamed}")
        yield handle
        os.fsync(unnamed)  # the slow part, so before it has a name
        os.link(handle, scratch, src_dir_fd=unnamed)  # only with a descriptor does Python follow the link in /proc
