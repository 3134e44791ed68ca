"""The frame loop: a frame in, a record out."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pupiledge.records.formats import with_marks
from pupiledge.records.marks import WaitingMarks
from pupiledge.records.record import Counts, Record
from pupiledge.records.sample import NO_FACE, Sample
from pupiledge.sources.base import Frame, Source, longest_gap
from pupiledge.sources.exposure import READING_FRAMES, READING_S, face_brightness
from pupiledge.system.clock import monotonic
from pupiledge.system.systemd import Notifier
from pupiledge.system.tuples import make
from pupiledge.tracker import Tracker
from pupiledge.vision.orientation import Orientation

POLL_S = 0.1  # the longest that a step waits for a frame


class StreamTracker(Protocol):
    def update(self, grey: np.ndarray, t: float) -> Sample: ...
    def reset(self) -> None: ...


class Receiver(Protocol):
    def send(self, record: Record) -> None: ...


class Status(NamedTuple):
    state: str  # "starting", "tracking", "no face" or "no camera"
    fps: float  # frames tracked in the last second
    dropped: int

    def __str__(self) -> str:
        return f"{self.state}, {self.fps:.1f} fps, {self.dropped} frames dropped"


class View(NamedTuple):
    """A tracked frame. Both pictures are borrowed: copy what must outlast the call."""

    upright: np.ndarray  # as the tracker saw it
    shown: np.ndarray  # as the record describes it, so mirrored if records are
    record: Record
    status: Status
    orientation: Orientation = Orientation()
    studio_levels: bool = False  # as of the frame


class Viewer(Protocol):
    def show(self, view: View) -> None: ...


def _time_of_day(t: float) -> float:
    """A camera's `t` is on the monotonic clock, which tells how old the frame is. The demo's frames are new."""
    age = monotonic() - t
    return time.time() - (age if 0 <= age < 1 else 0)


class FrameLoop:
    """The caller owns the parts: it closes them, and may replace any of them between steps."""

    def __init__(
        self,
        source: Source,
        tracker: StreamTracker,
        outputs: Receiver,
        *,
        orientation: Orientation | None = None,
        viewers: Sequence[Viewer] = (),
        notifier: Notifier | None = None,
        marks: WaitingMarks | None = None,
    ) -> None:
        self.source, self.tracker, self.outputs, self.viewers = source, tracker, outputs, viewers
        self.orientation = orientation or Orientation()
        self.notifier = notifier
        self.marks = WaitingMarks() if marks is None else marks
        self.status_note = ""
        self.records, self._counts = 0, Counts()
        self.status = Status("starting", 0.0, 0)
        self._state = "starting"
        self._last_t = -math.inf
        self._last_sent = self._report_due = self._counted_since = time.monotonic()
        self._counted = 0
        self._next_reading = 0  # the record with which the camera next hears how bright the face is

    @property
    def tracker(self) -> StreamTracker:
        return self._tracker

    @tracker.setter
    def tracker(self, tracker: StreamTracker) -> None:
        self._tracker = tracker
        if isinstance(tracker, Tracker):
            tracker.trust_times()  # a source's times are seconds, however far apart

    def run(self, frames: int | None = None) -> None:
        """Step until `frames` records have gone out in all, or the source ends."""
        while (frames is None or self.records < frames) and self.step():
            pass

    def step(self) -> bool:
        """Wait briefly for a frame and deal with it. Returns False at the end of the source."""
        try:
            frame = self.source.read(POLL_S)
        except EOFError:
            return False
        if frame is not None:
            self._track(frame)
        else:
            self._report_silence()
        if (now := time.monotonic()) >= self._report_due:
            self._report_due = now + POLL_S * 0.9  # so that a step which waited in vain always reports
            self._report_status(now)
        return True

    def forget(self, *, clock: bool = False) -> None:
        """Drop the track, because the picture has changed. With `clock`, the next frame's time may be anything."""
        self.tracker.reset()
        if self._state == "tracking":  # the next face may be another person's
            self._state = "no face"
            self._send(self._last_t + 1e-6, NO_FACE)
        if clock:
            self._last_t = -math.inf

    def send_waiting_marks(self) -> None:
        """At the end of a run. No frame is left for them, so they get records with no face."""
        for _ in range(len(self.marks)):  # others may go on adding
            if self.marks and self.records:
                self._send(self._last_t + 1e-6, NO_FACE)

    def _send(self, t: float, sample: Sample, seen: Sample | None = None) -> Record:
        if sample.events:
            self._counts = self._counts.after(sample.events)
        time_of_day = _time_of_day(t) if self.source.live else None
        calibration = getattr(self._tracker, "calibration", None)
        id, error = (calibration.id, calibration.error) if calibration else (None, None)
        record = make(Record, (self.records, t, sample, None, time_of_day, True, self._counts, seen, id, error, ()))
        if self.marks:
            record = with_marks(record, self.marks)
        self.outputs.send(record)
        self.records += 1
        self._last_t, self._last_sent = t, time.monotonic()
        return record

    def _track(self, frame: Frame) -> None:
        upright, t, _, meter, studio_levels = frame
        rotate, mirrored_source, mirror = orientation = self.orientation
        if t < self._last_t + 1e-6:  # a frame can be exposed just before a no-face record goes out
            t = self._last_t + 1e-6
        if rotate or mirrored_source:
            upright = orientation.upright(upright)
        seen = self._tracker.update(upright, t)
        shown, sample = orientation.reported(upright, seen) if mirror else (upright, seen)
        record = self._send(t, sample, seen)
        if meter is not None and self.records >= self._next_reading:
            self._next_reading = self.records + max(READING_FRAMES, math.ceil(READING_S * self.source.fps))
            meter(face_brightness(upright, seen))
        self._state = "tracking" if sample.face else "no face"
        self._counted += 1
        for viewer in self.viewers:
            viewer.show(make(View, (upright, shown, record, self.status, orientation, studio_levels)))

    def _report_silence(self) -> None:
        now = time.monotonic()
        silence = now - self._last_sent
        if silence >= (1.0 - POLL_S / 2 if self._state == "no camera" else longest_gap(self.source.fps)):
            self._state = "no camera"
            self.tracker.reset()
            self._send(self._last_t + silence if self._last_t > -math.inf else now, NO_FACE)

    def _report_status(self, now: float) -> None:
        if now - self._counted_since >= 1.0:
            self.status = Status(self._state, self._counted / (now - self._counted_since), self.source.dropped)
            self._counted, self._counted_since = 0, now
            if self.notifier is not None:
                self.notifier.status(f"{self.status}{self.status_note}")
        if self.notifier is not None:
            self.notifier.feed_watchdog()
