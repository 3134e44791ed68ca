"""From a face's fits to its sample."""

from math import radians, tan

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.lines import EyePair
from pupiledge.engine.kernels.readout import Rules
from pupiledge.engine.kernels.track import Track
from pupiledge.model.parts import Model
from pupiledge.records.sample import Sample
from pupiledge.vision.eyes import one_eye
from pupiledge.vision.following import LIMITS, gates_for
from pupiledge.vision.svr import PatchFinder

USUAL_FOV = 62.0  # degrees; a Camera Module 2's, and near that of most webcams
FOV_LIMITS = (1, 179)


class Reader:
    def __init__(self, model: Model, engine: Engine, svr: PatchFinder | None = None) -> None:
        kind = one_eye(model)[0]
        self.tells_gaze, self._svr = "gaze_x" in kind._fields and model.head is not None, svr
        fingerprint = model.fingerprint if self.tells_gaze else None
        rules = Rules(kind, model.thresholds, self.tells_gaze, model.gaze_mix, fingerprint)
        self.new_track = engine.track_maker(rules, LIMITS, gates_for(model))
        self.set_fov(USUAL_FOV)

    def set_fov(self, degrees: float) -> None:
        """Across the picture's longer side, so that it holds for a camera on its side too."""
        self.fov, self._focal_share = degrees, 1 / 2 / tan(radians(degrees) / 2)

    def still(self, frame: np.ndarray, eyes: EyePair, id: int) -> Sample:
        return self.moving(frame, 0.0, self.new_track(eyes, False), id)

    def moving(self, frame: np.ndarray, t: float, track: Track, id: int) -> Sample:
        eyes = self._svr.place_pupils(frame, track.eyes) if self._svr else None
        return track.read(frame, t, id, self._focal_share, eyes)
