"""Handing frames from the loop to the pages, only while they ask for them."""

import math
import queue
import secrets
import threading
import time
from collections import deque
from typing import Any, NamedTuple

from pupiledge.loop import View
from pupiledge.records.fields import PARTS, fields_of, parts_of
from pupiledge.records.record import Record
from pupiledge.records.sample import Event, Sample
from pupiledge.viewers.preview.gestures import Gestures
from pupiledge.viewers.preview.judge import USER
from pupiledge.viewers.preview.verdict import Verdict

MOST_PIXELS = 640 * 480  # a larger picture is thinned
WATCHED_S = 2.0  # how long after a request the trace and the events are still kept
TRACE_LENGTH = 64
EVENTS_KEPT = 16
_FIELDS = {
    part: [{"name": field.name, "unit": field.unit, "decimals": field.decimals} for field in fields_of(part)]
    for part in PARTS
}

Snapshot = tuple[dict[str, Any], bytes]


class Wish(NamedTuple):
    pixels: int  # the most that the page's link can carry; 0 for no picture, and nothing of what goes with it
    after: int  # the `seq` of the page's last frame, up to which it knows everything; -1 if it has had none


def _traced(seq: int, t: float, sample: Sample) -> list[float | None]:
    """The record's number and time, the gaze's yaw and pitch, then each eye's gap."""
    gaze = [round(angle, 2) for angle in sample.gaze[:2]] if sample.gaze and sample.gaze.valid else [None, None]
    return [seq, round(t, 4), *gaze, *(eye and eye.gap and round(eye.gap, 3) for eye in (sample.left, sample.right))]


def _face(sample: Sample, is_user: bool, verdict: Verdict | None) -> dict[str, Any]:
    """What is drawn of a face, and said of it."""
    return {
        "id": sample.id,
        "user": is_user,
        "verdict": verdict and verdict._asdict(),
        "eyes": [(round(eye.x, 1), round(eye.y, 1), eye.valid) for eye in (sample.left, sample.right) if eye],
        "gaze": sample.gaze[:2] if sample.gaze and sample.gaze.valid else None,
        "head": sample.head and sample.head[:2],
    }


class Feed:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._run = secrets.token_hex(4)  # by which a page knows that the tracker has restarted
        self._watched_until = 0.0
        self._waiting: dict[queue.SimpleQueue[Snapshot], Wish] = {}
        self._trace: deque[tuple[int, float, Sample]] = deque(maxlen=TRACE_LENGTH)
        self._events: deque[tuple[int, Event]] = deque(maxlen=EVENTS_KEPT)
        self._gestures = Gestures()
        self._latest: tuple[Record, Verdict] | None = None  # since the feed was last unwatched

    @property
    def is_watched(self) -> bool:
        return time.monotonic() < self._watched_until

    def show(self, view: View, verdicts: dict[int, Verdict]) -> None:
        record, sample = view.record, view.record.sample
        self._trace.append((record.seq, record.t, sample))
        for event in sample.events:
            self._events.append((record.seq, event))
        with self._turn:
            self._gestures.add(record)
            waiting, self._waiting, self._latest = self._waiting, {}, (record, verdicts[USER])
        for answer, wish in waiting.items():
            answer.put(self._snapshot(view, verdicts, wish))

    def _facts(self, record: Record, verdict: Verdict, after: int) -> dict[str, Any]:
        sample = record.sample
        return {
            "run": self._run,
            "seq": record.seq,
            "t": record.t,
            "video": record.time is None,
            "face": sample.face,
            "looking": bool(sample.gaze and sample.gaze.valid),
            "point": sample.screen,
            "verdict": verdict._asdict(),
            "closure": self._gestures.after(after),
        }

    def _snapshot(self, view: View, verdicts: dict[int, Verdict], wish: Wish) -> Snapshot:
        record, sample = view.record, view.record.sample
        after = wish.after if wish.after < record.seq else -1  # the tracker has restarted
        facts = self._facts(record, verdicts[USER], after)
        if not wish.pixels:
            return facts, b""
        step = math.ceil(math.sqrt(view.shown.size / wish.pixels))
        picture = view.shown[::step, ::step]
        others = [_face(other, False, verdicts.get(other.id or -1)) for other in sample.others]
        facts |= {
            **{name: part and part._asdict() for name, part in zip(PARTS, parts_of(record), strict=True)},
            "events": [{"seq": seq, **event._asdict()} for seq, event in self._events if seq > after],
            "size": view.shown.shape[::-1],
            "sent_size": picture.shape[::-1],
            "mirrored": view.orientation.mirror,
            "faces": [_face(sample, True, None), *others] if sample.face else others,
            "fields": _FIELDS if after < 0 else None,
            "fps": view.status.fps,
            "dropped": view.status.dropped,
            "trace": [_traced(*row) for row in self._trace if row[0] > after],
        }
        return facts, picture.tobytes()

    def next_snapshot(self, timeout: float, wish: Wish) -> Snapshot | None:
        """What is known of a frame that is new to the page, and its pixels. None if no frame comes in time.

        Only pixels must wait for the next frame, since they are not kept. Waiting would wake this thread once more.
        """
        answer: queue.SimpleQueue[Snapshot] = queue.SimpleQueue()
        with self._turn:
            latest = self._latest = self._latest if self.is_watched else None
            self._watched_until = time.monotonic() + timeout + WATCHED_S
            if latest and not wish.pixels and 0 <= wish.after < latest[0].seq:
                return self._facts(*latest, wish.after), b""
            self._waiting[answer] = wish
        try:
            return answer.get(timeout=timeout)
        except queue.Empty:
            with self._turn:
                self._waiting.pop(answer, None)
            return None
