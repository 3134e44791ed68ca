"""A recording on a disk, carried on through rotation, splitting and a disk that fills."""

import logging
import math
from bisect import bisect
from collections import deque
from itertools import accumulate, islice

from pupiledge.errors import PupiledgeError
from pupiledge.sinks.base import RETRY_LONGEST_S, Run, Trouble
from pupiledge.sinks.recording.keeping import Keeper
from pupiledge.sinks.recording.limits import Limits
from pupiledge.sinks.recording.naming import open_again, open_next
from pupiledge.sinks.recording.part import REMEMBERED_RECORDS, Part
from pupiledge.sinks.recording.room import Room, size_in_words
from pupiledge.sinks.stream import OpenFile, Writer
from pupiledge.system.systemd import clear_alarm, raise_alarm

log = logging.getLogger(__name__)

MOST_IN_WRITE = 64  # records


class Recorder(Writer):
    """Looks at its file before each write, so that no record goes to a file that is gone. `send` waits for the disk."""

    on_disk = True

    def __init__(self, pattern: str, first: OpenFile, header: bytes, limits: Limits, run: Run) -> None:
        self.trouble = Trouble(pattern, run.clock)
        self._pattern, self._header, self._limits = pattern, header, limits
        self._live, self._clock = run.live, run.clock
        self._room = Room(run.clock, live=run.live)
        self._keeper = Keeper(pattern, limits.kept_bytes) if limits.kept_bytes < math.inf else None
        self._owed: deque[bytes] = deque()  # records that are in no file yet
        self._most_owed = REMEMBERED_RECORDS * max((run.fps or 0) / 30, 1)  # a fast camera may wait as long
        self._lost = 0
        self._split_at = math.inf
        self._retry_at = -math.inf
        self._obstacle = ""  # why the last new file could not be opened
        self._part = Part(first, header, self._report_unsaved)

    def _report_unsaved(self, error: OSError) -> None:
        self.failed = True
        self.trouble.report(f"cannot finish writing ({error.strerror})", lost=0, level=logging.ERROR)

    def _lose_oldest(self, cause: str) -> None:
        self._owed.popleft()
        self._lost += 1
        self.failed = True
        self.trouble.report(f"{cause}; records are being lost", level=logging.ERROR)
        raise_alarm(self, f"{self._pattern}: {cause}")

    def _change_file(self, *, same_name: bool) -> bool:
        """If no file can be opened the old one stays, and for a while nothing is tried."""
        if self._clock.monotonic() < self._retry_at:
            return False
        old = self._part
        try:
            file = (open_again(old.path, old.identity.st_dev) if same_name else None) or open_next(self._pattern)
        except (PupiledgeError, OSError) as error:
            self._obstacle, self._retry_at = str(error), self._clock.monotonic() + RETRY_LONGEST_S
            self.trouble.report(f"{error}; still trying", lost=0)
            return False
        self._part = Part(file, self._header, self._report_unsaved)
        old.close()
        return True

    def _follow(self) -> bool:
        """Answer what others have done to the file. False if there is now nowhere to write."""
        old, fate = self._part, self._part.fate()
        if fate is None or (fate == "moved" and not self._live):  # a video's result stays in one piece
            return True
        if fate == "emptied":
            self._owed.extendleft(reversed(old.begin_again()))
        elif not self._change_file(same_name=True):
            return fate == "moved"
        if self._live:
            log.info("%s was %s; recording goes on in %s", old.path, fate, self._part.path)
        else:
            self.failed = True
            log.error("%s was %s, so %s lacks the earlier records", old.path, fate, self._part.path)
        return True

    def _split_if_due(self, record: bytes) -> None:
        due = self._part.size_with(len(record)) > self._limits.file_bytes or self._clock.monotonic() >= self._split_at
        if due and self._part.size and self._change_file(same_name=False):
            log.info("recording to %s", self._part.path)

    def _oldest(self, most: int) -> list[bytes]:
        """One record, and as many more as surely fit in the file and on the disk."""
        spare = min(self._limits.file_bytes - self._part.size_with(0), self._room.granted)
        totals = list(accumulate(map(len, islice(self._owed, most))))
        return list(islice(self._owed, max(bisect(totals, spare), 1)))

    def _write_oldest(self, most: int) -> None:
        self._split_if_due(self._owed[0])
        part, records = self._part, self._oldest(most)
        is_first, size = not part.size, part.size_with(sum(map(len, records)))
        if self._keeper:
            self._keeper.make_room(part.path, size)
        if not self._room.take(part.path, part.descriptor, size - part.size):
            reserve = size_in_words(self._room.reserve)
            self._lose_oldest(f"the disk is nearly full, and its last {reserve} are left to the system")
        elif part.append(records):
            for _ in records:
                self._owed.popleft()
            self.trouble.delivered()
            clear_alarm(self)
            if is_first:
                self._split_at = self._clock.monotonic() + self._limits.file_seconds
                if self._keeper:
                    self._keeper.add(part.path, self._header + records[0])

    def _write_owed(self) -> None:
        most = min(len(self._owed), MOST_IN_WRITE)
        while self._owed and self._follow():
            try:
                self._write_oldest(most)
            except OSError as error:
                if most == 1:
                    self._lose_oldest(f"cannot write ({error.strerror})")
                most = 1  # some of them may still fit

    def send(self, *records: bytes) -> None:
        self._owed.extend(records)
        self._write_owed()
        while len(self._owed) > self._most_owed:
            self._lose_oldest(self._obstacle)

    def close(self, deadline: float) -> None:
        self._retry_at = -math.inf
        if self._part.fate() == "emptied":
            self._follow()
        self._write_owed()
        while self._owed:
            self._lose_oldest(self._obstacle)
        if self._lost:
            log.error("%s: %d records were not recorded", self._pattern, self._lost)
        clear_alarm(self)
        self._part.close()
