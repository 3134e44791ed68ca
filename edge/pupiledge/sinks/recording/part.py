"""One file of a recording, and what others have done to it."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pupiledge.sinks.recording.syncing import Syncer
from pupiledge.sinks.stream import OpenFile, write_whole
from pupiledge.system import host

REMEMBERED_RECORDS = 3600  # two minutes at 30 fps

Fate = Literal["moved", "deleted", "emptied", "cut short"]


class Part:
    def __init__(self, file: OpenFile, header: bytes, on_error: Callable[[OSError], None]) -> None:
        self.path, self.descriptor = file.name, file.descriptor
        self.size = 0  # as we left it
        self.identity = os.fstat(file.descriptor)
        self._created, self._replace = file.created, file.replace
        self._header, self._on_error = header, on_error
        self._latest: deque[bytes] = deque(maxlen=REMEMBERED_RECORDS)
        self._syncer = Syncer(file.descriptor, file.name, on_error)

    def _has_its_name(self) -> bool:
        try:
            return os.path.samestat(os.stat(self.path), self.identity)
        except OSError:
            return False

    def fate(self) -> Fate | None:
        """None if the file is as we left it."""
        try:
            status = os.fstat(self.descriptor)
        except OSError:  # as when another machine deletes it from a network disk
            return "deleted"
        named = self._has_its_name()
        if not (named or status.st_nlink):
            return "deleted"
        if status.st_size < self.size:
            return "cut short" if status.st_size else "emptied"
        return None if named else "moved"

    def size_with(self, more: int) -> int:
        return (self.size or len(self._header)) + more

    def append(self, records: list[bytes]) -> bool:
        """False if the file was emptied or deleted just now, so that the records must be written again."""
        data = b"".join(records)
        if self._replace:
            os.ftruncate(self.descriptor, 0)
            self._replace = False
        write_whole(self.descriptor, data if self.size else self._header + data)
        self._syncer.unsynced = True
        end = os.lseek(self.descriptor, 0, os.SEEK_CUR)
        if self.size and end == len(data):  # it stands where the header belongs
            os.ftruncate(self.descriptor, 0)
            return False
        if not (os.fstat(self.descriptor).st_nlink or self._has_its_name()):
            return False
        self.size = end
        self._latest.extend(records)
        return True

    def _copied_size(self) -> int:
        """How far a copy beside the file got. It is known by its name's start and by ending in our latest records."""
        latest, path = b"".join(self._latest), Path(self.path)
        start = self.size - len(latest)
        sizes = []
        with suppress(OSError):
            for copy in path.parent.iterdir():
                with suppress(OSError):
                    if copy.name.startswith(path.stem) and start < copy.stat().st_size <= self.size and copy.is_file():
                        with copy.open("rb") as file:
                            file.seek(start)
                            end = file.read(len(latest))
                        if end and latest.startswith(end):
                            sizes.append(start + len(end))
        return max(sizes, default=self.size)

    def begin_again(self) -> list[bytes]:
        """For an emptied file. Returns the records that came between logrotate's copying it and emptying it."""
        copied, missed = self._copied_size(), []
        while self.size > copied:
            missed.append(self._latest.pop())
            self.size -= len(missed[-1])
        self.size = 0
        self._latest.clear()
        return missed[::-1]

    def _is_unused(self) -> bool:
        try:
            return self._created and not os.fstat(self.descriptor).st_size and self._has_its_name()
        except OSError:
            return False

    def close(self) -> None:
        self._syncer.close()
        if self._is_unused():
            with suppress(OSError):
                host.delete_and_close(self.path, self.descriptor)
            return
        try:
            os.close(self.descriptor)
        except OSError as error:  # network file systems report a failed write only now
            self._on_error(error)
