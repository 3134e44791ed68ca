"""Handing frames from the loop to the page, only while it asks for them."""

import threading
import time
from collections import deque
from typing import Any

from pupiledge.loop import View
from pupiledge.records.fields import PARTS, fields_of, parts_of
from pupiledge.records.sample import Eye

LONGEST_SIDE = 800  # a larger picture is thinned
WATCHED_S = 2.0  # how long after a request the trace is still kept
TRACE_LENGTH = 64
_FIELDS = {
    part: [{"name": field.name, "unit": field.unit, "decimals": field.decimals} for field in fields_of(part)]
    for part in PARTS
}


def _gaze(eye: Eye | None) -> list[float | None]:
    return [round(eye.u, 4), round(eye.v, 4)] if eye is not None and eye.valid else [None, None]


class Feed:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._watched_until = 0.0
        self._waiting = 0
        self._trace: deque[list[float | None]] = deque(maxlen=TRACE_LENGTH)
        self._snapshot: tuple[dict[str, Any], bytes] | None = None

    def show(self, view: View) -> None:
        if time.monotonic() > self._watched_until:
            return
        record, sample = view.record, view.record.sample
        with self._changed:
            self._trace.append([record.seq, round(record.t, 4), *_gaze(sample.left), *_gaze(sample.right)])
            if not self._waiting or self._snapshot is not None:
                return
            step = -(-max(view.shown.shape) // LONGEST_SIDE)
            picture = view.shown[::step, ::step]
            facts = {
                "seq": record.seq,
                "size": view.shown.shape[::-1],
                "sent_size": picture.shape[::-1],
                "step": step,
                **{name: part and part._asdict() for name, part in zip(PARTS, parts_of(record), strict=True)},
                "fields": _FIELDS,
                "corners": sample.corners,
                "fps": view.status.fps,
                "dropped": view.status.dropped,
                "trace": list(self._trace),
            }
            self._snapshot = facts, picture.tobytes()
            self._changed.notify_all()

    def next_snapshot(self, timeout: float) -> tuple[dict[str, Any], bytes] | None:
        """What is known of the next frame, and its pixels. None if no frame comes in time."""
        with self._changed:
            self._watched_until = time.monotonic() + timeout + WATCHED_S
            self._waiting += 1
            snapshot = self._changed.wait_for(lambda: self._snapshot, timeout)
            self._waiting -= 1
            if not self._waiting:
                self._snapshot = None
            return snapshot
