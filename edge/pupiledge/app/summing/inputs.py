"""From the files that were named to sittings with names."""

import logging
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pupiledge.behaviour.summary.soundness import checked
from pupiledge.errors import UsageError
from pupiledge.receiving.recordings.reading import Recording, in_order
from pupiledge.receiving.recordings.sittings import Sitting, sittings_of
from pupiledge.records.block import Block
from pupiledge.records.fields import Field
from pupiledge.system.names import with_wildcards_expanded
from pupiledge.viewers.documents.summary_table import is_summary

log = logging.getLogger(__name__)


def recording_paths(given: Sequence[Path], tables_of: Callable[[Path], list[Path]]) -> list[Path]:
    """A wildcard also catches the trials and areas that lie beside the recordings."""
    paths, named = [], in_order(with_wildcards_expanded(given))
    tables = {table.resolve() for path in named for table in tables_of(path) if table.resolve() != path.resolve()}
    for path in named:
        if path.is_dir():
            raise UsageError(f"{path} is a folder; name the recordings in it, as in {path / '*.csv'}")
        if not path.exists():
            raise UsageError(f"{path}: there is no such file")
        if is_summary(path):  # *.csv matches the last run's table
            log.warning("left out, as it is a summary: %s", path)
        elif path.resolve() not in tables:
            paths.append(path)
    if not paths:
        raise UsageError("name a recording")
    return paths


@contextmanager
def opened_sittings(paths: Sequence[Path], fields: Sequence[Field]) -> Iterator[list[Sitting]]:
    """A recording is read more than once, so what comes through a pipe is kept until the block ends."""
    with tempfile.TemporaryDirectory() as folder:

        def stored(number: int, path: Path) -> Path:
            if path.is_file():
                return path
            with path.open("rb") as pipe, Path(folder, str(number)).open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
            return Path(copy.name)

        yield sittings_of(Recording(path, fields, stored(number, path)) for number, path in enumerate(paths))


def blocks_of(recording: Recording) -> Iterator[Block]:
    return checked(str(recording.path), recording)


def sitting_names(files: Sequence[str]) -> list[str]:
    """From the name of each one's first file, less the folders that all share, and its suffix if that is not needed."""
    shared = len(os.path.commonprefix([file.split("/")[:-1] for file in files]))  # noqa: RUF071
    files = [file.split("/", shared)[-1] for file in files]
    stems = [file.removesuffix(Path(file).suffix) for file in files]
    uses = Counter(stems)
    return [stem if uses[stem] == 1 else file for stem, file in zip(stems, files, strict=True)]


def damage(recording: Recording, name: str) -> Iterator[str]:
    """Of one that has been read."""
    if recording.damaged:
        log.error("%s is damaged, first at %s", recording.path, recording.first_damage)
        yield f"{name}: lines that hold no record, and are left out: {recording.damaged:,}."
    if recording.torn:
        yield f"{name}: the last line is unfinished, and is left out."
