"""Writing a file without harming the one that is there."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pupiledge.errors import UsageError


def check_target(path: Path, inputs: Iterable[str | Path], *, overwrite: bool) -> None:
    """Refuse to write a file over one of the inputs, or unasked over anything else."""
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it takes the place of `path` if the block ends well."""
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.part{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
