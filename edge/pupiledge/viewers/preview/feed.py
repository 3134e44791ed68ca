"""Handing frames from the loop to the pages, only while they ask for them."""

import queue
import threading
import time
from collections import deque
from typing import Any

from pupiledge.loop import View
from pupiledge.records.fields import PARTS, fields_of, parts_of
from pupiledge.records.sample import Sample
from pupiledge.viewers.preview.verdict import Verdict

LONGEST_SIDE = 800  # a larger picture is thinned
WATCHED_S = 2.0  # how long after a request the trace and the events are still kept
TRACE_LENGTH = 64
EVENTS_KEPT = 16
_FIELDS = {
    part: [{"name": field.name, "unit": field.unit, "decimals": field.decimals} for field in fields_of(part)]
    for part in PARTS
}

Snapshot = tuple[dict[str, Any], bytes]


def _traced(sample: Sample) -> list[float | None]:
    """The gaze's yaw and pitch, then each eye's gap."""
    gaze = [round(angle, 2) for angle in sample.gaze[:2]] if sample.gaze and sample.gaze.valid else [None, None]
    return [*gaze, *(eye and eye.gap and round(eye.gap, 3) for eye in (sample.left, sample.right))]


def _face(sample: Sample) -> dict[str, Any]:
    parts = {
        name: part and part._asdict() for name in ("left", "right", "gaze", "head") for part in [getattr(sample, name)]
    }
    return parts | {"id": sample.id, "corners": sample.corners}


class Feed:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._watched_until = 0.0
        self._waiting: dict[queue.SimpleQueue[Snapshot], bool] = {}  # and whether each wants the picture
        self._trace: deque[list[float | None]] = deque(maxlen=TRACE_LENGTH)
        self._events: deque[dict[str, Any]] = deque(maxlen=EVENTS_KEPT)

    @property
    def is_watched(self) -> bool:
        return time.monotonic() < self._watched_until

    def show(self, view: View, verdict: Verdict) -> None:
        record, sample = view.record, view.record.sample
        self._trace.append([record.seq, round(record.t, 4), *_traced(sample)])
        self._events.extend({"seq": record.seq, **event._asdict()} for event in sample.events)
        with self._turn:
            waiting, self._waiting = self._waiting, {}
        if not waiting:
            return
        step = -(-max(view.shown.shape) // LONGEST_SIDE)
        picture = view.shown[::step, ::step]
        facts = {
            "seq": record.seq,
            "t": record.t,
            "size": view.shown.shape[::-1],
            "sent_size": picture.shape[::-1],
            "step": step,
            "mirrored": view.orientation.mirror,
            **{name: part and part._asdict() for name, part in zip(PARTS, parts_of(record), strict=True)},
            "faces": [_face(face) for face in (sample, *sample.others) if face.face],
            "fields": _FIELDS,
            "verdict": verdict._asdict(),
            "fps": view.status.fps,
            "dropped": view.status.dropped,
            "trace": list(self._trace),
            "events": list(self._events),
        }
        pixels = picture.tobytes() if any(waiting.values()) else b""
        for answer, with_picture in waiting.items():
            answer.put((facts, pixels if with_picture else b""))

    def next_snapshot(self, timeout: float, *, with_picture: bool) -> Snapshot | None:
        """What is known of the next frame, and its pixels. None if no frame comes in time."""
        answer: queue.SimpleQueue[Snapshot] = queue.SimpleQueue()
        with self._turn:
            self._watched_until = time.monotonic() + timeout + WATCHED_S
            self._waiting[answer] = with_picture
        try:
            return answer.get(timeout=timeout)
        except queue.Empty:
            with self._turn:
                self._waiting.pop(answer, None)
            return None
