"""The public tracker: a thin front over the parts in `vision`."""

import os
import threading
from math import inf
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pupiledge.behaviour.calibration import NEEDS_GAZE, Calibration
from pupiledge.behaviour.events import EventWatcher
from pupiledge.behaviour.times import EventTimes
from pupiledge.engine import make_engine
from pupiledge.engine.base import Engine
from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path, load
from pupiledge.model.parts import Model
from pupiledge.records.sample import NO_FACE, Sample
from pupiledge.vision.eyes import EyeFinder
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.following import LONGEST_UNCHANGED_S, Follower, eye_follower
from pupiledge.vision.frames import checked_frame
from pupiledge.vision.people import MOST_FACES, People
from pupiledge.vision.person import Person
from pupiledge.vision.readout import FOV_LIMITS, USUAL_FOV, History, Reader
from pupiledge.vision.searching import Searcher, Sighting
from pupiledge.vision.svr import PatchFinder

EYE_METHODS = ("sdm", "svr")


class _Memory(NamedTuple):
    history: History
    watcher: EventWatcher


class Tracker:
    """Finds pupils, gaze and head pose in pictures. It serves one stream; threads that share it take turns.

    A picture is a grey or BGR array of uint8, with any strides, or a PIL image.

    model        a bundle's folder or NPZ file, or "free" for the shipped one that allows commercial use
    backend      "native", "numpy" or "onnx"; by default native where it is built, else NumPy
    eyes         "sdm" or "svr"
    smoothing    whether `update` steadies its results; `locate` never does
    faces        how many people to report, from 1 to 8: the user, and the rest in `sample.others`
    calibration  a Calibration, or the path of a saved one, that gives the user's `sample.screen`
    fov          the degrees that the camera sees along the picture's longer side
    times        how long the eyes must do something for it to be an event
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model | None = None,
        backend: str | Engine | None = None,
        eyes: str = "sdm",
        smoothing: bool = True,
        faces: int = 1,
        calibration: Calibration | str | os.PathLike[str] | None = None,
        fov: float = USUAL_FOV,
        times: EventTimes | None = None,
    ) -> None:
        if eyes not in EYE_METHODS:
            raise UsageError(f"eyes must be one of {', '.join(EYE_METHODS)}, not {eyes!r}")
        if faces not in range(1, MOST_FACES + 1):
            raise UsageError(f"faces must be a whole number from 1 to {MOST_FACES}, not {faces!r}")
        if not isinstance(times, EventTimes | None):
            raise UsageError(f"times must be an EventTimes, not {times!r}")
        self.times = times or EventTimes()
        self.bundle, path = (model, None) if isinstance(model, Model) else (load(model), bundle_path(model))
        self.engine = make_engine(self.bundle, path, backend)
        self.backend, self.kernel = self.engine.backend, self.engine.kernel
        self._thresholds, self._most, self._smoothing = self.bundle.thresholds, int(faces), smoothing
        finder, self._eyes = FaceFinder(self.bundle, self.engine), EyeFinder(self.bundle, self.engine)
        self._searcher = Searcher(finder, self._eyes, self._thresholds)
        kernel = eye_follower(self.bundle, self.engine)
        follower = Follower(finder, self._eyes, kernel, self._thresholds.keep_face, smoothing)
        self._people = People(self.engine, finder, self._searcher, follower, self._most)
        svr = PatchFinder(self.bundle, self.engine) if eyes == "svr" else None
        self._reader = Reader(self.bundle, self.engine, kernel, svr)
        self._reads_any_layout, self._t, self._rests_until = self.engine.reads_any_layout, -inf, -inf
        self._calm_until = -inf  # until then, there is nothing to watch but the user's eyes
        self._watcher: EventWatcher | None = None  # of the user in the last frame
        if kernel:
            self._is_unchanged = kernel.is_unchanged
        self.fov = fov
        self.calibration = Calibration.load(calibration) if isinstance(calibration, str | os.PathLike) else calibration
        self._turn = threading.Lock()

    @property
    def tells_gaze(self) -> bool:
        return self._reader.tells_gaze

    @property
    def calibration(self) -> Calibration | None:
        return self._calibration

    @calibration.setter
    def calibration(self, calibration: Calibration | None) -> None:
        if calibration is not None:
            self.check_calibration(calibration)
        self._calibration, self._rests_until = calibration, -inf

    def check_calibration(self, calibration: Calibration) -> None:
        """Raises UsageError if this tracker cannot use it."""
        if not isinstance(calibration, Calibration):
            raise UsageError(f"calibration must be a Calibration or the path of a saved one, not {calibration!r}")
        if not self.tells_gaze:
            raise UsageError(NEEDS_GAZE)
        calibration.check_model(self.bundle.fingerprint)

    @property
    def fov(self) -> float:
        return self._reader.fov

    @fov.setter
    def fov(self, degrees: float) -> None:
        narrowest, widest = FOV_LIMITS
        if not (isinstance(degrees, Real) and narrowest <= degrees <= widest):
            raise UsageError(f"fov must be from {narrowest} to {widest} degrees, not {degrees!r}")
        self._reader.set_fov(float(degrees))

    def reset(self) -> None:
        """Forget everyone. The next person gets a new id."""
        with self._turn:
            self._people.forget()
            self._rests_until, self._watcher = -inf, None

    def count_on_from(self, earlier: "Tracker") -> None:
        """Give no id that `earlier` gave, as this tracker takes over its stream."""
        self._people.last_id = earlier._people.last_id

    def locate(self, grey: Any) -> Sample:
        """The largest faces of one still picture. Neither uses nor changes the track."""
        frame = self.engine.to_grey(checked_frame(grey))  # a search reads all of it, and many fits read parts again
        with self._turn:
            found = self._searcher.still(frame)[: self._most]
            first, *others = [self._still(frame, *pair) for pair in enumerate(found, 1)] or [NO_FACE]
        return self._on_screen(first)._replace(others=tuple(others))

    def update(self, grey: Any, t: float) -> Sample:
        """The next frame of a stream, taken at `t` seconds."""
        frame, t = checked_frame(grey), float(t)
        if not self._reads_any_layout:
            frame = self.engine.to_grey(frame)
        with self._turn:
            last_t, self._t = self._t, t
            if last_t < t < self._rests_until and self._is_unchanged(frame, *self._resting_eyes):
                if t < self._calm_until:
                    return self._resting_sample
                resting = self._resting
            else:
                resting, self._rests_until = None, -inf
            user, others = self._people.step(frame, t, resting)
            self._calm_until = t + self._people.calm_for
            if user is None:
                sample, self._rests_until = self._after_loss(NO_FACE, None, last_t) if self._watcher else NO_FACE, -inf
            else:
                sample = self._resting_sample if user is resting else self._of_user(frame, user, t, last_t)
            if others:
                return sample._replace(others=tuple(self._moving(frame, other, t, last_t) for other in others))
            return sample

    def _of_user(self, frame: np.ndarray, user: Person, t: float, last_t: float) -> Sample:
        """For a moment after this, a frame in which their eyes look just the same may get the same sample."""
        sample = self._moving(frame, user, t, last_t)
        if self._calibration:
            sample = self._on_screen(sample)
        history, watcher = user.memory
        if watcher is not self._watcher:  # they may have been lost and found again within this frame
            sample = self._after_loss(sample, watcher, last_t)
        if history.is_at_rest and user.look and not sample.events and user.is_still:
            self._rests_until = min(t + LONGEST_UNCHANGED_S, watcher.next_due)
            self._resting, self._resting_sample, self._resting_eyes = user, sample, (user.eyes, user.line, user.look)
        else:
            self._rests_until = -inf
        return sample

    def _after_loss(self, sample: Sample, watcher: EventWatcher | None, last_t: float) -> Sample:
        """With the fixation that was under way when the user was last seen."""
        lost, self._watcher = self._watcher, watcher
        return sample._replace(events=events + sample.events) if lost and (events := lost.end(last_t)) else sample

    def _still(self, frame: np.ndarray, id: int, sighting: Sighting) -> Sample:
        return self._reader.still(frame, self._eyes.fit_carefully(frame, sighting.face, sighting.eyes), id)

    def _moving(self, frame: np.ndarray, person: Person, t: float, last_t: float) -> Sample:
        assert person.id
        if person.memory is None:
            person.memory = _Memory(self._reader.new_history(self._smoothing), EventWatcher(self.times))
        history, watcher = person.memory
        sample = self._reader.moving(frame, person.eyes, person.line, person.look, person.id, history, t)
        events = watcher.events(sample, t, last_t)
        return sample._replace(events=events) if events else sample

    def _on_screen(self, sample: Sample) -> Sample:
        """For the user alone: a calibration fits one person."""
        return sample._replace(screen=self._calibration.point(sample)) if self._calibration else sample
