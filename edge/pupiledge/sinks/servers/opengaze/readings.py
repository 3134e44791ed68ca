"""A record as the attributes of a REC message."""

from collections.abc import Callable, Collection
from math import inf

from pupiledge.records.record import Record
from pupiledge.system.clock import monotonic

TICKS_PER_S = 1_000_000_000
NOWHERE = (-1.0, -1.0)  # both drivers use a point whether or not it is valid, so it must not lie on the screen
BLINK_S = 0.5  # PsychoPy takes the fixation's place for the gaze's, so that is held for so long without a point

# What ENABLE_SEND_ can switch on, in the order of a message. No pupil's size is measured, so none is valid.
GROUPS = (
    *("COUNTER", "TIME", "TIME_TICK", "POG_FIX", "POG_LEFT", "POG_RIGHT", "POG_BEST"),
    *("PUPIL_LEFT", "PUPIL_RIGHT", "EYE_LEFT", "EYE_RIGHT"),
)
_NO_PUPILS = (b' LPV="0"', b' RPV="0"', b' LPUPILV="0"', b' RPUPILV="0"')
_FIXATION = b' FPOGX="%.5f" FPOGY="%.5f" FPOGS="%.5f" FPOGD="%.5f" FPOGID="%d" FPOGV="%d"'
_POINT = b' BPOGX="%.5f" BPOGY="%.5f" BPOGV="%d"'
_NO_POINT = _POINT % (*NOWHERE, False)


def choice_of(enabled: Collection[str]) -> bytes:
    """Which of GROUPS a client gets."""
    return bytes(place for place, group in enumerate(GROUPS) if group in enabled)


class Readings:
    """Of the present record. Clients that have chosen the same groups share one text."""

    def __init__(self, fixation_start: Callable[[], float | None]) -> None:
        self._fixation_start = fixation_start
        self._start, self._lasted, self._id, self._count = 0.0, 0.0, 0, 0
        self._mean = self._place = NOWHERE
        self._placed_t = -inf

    def of(self, record: Record) -> "Readings":
        self.record = record
        self._groups: tuple[bytes, ...] = ()
        self._texts: dict[bytes, bytes] = {}
        return self

    def text(self, choice: bytes) -> bytes:
        if (text := self._texts.get(choice)) is None:
            groups = self._groups = self._groups or self._all_groups(self.record)
            text = self._texts[choice] = b"".join([groups[place] for place in choice])
        return text

    def _all_groups(self, record: Record) -> tuple[bytes, ...]:
        sample, t, now = record.unmirrored, record.t, monotonic()
        best = _POINT % (*sample.screen, True) if sample.screen else _NO_POINT
        return (
            b' CNT="%d"' % record.seq,
            b' TIME="%.5f"' % t,
            b' TIME_TICK="%d"' % ((t if 0 <= now - t < 1 else now) * TICKS_PER_S),  # a video counts from its own start
            self._fixation(record),
            (best if sample.left and sample.left.valid else _NO_POINT).replace(b"B", b"L"),
            (best if sample.right and sample.right.valid else _NO_POINT).replace(b"B", b"R"),
            best,
            *_NO_PUPILS,
        )

    def _fixation(self, record: Record) -> bytes:
        """Between two fixations, the place is the gaze's own and the rest is of the last one."""
        point, t = record.unmirrored.screen, record.t
        start = self._fixation_start() if point else None
        if point and start is not None:
            if start != self._start or not self._count:
                self._start, self._count, self._id = start, 0, self._id + 1
            self._count += 1
            (x, y), count = self._mean, self._count
            self._mean = self._place = x + (point.x - x) / count, y + (point.y - y) / count
            self._lasted, self._placed_t = t - start, t
        elif point:
            self._place, self._placed_t = point, t
        elif not 0 <= t - self._placed_t < BLINK_S:
            self._place = NOWHERE
        return _FIXATION % (*self._place, self._start, self._lasted, self._id, start is not None)
