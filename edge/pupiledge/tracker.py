"""The public tracker: a thin front over the parts in `vision`."""

import os
import threading
from numbers import Real

import numpy as np

from pupiledge.behaviour.calibration import NEEDS_GAZE, Calibration
from pupiledge.behaviour.fixations import FixationWatcher
from pupiledge.behaviour.lids import LidWatcher
from pupiledge.behaviour.times import EventTimes
from pupiledge.engine import make_engine
from pupiledge.engine.base import Engine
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
from pupiledge.vision.readout import FOV_LIMITS, USUAL_FOV, History, Reader
from pupiledge.vision.searching import Searcher, Sighting
from pupiledge.vision.svr import PatchFinder

EYE_METHODS = ("sdm", "svr")


class Tracker:
    """Finds pupils, gaze and head pose in grey pictures. It serves one stream; threads that share it take turns.

    model        a bundle's folder or NPZ file; by default the shipped one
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
        follower = Follower(finder, self._eyes, self.engine, self._thresholds)
        self._people = People(finder, self._searcher, follower, self._most)
        svr = PatchFinder(self.bundle, self.engine) if eyes == "svr" else None
        self._reader = Reader(self.bundle, self.engine, svr)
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
        self._calibration = calibration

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
        self._reader.fov = float(degrees)

    def reset(self) -> None:
        """Forget everyone. The next person gets a new id."""
        with self._turn:
            self._people.forget()

    def count_on_from(self, earlier: "Tracker") -> None:
        """Give no id that `earlier` gave, as this tracker takes over its stream."""
        self._people.last_id = earlier._people.last_id

    def locate(self, grey: np.ndarray) -> Sample:
        """The largest faces of one still picture. Neither uses nor changes the track."""
        frame = checked_frame(grey)
        with self._turn:
            found = self._searcher.still(frame)[: self._most]
            first, *others = [self._still(frame, *pair) for pair in enumerate(found, 1)] or [NO_FACE]
        return self._on_screen(first)._replace(others=tuple(others))

    def update(self, grey: np.ndarray, t: float) -> Sample:
        """The next frame of a stream, taken at `t` seconds."""
        frame, t = checked_frame(grey), float(t)
        with self._turn:
            user, others = self._people.step(frame, t)
            sample = self._on_screen(self._moving(frame, user, t)) if user else NO_FACE
            return sample._replace(others=tuple(self._moving(frame, p, t) for p in others)) if others else sample

    def _still(self, frame: np.ndarray, id: int, sighting: Sighting) -> Sample:
        return self._reader.still(frame, self._eyes.fit_carefully(frame, sighting.face, sighting.eyes), id)

    def _moving(self, frame: np.ndarray, person: Person, t: float) -> Sample:
        assert person.id
        if person.memory is None:
            person.memory = History(self.engine, self._smoothing), LidWatcher(self.times), FixationWatcher(self.times)
        history, lids, fixations = person.memory
        if person.look is None:
            history.sample = self._reader.moving(frame, person.eyes, person.line, person.id, history, t)
            person.look = history.look
        sample = history.sample
        assert sample.right and sample.left
        events = lids.events(sample.right, sample.left, t)
        if sample.gaze:
            events += fixations.events(sample.gaze, t)
        return sample._replace(events=events) if events else sample

    def _on_screen(self, sample: Sample) -> Sample:
        """For the user alone: a calibration fits one person."""
        return sample._replace(screen=self._calibration.point(sample)) if self._calibration else sample
