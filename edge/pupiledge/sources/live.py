"""A camera as a source that gives the newest frame and outlives stalls, freezes and unplugging."""

import logging
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

from pupiledge.errors import PupiledgeError
from pupiledge.sources.base import WEDGED_S, Camera, CameraError, Frame, Undecoded, longest_gap
from pupiledge.sources.freezing import FROZEN_S, FreezeWatch
from pupiledge.system.clock import monotonic
from pupiledge.system.retrying import keep_trying

log = logging.getLogger(__name__)

LAST_RETRY_S = 4.0
STEADY_S = 10.0  # a camera that has worked this long starts its back-off afresh
CLOSING_S = 0.6
UNDECODABLE_S = 10.0  # longer than cameras leave between key frames

_capturing: set["LiveSource"] = set()  # those whose thread has not finished


def a_camera_is_stuck() -> bool:
    """Call when all sources are closed: whether one is still inside its camera library."""
    return bool(_capturing)


def _release(frame: Frame | Undecoded | None) -> None:
    if isinstance(frame, Frame) and frame.release is not None:
        frame.release()


class LiveSource:
    """A thread drains the camera, so that no queue of old frames builds up, and reopens it when it fails.

    If `patient`, a camera that is absent at the start is waited for like one that was unplugged.
    """

    live = True
    fov: float | None = None
    failed = False  # an outage shows in the records, and is not the end of the run

    def __init__(
        self,
        name: str,
        open_camera: Callable[[], Camera],
        fps: float,
        *,
        patient: bool = False,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        self.name, self.fps, self.dropped = name, fps, 0
        self._open_camera, self._clock, self._longest_gap = open_camera, clock, longest_gap(fps)
        self._freeze_watch = FreezeWatch()
        self._closing = threading.Event()
        # Unlike a Condition, these two run no Python code, which is what counts on every frame.
        self._bell: SimpleQueue[None] = SimpleQueue()  # rung for a new frame
        self._lock = threading.Lock()  # guards all that follows
        self._changed = threading.Condition(self._lock)
        self._patient = patient
        self._tried = False
        self._fatal: Exception | None = None
        self._newest: Frame | Undecoded | None = None
        self._arrived: float | None = None  # when the last frame came; None while the camera is lost
        self._lent: Frame | Undecoded | None = None
        self._awaits_lent = False
        self._undecodable: tuple[float, float] | None = None  # when the first and last failures in a row were
        self._reported: set[str] = set()  # in this outage
        self._unanswered_s = 0.0  # how long the reader has waited on the thread's present call
        self._thread = threading.Thread(target=self._keep_capturing, name="pupiledge camera", daemon=True)
        _capturing.add(self)
        self._thread.start()

    def wait_until_open(self, timeout: float) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._tried, timeout)
            self._raise_if_hopeless(0 if self._tried else timeout)
            return self._tried

    def read(self, timeout: float) -> Frame | None:
        deadline = monotonic() + timeout
        while isinstance(frame := self._borrow_newest(timeout), Undecoded):
            if (grey := frame.decode()) is not None:  # with no lock held, so that the camera is drained meanwhile
                self._undecodable = None
                return Frame(grey, frame.t, studio_levels=frame.studio_levels)
            with self._changed:
                now = self._clock()
                self._undecodable = (self._undecodable or (now,))[0], now
                self.dropped += 1
            if (timeout := deadline - monotonic()) <= 0:
                return None
        return frame

    def close(self) -> None:
        """Returns soon even if the camera hangs; its thread then ends when it can."""
        self._closing.set()
        with self._changed:
            self._take_back()
        self._thread.join(CLOSING_S)

    def _borrow_newest(self, timeout: float) -> Frame | Undecoded | None:
        with self._lock:
            self._take_back()
            self._patient = True
            if self._arrived is not None and self._clock() - self._arrived > self._longest_gap:
                self._report(f"{self.name}: the camera has stopped sending frames")
            if self._newest is None and not self._bell.empty():  # it rang for a frame that has been taken
                self._bell.get()
        try:  # noqa: SIM105
            self._bell.get(self._newest is None, timeout)
        except Empty:
            pass
        with self._lock:
            if self._newest is None:
                self._raise_if_hopeless(timeout)
            self._lent, self._newest = self._newest, None
            return self._lent

    def _raise_if_hopeless(self, waited: float) -> None:
        if self._fatal is not None:
            raise self._fatal
        self._unanswered_s += waited  # not by the clock, which also runs while the process is suspended
        if self._unanswered_s > WEDGED_S:
            # Only the end of the process frees a device that a stuck call holds.
            raise PupiledgeError(f"{self.name}: the camera's driver has not answered for {WEDGED_S:g} s")

    def _take_back(self) -> None:
        if self._lent is not None:
            lent, self._lent = self._lent, None
            _release(lent)
            if self._awaits_lent:
                self._changed.notify_all()

    def _drop_newest(self) -> None:
        self.dropped += self._newest is not None
        _release(self._newest)
        self._newest = None

    def _report(self, problem: str) -> None:
        self._arrived = None
        self._drop_newest()
        if problem not in self._reported:
            self._reported.add(problem)
            log.warning("%s; still trying", problem)

    def _keep_capturing(self) -> None:
        try:
            keep_trying(self._open_and_capture, self._closing, LAST_RETRY_S)
        finally:
            _capturing.discard(self)

    def _open_and_capture(self) -> bool:
        """Returns, when the camera fails or is closed, whether it had worked steadily."""
        started, self._unanswered_s = self._clock(), 0.0
        try:
            self._capture(self._open_camera())
        except Exception as error:  # the reader raises what cannot be retried
            with self._changed:
                self._tried = True
                self._changed.notify_all()
                if not (self._patient and isinstance(error, CameraError)):
                    self._fatal = error
                    self._closing.set()
                elif not self._closing.is_set():
                    self._report(str(error))
        return self._clock() - started > STEADY_S

    def _capture(self, camera: Camera) -> None:
        with self._changed:
            self.name, self.fps, self.fov = camera.name, camera.fps, camera.fov
            self._longest_gap = longest_gap(camera.fps)
            self._tried = self._patient = True
            self._changed.notify_all()
        try:
            started, first = 0.0, True
            while not self._closing.is_set():
                frozen = self._deliver(camera, first)
                if first:
                    started, first = self._clock(), False
                if frozen and self._clock() - started >= FROZEN_S:  # a reopened camera gets as long to recover
                    raise CameraError(f"{self.name}: the camera has frozen, and repeats one picture")
                if (failures := self._undecodable) and failures[1] - max(failures[0], started) > UNDECODABLE_S:
                    raise CameraError(f"{self.name}: the camera's frames cannot be decoded")
        finally:
            with self._changed:
                self._drop_newest()
                self._awaits_lent = True
                self._changed.wait_for(lambda: self._lent is None)  # closing unmaps the pixels being tracked
                self._awaits_lent = False
            camera.close()

    def _deliver(self, camera: Camera, first: bool) -> bool:
        """Wait for a frame and pass it on, if it is a new one. Returns whether the camera is frozen."""
        asked, self._unanswered_s = self._clock(), 0.0
        frame = camera.grab()
        now = self._clock()
        content, decode = (frame.grey, None) if isinstance(frame, Frame) else (frame.content, frame.decode)
        if content is not None and self._freeze_watch.is_frozen(content, now, decode):
            _release(frame)
            return True
        with self._lock:
            if not first and now - asked > self._longest_gap:  # it may have been exposed before the stall
                self.dropped += 1
                _release(frame)
                return False
            if self._newest is not None:
                self._drop_newest()
            self._newest, self._arrived = frame, now
            if self._reported and self._undecodable is None:
                self._reported.clear()
                log.info("%s: the camera is sending frames", self.name)
            if self._bell.empty():
                self._bell.put(None)
        return False
