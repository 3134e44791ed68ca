"""From a face's fits to its sample."""

from math import inf, radians, tan

import numpy as np

from pupiledge.engine.base import Engine, Fitter
from pupiledge.engine.kernels.directions import tilt
from pupiledge.engine.kernels.fits import Start
from pupiledge.engine.kernels.following import EyeFollower
from pupiledge.engine.kernels.lines import EyeLine, EyePair, corners_of, eye_line
from pupiledge.engine.kernels.readout import Rules
from pupiledge.model.parts import Model
from pupiledge.records.sample import Appearance, Sample
from pupiledge.system.tuples import make
from pupiledge.vision.eyes import one_eye
from pupiledge.vision.svr import PatchFinder

USUAL_FOV = 62.0  # degrees; a Camera Module 2's, and near that of most webcams
FOV_LIMITS = (1, 179)
# The head is judged again after so many seconds if the eyes have moved by so many eye distances. It cannot turn by
# more than about a degree without moving them 0.02.
QUICK_HEAD_SHIFT = 0.1
USUAL_HEAD_S, USUAL_HEAD_SHIFT = 0.09, 0.02
STILL_HEAD_S = 0.5
MOST_APPEARANCES = 32
RESTING_SHARE = 0.4  # a gaze that keeps less of its past is following a glance


def head_direction(fit_head: Fitter, frame: np.ndarray, line: EyeLine) -> complex:
    """The mean over the face and its mirror image."""
    seen, mirrored = fit_head(frame, make(Start, (*line, 1)), make(Start, (*line, -1)))
    return complex(seen.head_x - mirrored.head_x, seen.head_y + mirrored.head_y) / 2 * tilt(line)


class History:
    """What reading out keeps of one person between frames."""

    __slots__ = ("appearance", "head_line", "head_t", "is_at_rest", "read", "turn")

    def __init__(self, engine: Engine, rules: Rules, smoothing: bool) -> None:
        self.read = engine.new_readout(rules, smoothing).read
        self.turn: complex | None = None  # the head's direction, and where and when it was judged
        self.head_line, self.head_t = EyeLine(0, 0, 0, 0), -inf
        self.appearance: Appearance | None = None
        self.is_at_rest = False


class Reader:
    def __init__(
        self, model: Model, engine: Engine, follower: EyeFollower | None = None, svr: PatchFinder | None = None
    ) -> None:
        self._engine, self._fit_head, self._follower, self._svr = engine, engine.fit_head, follower, svr
        kind = one_eye(model)[0]
        self.tells_gaze = "gaze_x" in kind._fields and model.head is not None
        self._rules = Rules(kind, model.thresholds, self.tells_gaze, model.gaze_mix)
        self._model = model.fingerprint if self.tells_gaze else None
        self.set_fov(USUAL_FOV)

    def set_fov(self, degrees: float) -> None:
        """Across the picture's longer side, so that it holds for a camera on its side too."""
        self.fov, self._focal_share = degrees, 1 / 2 / tan(radians(degrees) / 2)

    def new_history(self, smoothing: bool) -> History:
        return History(self._engine, self._rules, smoothing)

    def still(self, frame: np.ndarray, eyes: EyePair, id: int) -> Sample:
        return self.moving(frame, eyes, eye_line(corners_of(eyes)), b"", id, self.new_history(False), 0.0)

    def moving(
        self, frame: np.ndarray, eyes: EyePair, line: EyeLine, look: bytes, id: int, history: History, t: float
    ) -> Sample:
        """`look` is empty unless it has been taken already."""
        if self._fit_head:
            age = t - history.head_t
            if not 0 < age < STILL_HEAD_S or history.head_line.shift_to(line) > (
                USUAL_HEAD_SHIFT if age > USUAL_HEAD_S else QUICK_HEAD_SHIFT
            ):
                history.turn, history.head_line, history.head_t = head_direction(self._fit_head, frame, line), line, t
        shape, fits = frame.shape, self._svr.place_pupils(frame, eyes) if self._svr else eyes
        focal = (shape[0] if shape[0] > shape[1] else shape[1]) * self._focal_share
        left, right, corners, gaze, head, kept = history.read(fits, line, history.turn, shape, focal, t)
        appearance = None
        if self._follower and gaze and gaze.valid and right.valid and left.valid:
            # As many earlier looks as the smoothed gaze remembers.
            earlier = history.appearance[: int(kept / (1 - kept + 1 / MOST_APPEARANCES))] if history.appearance else ()
            appearance = make(Appearance, (look or self._follower.look(frame, eyes, line), *earlier))
        history.appearance, history.is_at_rest = appearance, appearance is not None and kept > RESTING_SHARE
        return make(Sample, (True, left, right, corners, id, gaze, head, (), appearance, None, (), self._model))
