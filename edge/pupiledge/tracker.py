"""The public tracker: a thin front over the parts in `vision`."""

import os
import threading
from collections.abc import Sequence
from itertools import count
from numbers import Real
from typing import Any

from numpy import ndarray

from pupiledge.behaviour.calibration import NEEDS_GAZE, Calibration
from pupiledge.behaviour.events import EventWatcher
from pupiledge.behaviour.times import EventTimes
from pupiledge.engine import make_engine
from pupiledge.engine.base import Engine
from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path, load
from pupiledge.model.parts import Model
from pupiledge.records.mirroring import mirrored as mirror_image
from pupiledge.records.sample import NO_FACE, Sample
from pupiledge.system.tuples import make
from pupiledge.vision.following import Track, means_of
from pupiledge.vision.frames import BYTE, checked_frame
from pupiledge.vision.lids import USED_EYES
from pupiledge.vision.people import MOST_FACES, People
from pupiledge.vision.person import Person
from pupiledge.vision.readout import FOV_LIMITS, USUAL_FOV, Reader, Setup
from pupiledge.vision.searching import STILL, Searcher, Sighting
from pupiledge.vision.svr import PatchFinder
from pupiledge.vision.timing import Clock

EYE_METHODS = ("sdm", "svr")
BYSTANDER = NO_FACE._replace(bystander=True)
_SCREEN = Sample._fields.index("screen")  # `_replace` takes three times as long
_NO_STREAM: tuple[int, ...] = (-1,)  # a shape that no array has


class Tracker:
    """Finds pupils, gaze and head pose in pictures. It serves one stream; threads that share it take turns.

    A picture is a grey or BGR array of uint8, with any strides, or a PIL image.

    model        a bundle's folder or NPZ file; by default the shipped one
    backend      "native", "numpy" or "onnx"; by default native where it is built, else NumPy
    eyes         "sdm" or "svr"
    smoothing    whether `update` steadies its results; `locate` never does
    faces        how many people to report, from 1 to 8: the user, and the rest in `sample.others`
    calibration  a Calibration, or the path of a saved one, that gives the user's `sample.screen`
    fov          the degrees that the camera sees along the picture's longer side
    times        how long the eyes must do something for it to be an event
    use_eye      "left", "right" or "both": which of the subject's eyes give the gaze and the lid events
    mirrored     whether the pictures are mirror images, as after `cv2.flip(frame, 1)`; `left` is then still the
                 subject's left eye, and places and angles are those of the picture as it was given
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
        use_eye: str = "both",
        mirrored: bool = False,
    ) -> None:
        if eyes not in EYE_METHODS:
            raise UsageError(f"eyes must be one of {', '.join(EYE_METHODS)}, not {eyes!r}")
        if use_eye not in (*USED_EYES,):
            raise UsageError(f"use_eye must be one of {', '.join(USED_EYES)}, not {use_eye!r}")
        if faces not in range(1, MOST_FACES + 1):
            raise UsageError(f"faces must be a whole number from 1 to {MOST_FACES}, not {faces!r}")
        if not isinstance(times, EventTimes | None):
            raise UsageError(f"times must be an EventTimes, not {times!r}")
        self.times, self.mirrored = times or EventTimes(), bool(mirrored)
        self.bundle, path = (model, None) if isinstance(model, Model) else (load(model), bundle_path(model))
        self.engine = make_engine(self.bundle, path, backend)
        self.backend, self.kernel = self.engine.backend, self.engine.kernel
        svr = PatchFinder(self.bundle, self.engine) if eyes == "svr" else None
        self._means, self._setup = means_of(self.bundle, self.engine), Setup(self.bundle, self.engine, svr, use_eye)
        self._searcher = Searcher(self._means.faces, self._means.eyes, self._means.thresholds)
        self._smoothing, self._most, self._ids, self._clock = bool(smoothing), int(faces), count(1), Clock()
        self._shape = _NO_STREAM  # of the last frame
        self._to_grey = None if self.engine.reads_any_layout else self.engine.to_grey
        self._watcher: EventWatcher | None = None  # the user's, in the last frame
        self.fov = fov
        self.calibration = Calibration.load(calibration) if isinstance(calibration, str | os.PathLike) else calibration
        self._turn = threading.Lock()

    @property
    def tells_gaze(self) -> bool:
        """Whether the model gives gaze and head, as the shipped one does."""
        return self._setup.tells_gaze

    @property
    def use_eye(self) -> str:
        return self._setup.use_eye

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
        calibration.check_eye(self.use_eye)

    @property
    def fov(self) -> float:
        return self._setup.fov

    @fov.setter
    def fov(self, degrees: float) -> None:
        narrowest, widest = FOV_LIMITS
        if not (isinstance(degrees, Real) and narrowest <= degrees <= widest):
            raise UsageError(f"fov must be from {narrowest} to {widest} degrees, not {degrees!r}")
        self._setup.fov = float(degrees)

    def reset(self) -> None:
        """Forget everyone. The next person gets a new id."""
        with self._turn:
            self._shape = _NO_STREAM

    def trust_times(self) -> None:
        """Never warn that `t` looks like milliseconds or frame numbers, because it is known to be in seconds."""
        self._clock.doubts_unit = False

    def count_on_from(self, earlier: "Tracker") -> None:
        """Give no id that `earlier` gave, as this tracker takes over its stream."""
        self._ids, self._shape = earlier._ids, _NO_STREAM

    def locate(self, grey: Any) -> Sample:
        """The largest faces of one still picture. Neither uses nor changes the track."""
        frame = checked_frame(grey)[:, :: -1 if self.mirrored else 1]
        frame = self.engine.to_grey(frame)  # a search reads all of it, and many fits read parts again
        with self._turn:
            found = self._searcher.run(STILL, frame)[: self._most]
            first, *others = [self._still(frame, *pair) for pair in enumerate(found, 1)] or [NO_FACE]
        sample = self._on_screen(first)._replace(others=tuple(others))
        return mirror_image(sample, frame.shape[1]) if self.mirrored else sample

    def update(self, grey: Any, t: float) -> Sample:
        """The next frame of a stream, taken at `t` seconds. A frame of another size starts afresh."""
        frame, t = grey, float(t)
        with self._turn:
            if not (type(frame) is ndarray and frame.shape == self._shape and frame.dtype is BYTE):
                frame = self._admitted(checked_frame(grey))
            if self.mirrored:
                frame = frame[:, ::-1]
            if self._to_grey is not None:
                frame = self._to_grey(frame)
            self._clock.tick(t)
            user, others = self._people.step(frame, self._clock)
            if user is not None:
                sample, watcher = self._on_screen(self._moving(frame, t, user)), user.memory[1]
            else:
                sample, watcher = BYSTANDER if self._people.sees_anyone(self._clock.now) else NO_FACE, None
            if watcher is not self._watcher:  # what was under way when the last user was lost
                sample = sample._replace(events=self._watcher.end() + sample.events) if self._watcher else sample
                self._watcher = watcher
            if others:
                sample = self._with_others(sample, frame, t, others)
        return mirror_image(sample, frame.shape[1]) if self.mirrored else sample

    def _fixation_start(self) -> float | None:
        """For Open Gaze, which tells a fixation while it lasts. A sample tells it only when it has ended."""
        return self._watcher.fixation_start() if self._watcher else None

    def _admitted(self, frame: ndarray) -> ndarray:
        if frame.shape[:2] != self._shape[:2]:
            self._clock.restart()
            self._people, self._watcher = People(self.engine, self._means, self._most, self._ids), None
        self._shape = frame.shape
        return frame

    def _moving(self, frame: ndarray, t: float, person: Person) -> Sample:
        if person.memory is None:
            watcher = EventWatcher(self.times, self.use_eye)
            person.memory = Reader(self._setup, self._smoothing, watcher.events), watcher
        return person.memory[0].read(frame, person.track, person.id, self._clock.now, t)

    def _with_others(self, sample: Sample, frame: ndarray, t: float, others: Sequence[Person]) -> Sample:
        return sample._replace(others=tuple(self._moving(frame, t, other) for other in others))

    def _still(self, frame: ndarray, id: int, sighting: Sighting) -> Sample:
        careful = sighting._replace(eyes=self._means.eyes.fit_carefully(frame, sighting.face, sighting.eyes))
        return Reader(self._setup, False).read(frame, Track(self._means, frame, careful, 0.0), id, 0.0)

    def _on_screen(self, sample: Sample) -> Sample:
        """For the user alone: a calibration fits one person."""
        if self._calibration is None:
            return sample
        return make(Sample, sample[:_SCREEN] + (self._calibration.point(sample),) + sample[_SCREEN + 1 :])  # noqa: RUF005
