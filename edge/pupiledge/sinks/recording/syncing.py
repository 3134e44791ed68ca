"""Getting what was written onto the card, so that pulling the plug costs only seconds."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress

SYNC_EVERY_S = 3.0


def sync_folder(folder: str) -> None:
    """A new file is not safe until its name is. Windows and some file systems cannot do this, and have no need to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Syncer:
    """A thread of its own, because a card can take seconds over a sync, and records should not wait for that."""

    def __init__(self, descriptor: int, path: str, on_error: Callable[[OSError], None]) -> None:
        self.unsynced = False  # set by the writer, after it has written
        self._descriptor, self._on_error = descriptor, on_error
        self._unsynced_folder: str | None = os.path.dirname(os.path.realpath(path))
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_syncing, name="pupiledge-sync", daemon=True)
        self._thread.start()

    def _keep_syncing(self) -> None:
        while not self._closed.wait(SYNC_EVERY_S):
            self._sync()
        self._sync()

    def _sync(self) -> None:
        if not self.unsynced:
            return
        self.unsynced = False
        try:
            os.fsync(self._descriptor)
        except OSError as error:
            self._on_error(error)
        if self._unsynced_folder is not None:
            sync_folder(self._unsynced_folder)
            self._unsynced_folder = None

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
