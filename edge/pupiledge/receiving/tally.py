"""Counting what arrived and, from the gaps in `seq`, what did not."""

from collections import deque
from dataclasses import dataclass, field

from pupiledge.receiving.decoding import Received

_REORDER_WINDOW = 64
_MOST_STREAMS = 256


@dataclass
class _Stream:
    last: int
    missing: deque[int] = field(default_factory=lambda: deque(maxlen=_REORDER_WINDOW))


class Tally:
    def __init__(self) -> None:
        self.received = self.lost = self.damaged = 0
        self._streams: dict[tuple[object, str], _Stream] = {}

    def count(self, sender: object, record: Received | None) -> None:
        if record is None:
            self.damaged += 1
            return
        self.received += 1
        key = (sender, record.format)
        stream = self._streams.pop(key, None) or _Stream(record.seq)
        self._streams[key] = stream  # now the most recent
        if len(self._streams) > _MOST_STREAMS:
            del self._streams[next(iter(self._streams))]
        if record.seq in stream.missing:  # late, not lost
            stream.missing.remove(record.seq)
            self.lost -= 1
            return
        step = (record.seq - stream.last) % record.wrap
        if step > record.wrap // 2 or (record.seq == 0 and step > _REORDER_WINDOW):  # the sender started again
            stream.missing.clear()
        elif step > 1:
            self.lost += step - 1
            stream.missing.extend((record.seq - back) % record.wrap for back in range(1, min(step, _REORDER_WINDOW)))
        stream.last = record.seq

    def __str__(self) -> str:
        share = self.lost / max(1, self.received + self.lost)
        return f"{self.received} received, {self.lost} lost ({share:.1%}), {self.damaged} damaged"
