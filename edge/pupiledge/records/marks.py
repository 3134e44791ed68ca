"""Marks: texts that other programs send to be put in the next record, such as the start of a trial."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from pupiledge.errors import UsageError

LONGEST_RECORD = 2047  # bytes, in any format; receivers read datagrams into buffers of 2,048
MARK_BYTES = 1000  # so that one always fits in a record that tells no event
MOST_WAITING = 1000
FEW_WAITING = 16  # a sender with fewer is not the one who has filled the queue, and is still heard
_OSC_FRAMING = 28  # of a mark's message, which is more than JSON or CSV put around it
_LATER_DIGITS = 4  # `seq` grows when further faces are counted in

# A spreadsheet that parts cells at semicolons would start a formula there, and some readers end a line at the others.
_UNSAFE_IN_CSV = re.compile(r";(?=\s*[-=+@])|[\x85\u2028\u2029]")


def as_json(marks: Sequence[str]) -> bytes:
    return json.dumps(marks, separators=(",", ":")).encode()


def as_cell(marks: Sequence[str]) -> bytes:
    """A JSON list in one line of CSV. It starts with a bracket, so a spreadsheet takes it for text."""
    if not marks:
        return b""
    listed = json.dumps(marks, separators=(",", ":"), ensure_ascii=False)
    return b'"%b"' % _UNSAFE_IN_CSV.sub(lambda found: f"\\u{ord(found[0]):04x}", listed).replace('"', '""').encode()


def marks_from(value: Any) -> tuple[str, ...]:
    """From what JSON gave. Raises ValueError unless it is a list of texts."""
    if not (isinstance(value, list) and all(isinstance(mark, str) for mark in value)):
        raise ValueError(f"marks is {value!r:.40}")
    return tuple(value)


def marks_from_cell(cell: str) -> tuple[str, ...]:
    """What is no list of texts was typed in a spreadsheet, and is one mark."""
    try:
        return marks_from(json.loads(cell))
    except (ValueError, RecursionError):
        return (cell.strip(),) if cell.strip() else ()


def _size(mark: str) -> int:
    return max(len(as_json([mark])) - len('[""]'), len(as_cell([mark])) - len('"[""""]"'))


def checked_mark(mark: object) -> str:
    """Raises UsageError unless every format that has marks can carry it."""
    if not isinstance(mark, str):
        raise UsageError(f"a mark must be text, not {type(mark).__name__}")
    if not mark:
        raise UsageError("a mark must not be empty")
    if re.search("[\0\ud800-\udfff]", mark):
        raise UsageError("a mark must be valid Unicode, with no zero byte")
    if len(mark) > MARK_BYTES or _size(mark) > MARK_BYTES:
        raise UsageError(f"a mark may take {MARK_BYTES} bytes, and a character outside ASCII counts as six or more")
    return mark


class WaitingMarks(list[tuple[Hashable, str]]):
    """Each with its sender. Any thread may add to it, and the frame loop takes from it."""

    def add(self, mark: object, sender: Hashable = None) -> None:
        """Raises UsageError, with the cause, if the mark will not be recorded."""
        if len(self) >= MOST_WAITING and (len(self) >= 2 * MOST_WAITING or self._counts()[sender] >= FEW_WAITING):
            raise UsageError(f"{MOST_WAITING} marks are waiting for a record already; send them more slowly")
        self.append((sender, checked_mark(mark)))

    def take(self, record_size: int) -> tuple[str, ...]:
        """As many as fit in a record that has this many bytes without them, in the order in which they came.

        The senders with the fewest waiting have the first claim, so that a flood delays only its own marks.
        """
        waiting, counts = self[:], self._counts()
        taken, room = set(), LONGEST_RECORD - _LATER_DIGITS - record_size
        for place in sorted(range(len(waiting)), key=lambda place: counts[waiting[place][0]]):
            if (room := room - _size(waiting[place][1]) - _OSC_FRAMING) < 0:
                break
            taken.add(place)
        self[: len(waiting)] = [each for place, each in enumerate(waiting) if place not in taken]
        return tuple(waiting[place][1] for place in sorted(taken))

    def _counts(self) -> Counter[Hashable]:
        return Counter(sender for sender, _ in self[:])
