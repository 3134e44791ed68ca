"""The public tracker: which of detector, face cascade and eye cascade runs on each frame."""

import os
from math import hypot

import numpy as np

from pupiledge.engine import make_engine
from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.detector import ALL_LEVELS, SKIP_EVEN_ROWS, SKIP_ODD_ROWS
from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path, load
from pupiledge.model.parts import ONE_Q12, Model
from pupiledge.records.sample import NO_FACE, Sample
from pupiledge.vision.eyes import EyeFinder, EyePair, corners_of, evidence, read_eye
from pupiledge.vision.faces import SURE_MARGIN, EyeLine, Face, FaceFinder, eye_line
from pupiledge.vision.frames import checked_frame
from pupiledge.vision.smoothing import Smoother
from pupiledge.vision.svr import PatchFinder

EYE_METHODS = ("sdm", "svr")

# With nobody in view each frame searches one of three sets of pyramid levels that cost about the same, and every
# other row of it. A face is hit on several rows, so three frames nearly always find it, and six surely.
SEARCH_SHARES = [levels | rows for rows in (SKIP_ODD_ROWS, SKIP_EVEN_ROWS) for levels in (1, 0x2AAAAAAA, 0x15555554)]
SPREAD_SEARCH_PERIOD = 0.07  # seconds; a slower stream is searched whole, or a face would wait over 0.2 s
PATIENT_SEARCH_FRAMES = 13  # how often the search is more generous, so that a faint face is found in the end
FACE_CHECK_FRAMES = 15  # how often the face cascade confirms a track that the eyes alone hold
CLEAR_EYES_CHECK_FRAMES = 120  # and how often while both are as clear as this:
CLEAR_PRESENCE_Q12 = 6 * ONE_Q12
REFIT_SHIFT = 0.06  # eye distances that the eyes may move in a frame before they are fitted a second time
LOST_SHIFT = 0.2  # and before the face cascade takes over


class Tracker:
    """Finds both pupil centres in grey pictures. One tracker serves one stream and one thread at a time.

    model      a bundle's folder or NPZ file; by default the shipped one
    backend    "native", "numpy" or "onnx"; by default native where it is built, else NumPy
    eyes       "sdm" or "svr"
    smoothing  whether `update` steadies its results; `locate` never does
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model | None = None,
        backend: str | Engine | None = None,
        eyes: str = "sdm",
        smoothing: bool = True,
    ) -> None:
        if eyes not in EYE_METHODS:
            raise UsageError(f"eyes must be one of {', '.join(EYE_METHODS)}, not {eyes!r}")
        self.bundle, path = (model, None) if isinstance(model, Model) else (load(model), bundle_path(model))
        self.engine = make_engine(self.bundle, path, backend)
        self.backend, self.kernel = self.engine.backend, self.engine.kernel
        self._thresholds = self.bundle.thresholds
        self._faces = FaceFinder(self.bundle, self.engine)
        self._eyes = EyeFinder(self.bundle, self.engine)
        self._svr = PatchFinder(self.bundle, self.engine) if eyes == "svr" else None
        self._smoother = Smoother() if smoothing else None
        self.reset()

    def reset(self) -> None:
        """Forget the track, as before the first frame."""
        self._line: EyeLine | None = None
        self._t = -float("inf")
        self._frame_count = 0

    def locate(self, grey: np.ndarray) -> Sample:
        """The largest face of one still picture. Neither uses nor changes the track."""
        frame = checked_frame(grey)
        found = self._first_real(frame, self._faces.search(frame, self._thresholds.still_hit, ALL_LEVELS))
        return self._sample(self._eyes.fit_carefully(frame, *found), frame) if found else NO_FACE

    def update(self, grey: np.ndarray, t: float) -> Sample:
        """The next frame of a stream, taken at `t` seconds."""
        frame, t = checked_frame(grey), float(t)
        self._frame_count += 1
        eyes = self._follow(frame, self._line) if self._line else None
        eyes = eyes or self._find(frame, t - self._t)
        self._t = t
        if eyes is None:
            self._line = None
            return NO_FACE
        self._line = eye_line(corners_of(eyes))
        return self._sample(eyes, frame, t)

    def _follow(self, frame: np.ndarray, last: EyeLine) -> EyePair | None:
        eyes = self._eyes.fit(frame, last)
        line = eye_line(corners_of(eyes))
        shift = _shift(last, line)
        if REFIT_SHIFT < shift < 2 * LOST_SHIFT:
            eyes = self._eyes.fit(frame, line)
            line = eye_line(corners_of(eyes))
            shift = _shift(last, line)
        presence = min(eyes[0].presence, eyes[1].presence)
        holds = shift < LOST_SHIFT and presence > 0
        period = CLEAR_EYES_CHECK_FRAMES if presence > CLEAR_PRESENCE_Q12 else FACE_CHECK_FRAMES
        if holds and self._frame_count % period:
            return eyes
        face = self._faces.fit(frame, line if holds else last, self._thresholds.keep_face)
        if face is None:
            return None
        if not (holds and _shift(face.line, line) < LOST_SHIFT):
            eyes = self._eyes.fit_on_face(frame, face)
        return eyes if evidence(face, eyes) >= self._thresholds.keep_face else None

    def _find(self, frame: np.ndarray, dt: float) -> EyePair | None:
        last, threshold, glimpsed = self._line, self._thresholds.stream_hit, list[Face]()
        if not self._frame_count % PATIENT_SEARCH_FRAMES:
            threshold = (threshold + self._thresholds.still_hit) // 2
        if last is None and 0 <= dt < SPREAD_SEARCH_PERIOD:
            glimpsed = self._faces.search(frame, threshold, SEARCH_SHARES[self._frame_count % len(SEARCH_SHARES)])
            if not self._first_real(frame, glimpsed):
                return None
        # Before a track starts every level is searched, since another may hold a larger face.
        faces = self._faces.search(frame, threshold, ALL_LEVELS) + glimpsed
        same_person = [face for face in faces if last and face.line.near(last, 1.5)]
        found = self._first_real(frame, same_person) or self._first_real(frame, faces)
        if found and self._smoother:
            self._smoother.reset()
        return found[1] if found else None

    def _first_real(self, frame: np.ndarray, faces: list[Face]) -> tuple[Face, EyePair] | None:
        """The first that is surely a face; failing that, the likeliest of those that may be."""
        best, most = None, self._thresholds.face
        for face in faces:
            eyes = self._eyes.fit_on_face(frame, face)
            if (found := evidence(face, eyes)) >= self._thresholds.face + SURE_MARGIN:
                return face, eyes
            if found >= most:
                best, most = (face, eyes), found
        return best

    def _sample(self, eyes: EyePair, frame: np.ndarray, t: float | None = None) -> Sample:
        if self._svr:
            eyes = self._svr.place_pupils(frame, eyes)
        right = read_eye(eyes[0], 1, frame.shape, self._thresholds)
        left = read_eye(eyes[1], -1, frame.shape, self._thresholds)
        x0, y0, x1, y1, x2, y2, x3, y3 = corners_of(eyes)
        if t is not None and self._smoother:
            eye_distance = hypot(x2 + x3 - x0 - x1, y2 + y3 - y0 - y1) / 512 or 1.0
            right, left = self._smoother.smooth(right, left, eye_distance, t)
        corners = (x0 / 256, y0 / 256), (x1 / 256, y1 / 256), (x2 / 256, y2 / 256), (x3 / 256, y3 / 256)
        return Sample(True, left, right, corners)


def _shift(before: EyeLine, after: EyeLine) -> float:
    """A bound on how far either eye has moved, in eye distances."""
    x, y, dx, dy = before
    return (hypot(after.x - x, after.y - y) + hypot(after.dx - dx, after.dy - dy) / 2) / (hypot(dx, dy) or 1.0)
