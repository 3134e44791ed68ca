"""The public tracker: a thin front over the parts in `vision`."""

import os
import threading

import numpy as np

from pupiledge.engine import make_engine
from pupiledge.engine.base import Engine
from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path, load
from pupiledge.model.parts import Model
from pupiledge.records.sample import NO_FACE, Eye, Sample
from pupiledge.vision.eyes import EyeFinder, EyePair
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.following import Follower
from pupiledge.vision.frames import checked_frame
from pupiledge.vision.people import MOST_FACES, People
from pupiledge.vision.person import Person
from pupiledge.vision.readout import eye_distance, read_corners, read_eye
from pupiledge.vision.searching import Searcher, Sighting
from pupiledge.vision.svr import PatchFinder

EYE_METHODS = ("sdm", "svr")


class Tracker:
    """Finds both pupil centres in grey pictures. One tracker serves one stream; threads that share it take turns.

    model      a bundle's folder or NPZ file; by default the shipped one
    backend    "native", "numpy" or "onnx"; by default native where it is built, else NumPy
    eyes       "sdm" or "svr"
    smoothing  whether `update` steadies its results; `locate` never does
    faces      how many people to report, from 1 to 8: the user, and the rest in `sample.others`
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model | None = None,
        backend: str | Engine | None = None,
        eyes: str = "sdm",
        smoothing: bool = True,
        faces: int = 1,
    ) -> None:
        if eyes not in EYE_METHODS:
            raise UsageError(f"eyes must be one of {', '.join(EYE_METHODS)}, not {eyes!r}")
        if faces not in range(1, MOST_FACES + 1):
            raise UsageError(f"faces must be a whole number from 1 to {MOST_FACES}, not {faces!r}")
        self.bundle, path = (model, None) if isinstance(model, Model) else (load(model), bundle_path(model))
        self.engine = make_engine(self.bundle, path, backend)
        self.backend, self.kernel = self.engine.backend, self.engine.kernel
        self._thresholds, self._most, self._smoothing = self.bundle.thresholds, int(faces), smoothing
        finder, self._eyes = FaceFinder(self.bundle, self.engine), EyeFinder(self.bundle, self.engine)
        self._searcher = Searcher(finder, self._eyes, self._thresholds)
        self._people = People(finder, self._searcher, Follower(finder, self._eyes, self._thresholds), self._most)
        self._svr = PatchFinder(self.bundle, self.engine) if eyes == "svr" else None
        self._turn = threading.Lock()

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
        return first._replace(others=tuple(others))

    def update(self, grey: np.ndarray, t: float) -> Sample:
        """The next frame of a stream, taken at `t` seconds."""
        frame, t = checked_frame(grey), float(t)
        with self._turn:
            user, others = self._people.step(frame, t)
            sample = self._moving(frame, user, t) if user else NO_FACE
            return sample._replace(others=tuple(self._moving(frame, p, t) for p in others)) if others else sample

    def _still(self, frame: np.ndarray, id: int, sighting: Sighting) -> Sample:
        eyes = self._eyes.fit_carefully(frame, sighting.face, sighting.eyes)
        right, left = self._read(frame, eyes)
        return Sample(True, left, right, read_corners(eyes), id)

    def _moving(self, frame: np.ndarray, person: Person, t: float) -> Sample:
        (right, left), corners = self._read(frame, person.eyes), read_corners(person.eyes)
        if self._smoothing:
            right, left = person.smoother.smooth(right, left, eye_distance(corners), t)
        return Sample(True, left, right, corners, person.id)

    def _read(self, frame: np.ndarray, eyes: EyePair) -> tuple[Eye, Eye]:
        right, left = self._svr.place_pupils(frame, eyes) if self._svr else eyes
        return read_eye(right, 1, frame.shape, self._thresholds), read_eye(left, -1, frame.shape, self._thresholds)
