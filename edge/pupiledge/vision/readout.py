"""Turning the cascades' integers into what users see."""

from math import exp, hypot, radians, tan

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.fits import Fit
from pupiledge.model.parts import ONE_Q12, Model
from pupiledge.records.sample import HIDDEN, NO_FACE, OPEN, SHUT, Appearance, Eye, Gaze, Point, Sample
from pupiledge.system.tuples import make
from pupiledge.vision.directions import head_direction, read_head, tilt, yaw_and_pitch
from pupiledge.vision.eyes import EyePair, corners_of, one_eye
from pupiledge.vision.faces import EyeLine, eye_line
from pupiledge.vision.resting import Look, take_look
from pupiledge.vision.smoothing import Smoother
from pupiledge.vision.steadying import SteadyGaze, SteadyHead
from pupiledge.vision.svr import PatchFinder

USUAL_FOV = 62.0  # degrees; a Camera Module 2's, and near that of most webcams
FOV_LIMITS = (1, 179)
NO_WEIGHT = 1e-6  # of an eye that is not valid: it counts only when both are so


class History:
    """What reading out keeps of one person between frames."""

    def __init__(self, engine: Engine, smoothing: bool) -> None:
        self.eyes = Smoother(engine.new_filter) if smoothing else None
        self.gaze = SteadyGaze(engine.new_filter) if smoothing else None
        self.head = engine.fit_head and SteadyHead(engine.fit_head, engine.new_filter, smoothing)
        self.sample = NO_FACE  # the last one
        self.look: Look | None = None  # while it lasts, that sample holds


class Reader:
    """`fov` is in degrees across the picture's longer side, so that it holds for a camera on its side too."""

    def __init__(self, model: Model, engine: Engine, svr: PatchFinder | None = None) -> None:
        self.fov, self._thresholds, self._svr = USUAL_FOV, model.thresholds, svr
        self._engine, self._fit_head = engine, engine.fit_head
        scores = one_eye(model)[0]._fields
        self._tells_shut, self.tells_gaze = "shut" in scores, "gaze_x" in scores and model.head is not None
        self._model = model.fingerprint if self.tells_gaze else None

    def still(self, frame: np.ndarray, eyes: EyePair, id: int) -> Sample:
        (right, left), line = self._eyes(frame, eyes), eye_line(corners_of(eyes))
        gaze = head = appearance = None
        if self._fit_head:
            direction = head_direction(self._fit_head, frame, line)
            head = read_head(direction, *line.ends, frame.shape, self._focal(frame))
            if self.tells_gaze:
                gaze = Gaze(*yaw_and_pitch(_gaze(eyes, right, left, line)), right.valid or left.valid)
                if right.valid and left.valid:
                    appearance = Appearance((take_look(self._engine, frame, eyes, line, 0.0).features,))
        return Sample(True, left, right, _corners(eyes), id, gaze, head, (), appearance, model=self._model)

    def moving(self, frame: np.ndarray, eyes: EyePair, line: EyeLine, id: int, history: History, t: float) -> Sample:
        (right, left), corners, gaze, appearance = self._eyes(frame, eyes), _corners(eyes), None, None
        if history.eyes:
            right, left = history.eyes.smooth(right, left, _eye_distance(corners), t)
        pose = history.sample.head
        if head := history.head:
            if head.judges(frame, line, t):
                pose = read_head(head.direction, head.right, head.left, frame.shape, self._focal(frame))
            if self.tells_gaze:
                direction, valid = _gaze(eyes, right, left, line), right.valid or left.valid
                look = take_look(self._engine, frame, eyes, line, t) if right.valid and left.valid else None
                if history.gaze:
                    direction, valid = history.gaze.steadied(direction, right, left, t)
                    appearance = history.gaze.with_earlier(look.features if look and valid else None)
                    history.look = look if valid and history.gaze.is_at_rest else None
                elif look:
                    appearance = Appearance((look.features,))
                gaze = make(Gaze, (*yaw_and_pitch(direction), valid))
        return make(Sample, (True, left, right, corners, id, gaze, pose, (), appearance, None, (), self._model))

    def eye(self, fit: Fit, hand: int, frame_shape: tuple[int, ...]) -> Eye:
        """`hand` is 1 for the subject's right eye, whose outer corner is on the picture's left, and -1 for the left."""
        thresholds, presence, accuracy = self._thresholds, fit.presence, fit.accuracy
        outer, inner = complex(fit.outer_x, fit.outer_y), complex(fit.inner_x, fit.inner_y)
        offset = (complex(fit.pupil_x, fit.pupil_y) - (outer + inner) / 2) / ((inner - outer) * hand or 1)
        # This runs on every frame, and `min` and `max` cost several times what a comparison does.
        x, y, gap = fit.pupil_x / 256, fit.pupil_y / 256, fit.gap / ONE_Q12 if fit.gap > 0 else 0.0
        openness = gap / thresholds.open_gap if gap < thresholds.open_gap else 1.0
        confidence = 1 / (1 + exp(-(presence if presence < accuracy else accuracy) / ONE_Q12))
        if not (fit.passed and presence > 0 and -0.5 <= x < frame_shape[1] - 0.5 and -0.5 <= y < frame_shape[0] - 0.5):
            state = HIDDEN
        elif gap < thresholds.shut_gap or (self._tells_shut and fit.shut > thresholds.shut * ONE_Q12):
            state = SHUT
        else:
            state = OPEN
        valid = state == OPEN and confidence >= thresholds.valid_confidence
        return make(Eye, (x, y, offset.real, offset.imag, openness, confidence, valid, state, gap))

    def _eyes(self, frame: np.ndarray, eyes: EyePair) -> tuple[Eye, Eye]:
        right, left = self._svr.place_pupils(frame, eyes) if self._svr else eyes
        shape = frame.shape
        return self.eye(right, 1, shape), self.eye(left, -1, shape)

    def _focal(self, frame: np.ndarray) -> float:
        return max(frame.shape) / 2 / tan(radians(self.fov) / 2)


def _gaze(fits: EyePair, right: Eye, left: Eye, line: EyeLine) -> complex:
    """The mean of both eyes' directions. The left eye's is as its mirror image would give it."""
    right_fit, left_fit = fits
    rights = right.confidence if right.valid else NO_WEIGHT
    lefts = left.confidence if left.valid else NO_WEIGHT
    both = rights * complex(right_fit.gaze_x, right_fit.gaze_y) + lefts * complex(-left_fit.gaze_x, left_fit.gaze_y)
    return both / (rights + lefts) * tilt(line)


def _corners(eyes: EyePair) -> tuple[Point, ...]:
    x0, y0, x1, y1, x2, y2, x3, y3 = corners_of(eyes)
    return (x0 / 256, y0 / 256), (x1 / 256, y1 / 256), (x2 / 256, y2 / 256), (x3 / 256, y3 / 256)


def _eye_distance(corners: tuple[Point, ...]) -> float:
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners
    return hypot(x2 + x3 - x0 - x1, y2 + y3 - y0 - y1) / 2 or 1.0
