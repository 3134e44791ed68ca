"""The public tracker: a thin front over the parts in `vision`."""

import os
import threading
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from pupiledge.behaviour.calibration import NEEDS_GAZE, Calibration
from pupiledge.behaviour.events import EventWatcher
from pupiledge.behaviour.times import EventTimes
from pupiledge.engine import make_engine
from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.track import Track
from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path, load
from pupiledge.model.parts import Model
from pupiledge.records.sample import NO_FACE, Sample
from pupiledge.vision.eyes import EyeFinder
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.following import Follower
from pupiledge.vision.frames import checked_frame
from pupiledge.vision.people import MOST_FACES, People
from pupiledge.vision.person import Person
from pupiledge.vision.readout import FOV_LIMITS, USUAL_FOV, Reader
from pupiledge.vision.searching import Searcher, Sighting
from pupiledge.vision.svr import PatchFinder

EYE_METHODS = ("sdm", "svr")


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
        thresholds, smooths, self._most = self.bundle.thresholds, bool(smoothing), int(faces)
        finder, self._eyes = FaceFinder(self.bundle, self.engine), EyeFinder(self.bundle, self.engine)
        self._searcher = Searcher(finder, self._eyes, thresholds)
        svr = PatchFinder(self.bundle, self.engine) if eyes == "svr" else None
        self._reader = reader = Reader(self.bundle, self.engine, svr)
        follower = Follower(finder, self._eyes, thresholds.keep_face)
        self._people = People(
            self.engine, finder, self._searcher, follower, lambda fits: reader.new_track(fits, smooths), self._most
        )
        self._readable_type = np.ndarray if self.engine.reads_any_layout else None
        self._t = self._calm_until = -inf
        self._track: Track | None = None  # the user's, which may be carried on before anything else is looked at
        self._watcher: EventWatcher | None = None  # of the user in the last frame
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
        self._calibration, self._track = calibration, None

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
        self._track = None

    def reset(self) -> None:
        """Forget everyone. The next person gets a new id."""
        with self._turn:
            self._people.forget()
            self._track = self._watcher = None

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
        # Most frames take only this path, on which each kind of operation costs microseconds once the caches are cold.
        frame = grey if type(grey) is self._readable_type else self._readable(grey)
        t = t if type(t) is float else float(t)
        with self._turn:
            last_t, track = self._t, self._track
            carried = track.carry(frame, t) if track is not None and last_t < t else None
            if carried is None:
                return self._step(frame, t, last_t, None)
            if t >= self._calm_until:
                if not (calm_for := self._people.calm_after(frame, t)):
                    return self._step(frame, t, last_t, carried)
                self._calm_until = t + calm_for
            self._t = t
            return self._of_user(carried, t)

    def _readable(self, picture: Any) -> np.ndarray:
        frame = checked_frame(picture)
        return frame if self._readable_type else self.engine.to_grey(frame)

    def _step(self, frame: np.ndarray, t: float, last_t: float, carried: Sample | None) -> Sample:
        frame = checked_frame(frame)  # `update` passes a plain array to the track unchecked
        user, others = self._people.step(frame, t, last_t, self._track if carried else None)
        self._t, self._calm_until = t, t + self._people.calm_for
        carried = carried if user and user.track is self._track else None
        self._track = user.track if user else None
        lost, self._watcher = self._watcher, self._watcher_of(user) if user else None
        sample = self._of_user(carried or self._moving(frame, t, user), t) if user else NO_FACE
        if lost and lost is not self._watcher and (events := lost.end()):  # the fixation that was under way
            sample = sample._replace(events=events + sample.events)
        if others:
            return sample._replace(others=tuple(self._of_other(frame, other, t) for other in others))
        return sample

    def _of_user(self, sample: Sample, t: float) -> Sample:
        watcher = self._watcher
        sample = sample if self._calibration is None else self._on_screen(sample)
        assert watcher is not None
        events = watcher.events(sample, t)
        return sample._replace(events=events) if events else sample

    def _of_other(self, frame: np.ndarray, person: Person, t: float) -> Sample:
        sample = self._moving(frame, t, person)
        events = self._watcher_of(person).events(sample, t)
        return sample._replace(events=events) if events else sample

    def _moving(self, frame: np.ndarray, t: float, person: Person) -> Sample:
        assert person.id
        return self._reader.moving(frame, t, person.track, person.id)

    def _watcher_of(self, person: Person) -> EventWatcher:
        if person.memory is None:
            person.memory = EventWatcher(self.times)
        return person.memory

    def _still(self, frame: np.ndarray, id: int, sighting: Sighting) -> Sample:
        return self._reader.still(frame, self._eyes.fit_carefully(frame, sighting.face, sighting.eyes), id)

    def _on_screen(self, sample: Sample) -> Sample:
        """For the user alone: a calibration fits one person."""
        return sample._replace(screen=self._calibration.point(sample)) if self._calibration else sample
