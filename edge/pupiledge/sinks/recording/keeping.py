"""Deleting a recording's oldest files, and no others.

A name does not prove whose a file is, nor a date how old: a Pi's clock can go back. So a list beside the files holds
them in the order they were made, each with a checksum of its beginning.
"""

import json
import logging
import math
import os
import stat
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pupiledge.sinks.recording.syncing import sync_folder
from pupiledge.system import host
from pupiledge.system.files import replacing

log = logging.getLogger(__name__)

_LONGEST_BEGINNING = 65_536


class Entry(NamedTuple):
    name: str
    length: int  # of its beginning: the header and the first record
    checksum: int


class Keeper:
    def __init__(self, pattern: str, kept_bytes: float) -> None:
        self._folder = Path(pattern).parent
        self._list = self._folder / f".{Path(pattern).name}.kept"
        self._kept_bytes = kept_bytes
        self._unsaved: list[Entry] = []
        self._surveyed_for: str | None = None
        self._allowance = 0.0  # the size that the file in use may reach before another must go

    def _entries(self) -> list[Entry]:
        """Oldest first. A name that was used again counts as new."""
        try:
            rows = json.loads(self._list.read_bytes())
            saved = [Entry(str(name), int(length), int(checksum)) for name, length, checksum in rows]
        except FileNotFoundError:
            saved = []
        except (OSError, ValueError, TypeError, OverflowError):
            log.warning("%s cannot be read, so the files that it listed will not be deleted", self._list)
            saved = []
        by_name: dict[str, Entry] = {}
        for entry in saved + self._unsaved:
            by_name.pop(entry.name, None)
            by_name[entry.name] = entry
        return list(by_name.values())

    def _size_if_ours(self, entry: Entry) -> int | None:
        """None if it is gone, or is no longer the file that we wrote."""
        path = self._folder / entry.name
        with suppress(OSError, ValueError):
            status = path.lstat()
            if path.name == entry.name and stat.S_ISREG(status.st_mode) and 0 < entry.length <= _LONGEST_BEGINNING:
                with path.open("rb") as file:
                    if zlib.crc32(file.read(entry.length)) == entry.checksum:
                        return status.st_size
        return None

    def _delete(self, entry: Entry) -> bool:
        path = self._folder / entry.name
        try:
            host.delete_unless_locked(path)
        except BlockingIOError:  # another run is recording to it
            return False
        except OSError as error:
            log.warning("cannot delete %s (%s)", path, error.strerror)
            return False
        log.info("deleted %s, the oldest file of its recording", path)
        return True

    def make_room(self, path: str, size: int) -> None:
        """Delete until the file in use, at `path`, can grow to `size`."""
        if path == self._surveyed_for and size <= self._allowance:
            return
        earlier = (entry for entry in self._entries() if entry.name != os.path.basename(path))
        sizes = {entry: found for entry in earlier if (found := self._size_if_ours(entry))}
        allowance = self._kept_bytes - sum(sizes.values())
        for entry, freed in sizes.items():
            if allowance < size and self._delete(entry):
                allowance += freed
        self._surveyed_for = path
        self._allowance = allowance if allowance >= size else math.inf  # then the next file tries again

    def add(self, path: str, beginning: bytes) -> None:
        beginning = beginning[:_LONGEST_BEGINNING]
        self._unsaved.append(Entry(os.path.basename(path), len(beginning), zlib.crc32(beginning)))
        entries = [entry for entry in self._entries() if self._size_if_ours(entry)]
        try:
            with replacing(self._list) as scratch:
                scratch.write_text(json.dumps(entries))
        except OSError as error:
            log.warning("cannot write %s (%s), so a later run may not delete %s", self._list, error.strerror, path)
        else:
            sync_folder(str(self._folder))
            self._unsaved.clear()
