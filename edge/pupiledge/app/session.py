"""A run of `track`: opens what the settings ask for, keeps the loop going, and applies new settings."""

import logging
import math
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from pupiledge import Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Address, Settings
from pupiledge.behaviour.calibration import NEEDS_GAZE
from pupiledge.behaviour.times import TIME_LIMITS
from pupiledge.desk import Desk
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.loop import POLL_S, FrameLoop, View
from pupiledge.sinks import Outputs
from pupiledge.sinks.stream import DISK_PATIENCE_S
from pupiledge.sources import Source, open_source
from pupiledge.sources.base import Footage
from pupiledge.sources.live import a_camera_is_stuck
from pupiledge.sources.schemes import scheme_of
from pupiledge.system.files import check_target, numbered_names
from pupiledge.system.signals import Signals
from pupiledge.system.systemd import Notifier, supervised
from pupiledge.viewers.pacing import Pacer
from pupiledge.vision.readout import USUAL_FOV

if TYPE_CHECKING:
    from pupiledge.viewers.annotate import Annotator
    from pupiledge.viewers.frame_saver import FrameSaver
    from pupiledge.viewers.preview import Preview

log = logging.getLogger(__name__)

OPENING_S = 8.0  # a service waits this long to hear whether its camera opens, then lets it finish in the background
CLIENT_S = 15.0  # a video waits this long for a server's first client, who would otherwise miss all of it
_NEED_RESTART = ("overwrite", "annotate", "save_frames", "save_count")
_NEED_NEW_TRACKER = ("model", "backend", "eyes", "smoothing", "use_eye", "faces", *TIME_LIMITS)


def _load_tracker(settings: Settings) -> Tracker:
    try:
        return settings._replace(calibration=None).tracker()
    except PupiledgeError as error:
        if supervised():  # no restart cures it
            raise UsageError(str(error)) from error
        raise


class Session:
    """`read_settings` is called at the start and on each reload. With `calibrating`, the link leads to that page."""

    def __init__(self, read_settings: Callable[[], Settings], signals: Signals, calibrating: bool = False) -> None:
        self._read_settings, self._signals, self._calibrating = read_settings, signals, calibrating
        self._settings = settings = read_settings()
        self._preview: Preview | None = None
        self._pacer = Pacer()
        self._writers: list[Annotator | FrameSaver] = []
        with ExitStack() as opened:
            self._notifier = Notifier()
            opened.callback(self._notifier.close)
            self._tracker = tracker = self._first_tracker()
            # In a list, so that what asks for the present one need not hold the session; see __exit__.
            self._keeping = keeping = [KeptCalibration(settings, tracker, for_any_source=calibrating)]
            if calibrating:
                if not tracker.tells_gaze:
                    raise UsageError(NEEDS_GAZE)
                self._kept.check_place()
            self._desk = Desk(lambda: keeping[0])
            opened.callback(self._close_viewers)
            self._open_writers()
            self._move_preview(settings.served_at)
            self._source = self._open_source(settings, patient=supervised())
            opened.callback(lambda: self._source.close())
            self._outputs = opened.enter_context(self._open_outputs())
            self._loop = FrameLoop(self._source, tracker, self._outputs, viewers=[self], notifier=self._notifier)
            self._loop.marks = self._desk.marks
            self._adopt(settings)
            self._opened = opened.pop_all()

    @property
    def _kept(self) -> KeptCalibration:
        return self._keeping[0]

    @property
    def failed(self) -> bool:
        """Whether something that the user asked to keep was lost. Final once closed."""
        return self._source.failed or self._outputs.failed or any(writer.failed for writer in self._writers)

    def run(self) -> None:
        self._notifier.status(f"starting{self._loop.status_note}")
        self._notifier.ready()
        if (preview := self._preview) and not self._source.live and os.isatty(1):
            log.info("the video starts when the page is opened")
            self._wait_while(lambda: not preview.is_watched, math.inf)
        elif not self._source.live and self._outputs.audience == 0:
            log.info("the video starts when a client asks for records, or in %d s", CLIENT_S)
            self._wait_while(lambda: self._outputs.audience == 0, CLIENT_S)
        with self._signals.interruptible():
            while not self._signals.stop and self._loop.records < (self._settings.frames or math.inf):
                if self._signals.reload:
                    self._signals.reload = False
                    self._reload()
                if (fov := self._settings.fov or self._source.fov or USUAL_FOV) != self._tracker.fov:
                    self._tracker.fov = fov
                self._desk.serve()
                if not self._loop.step():
                    break
            if self._loop.records != self._settings.frames:
                self._loop.send_waiting_marks()
        if self._signals.stop and scheme_of(self._settings.source).footage:
            log.warning("stopped after %d frames, at %s", self._loop.records, cast(Footage, self._source).progress)
        self._wait_while(lambda: self._outputs.awaits_disk, DISK_PATIENCE_S)
        if self._source.dropped:
            log.info(
                "%d records; %d frames dropped to keep up with the camera", self._loop.records, self._source.dropped
            )

    def show(self, view: View) -> None:
        self._desk.add(view.record)
        if not self._source.live and (self._preview or self._outputs.audience):
            self._pacer.show(view)
        if self._preview:
            self._preview.show(view)
        for writer in self._writers:
            writer.show(view)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._notifier.stopping()
        self._loop.viewers = ()  # a cycle would keep the decoder's buffers until Python next collects garbage
        self._opened.close()

    def _first_tracker(self) -> Tracker:
        return _load_tracker(self._settings)

    def _wait_while(self, condition: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while condition() and not self._signals.stop and time.monotonic() < deadline:
            self._notifier.feed_watchdog()
            time.sleep(0.01)

    def _open_writers(self) -> None:
        settings = self._settings
        if settings.annotate is not None:
            from pupiledge.viewers.annotate import open_annotator

            target = settings.annotate
            if supervised() and not settings.overwrite and target.is_file():  # or no second start would succeed
                target = next(path for path in map(Path, numbered_names(target)) if not path.exists())
                log.info("annotating to %s", target)
            check_target(target, scheme_of(settings.source).files(settings.source), overwrite=settings.overwrite)
            self._writers.append(open_annotator(target, lambda: self._source))
        if settings.save_frames is not None:
            from pupiledge.viewers.frame_saver import FrameSaver

            self._writers.append(FrameSaver(settings.save_frames, settings.save_count))

    def _open_outputs(self) -> Outputs:
        settings, source, keeping = self._settings, self._source, self._keeping
        more_results = bool(self._writers) and not source.live
        return Outputs(
            settings.out or (),
            fps=source.fps,
            live=source.live,
            overwrite=settings.overwrite,
            more_results=more_results,
            commands=self._desk,
            fixation_start=lambda: keeping[0].tracker._fixation_start(),
        )

    def _close_viewers(self) -> None:
        self._signals.no_deadline()
        with ExitStack() as closing:
            for viewer in (*self._writers, self._preview):
                if viewer is not None:
                    closing.callback(viewer.close)

    def _open_source(self, settings: Settings, *, patient: bool) -> Source:
        source = open_source(settings.capture, patient=patient)
        deadline = time.monotonic() + (OPENING_S if supervised() else float("inf"))
        try:
            while not (source.wait_until_open(POLL_S) or self._signals.stop or time.monotonic() > deadline):
                self._notifier.feed_watchdog()
        except BaseException:
            source.close()
            raise
        return source

    def _adopt(self, settings: Settings) -> None:
        loop = self._loop
        if settings.orientation != loop.orientation:
            loop.forget()
        self._settings, loop.orientation = settings, settings.orientation
        self._kept.apply()
        loop.status_note = "" if settings.out else "; no output is configured"
        if not settings.out and (supervised() or not self._preview):
            log.warning("no output is configured, so no records are sent: set out in the configuration")

    def _reload(self) -> None:
        self._notifier.reloading()
        try:
            self._change_to(self._read_settings())
            log.info("configuration reloaded")
        except (PupiledgeError, OSError) as error:
            log.error("the old configuration stays, because the new one is wrong: %s", error)
        self._notifier.ready()

    def _change_to(self, new: Settings) -> None:
        """All of it takes effect, or none."""
        old = self._settings
        for name in _NEED_RESTART:
            if getattr(new, name) != getattr(old, name):
                log.warning("%s changes at the next start, not on a reload", name)
                new = new._replace(**{name: getattr(old, name)})
        if new.capture != old.capture and (scheme_of(new.source).footage or scheme_of(old.source).footage):
            raise UsageError("changing to or from a video file, or how it is read, needs a restart")
        tracker = self._tracker
        if new.model or any(getattr(new, name) != getattr(old, name) for name in _NEED_NEW_TRACKER):
            tracker = _load_tracker(new)  # a bundle's file may have been replaced
        kept = KeptCalibration(new, tracker, for_any_source=self._calibrating)
        with ExitStack() as undo:
            if new.served_at != old.served_at:
                undo.callback(self._move_preview, old.served_at)
                self._move_preview(new.served_at)
            if new.capture != old.capture:
                undo.callback(self._switch_source, old, patient=True)
                self._switch_source(new, patient=self._loop.status.state == "no camera")
            self._outputs.reconfigure(new.out or (), fps=self._source.fps)
            undo.pop_all()
        if tracker is not self._tracker:
            tracker.count_on_from(self._tracker)
            self._loop.tracker = self._tracker = tracker
            self._loop.forget()
        self._keeping[0] = kept
        self._adopt(new)

    def _move_preview(self, address: Address | None) -> None:
        if self._preview is not None:
            self._preview.close()  # first, as the new address may need its port
            self._preview = None
        if address is not None:
            from pupiledge.viewers.preview import Preview

            self._preview = Preview(address, self._desk, lambda: self._kept, "calibrate" if self._calibrating else "")

    def _switch_source(self, settings: Settings, *, patient: bool) -> None:
        self._source.close()  # first, as a camera can be open only once
        self._wait_while(a_camera_is_stuck, OPENING_S)
        self._loop.source = self._source = self._open_source(settings, patient=patient)
        self._loop.forget(clock=True)
