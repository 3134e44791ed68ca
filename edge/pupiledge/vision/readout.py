"""From a face's track to its sample."""

from math import inf, radians, tan

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.directions import Anatomy, Lens, head_direction
from pupiledge.engine.kernels.filtering import Response
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.engine.kernels.readout import Memory, Responses, places_in
from pupiledge.model.parts import Model
from pupiledge.records.sample import Appearance, Eye, Gaze, Head, Sample
from pupiledge.vision import timing
from pupiledge.vision.eyes import one_eye
from pupiledge.vision.following import Track
from pupiledge.vision.judging import NO_WEIGHT
from pupiledge.vision.lids import Lids
from pupiledge.vision.svr import PatchFinder

USUAL_FOV = 62.0  # degrees; a Camera Module 2's, and near that of most webcams
FOV_LIMITS = (1, 179)

# Each passes a saccade in its first frame, and at rest has a time constant of a quarter of a second.
SMOOTHING = Responses(
    position=Response(rest_rate=4.0, trend_rate=14.0, drift=0.003, jump=0.03, jump_gain=3.0),
    offset=Response(rest_rate=4.0, trend_rate=14.0, drift=0.009, jump=0.07, jump_gain=3.0),
    gaze=Response(rest_rate=4.0, trend_rate=14.0, drift=0.02, jump=0.14, jump_gain=3.0),
    head=Response(rest_rate=4.0, trend_rate=14.0, drift=0.012, jump=0.08, jump_gain=3.0),
)
ANATOMY = Anatomy(
    eye_distance_m=0.063,  # an adult's; a person's own differs by about 6%, and so then does `distance`
    longest_direction=0.99,  # no face could show a longer one
    widest_turn=0.75,  # 60 degrees
)
# A head cannot turn without moving the eyes. It is read again when their shift times its age, in eye distances and
# seconds, passes this: at once in a quick turn, and about ten times a second in a slow one.
STALE_HEAD = 0.003
MOST_REMEMBERED = 32  # frames in an appearance
NO_GAZES: tuple[Gaze, ...] = ()


class Setup:
    """What the readers of one tracker share."""

    def __init__(self, model: Model, engine: Engine, svr: PatchFinder | None = None, use_eye: str = "both") -> None:
        kind = one_eye(model)[0]
        self.model, self.engine, self.svr, self.use_eye, self.places = model, engine, svr, use_eye, places_in(kind)
        self.tells_gaze = "gaze_x" in kind._fields and model.head is not None
        self.fingerprint = model.fingerprint if self.tells_gaze else None
        self.fov = USUAL_FOV


def lens_of(fov: float, height: int, width: int) -> Lens:
    """`fov` is across the longer side, so that it holds for a camera on its side too."""
    return Lens(max(height, width) / 2 / tan(radians(fov) / 2), (width - 1) / 2, (height - 1) / 2)


class Reader:
    """It serves one track, whose frames are all of one size."""

    def __init__(self, setup: Setup, smoothing: bool) -> None:
        model, self._setup = setup.model, setup
        self._longest_pause = timing.LONGEST_PAUSE_S if smoothing else 0.0
        self._readout = setup.engine.new_readout(setup.places, SMOOTHING, model.gaze_mix, ANATOMY)
        self._lids = Lids(model.thresholds, setup.use_eye)
        self._read_at = self._head_read_at = -inf
        self._turn, self._head_line = 0j, EyeLine(0, 0, 0, 0)
        self._fov, self._lens = 0.0, Lens(0, 0, 0)
        self._was_valid, self._is_held, self._distance = (False, False), False, 0.0
        self._looks: tuple[bytes, ...] = ()

    def read(self, frame: np.ndarray, track: Track, id: int, now: float) -> Sample:
        setup, line, shape = self._setup, track.line, frame.shape
        dt, self._read_at = now - self._read_at, now
        dt = dt if dt < self._longest_pause else 0.0
        if self._fov != setup.fov:
            self._fov, self._lens = setup.fov, lens_of(setup.fov, shape[0], shape[1])
        eyes = setup.svr.place_pupils(frame, track.eyes) if setup.svr else track.eyes
        right, left, gaze_is_valid, gaze_dt, right_weight, left_weight = self._lids.judge(eyes, shape, dt)
        # Shut lids move the eyes' corners, and with them the head's reading and its distance.
        was_held, self._is_held = self._is_held, not (right_weight or left_weight)
        fit_head, age = setup.engine.fit_head, inf if was_held and not self._is_held else now - self._head_read_at
        if fit_head and (age >= timing.HEAD_S or age * self._head_line.shift_to(line) > STALE_HEAD):
            self._turn, self._head_line, self._head_read_at = head_direction(fit_head, frame, line), line, now
        # A shut or hidden eye's guesses must neither shake the other eye nor linger once it opens.
        (right_was, left_was), self._was_valid = self._was_valid, (right.valid, left.valid)
        memory = Memory(dt, gaze_dt, right.valid and right_was, left.valid and left_was, right_weight, left_weight)
        of_right, of_left, angles, kept, corners, head = self._readout.read(eyes, self._turn, self._lens, memory)
        if self._is_held:
            head = (*head[:-1], self._distance)
        self._distance = head[-1]
        gaze, gazes, appearance, wide = None, NO_GAZES, None, setup.model.thresholds.open_gap
        if setup.tells_gaze:
            gaze = Gaze(*angles, gaze_is_valid)
            right_counts, left_counts = right_weight > NO_WEIGHT, left_weight > NO_WEIGHT
            gazes = Gaze(*of_right[4:], right_counts), Gaze(*of_left[4:], left_counts)
            appearance = self._appearance(track.look, kept, gaze_is_valid)
        return Sample(
            face=True,
            left=Eye(*of_left[:4], min(left.gap / wide, 1.0), *left),
            right=Eye(*of_right[:4], min(right.gap / wide, 1.0), *right),
            corners=corners,
            id=id,
            gaze=gaze,
            head=Head(*head) if fit_head else None,
            appearance=appearance,
            model=setup.fingerprint,
            gazes=gazes,
        )

    def _appearance(self, look: bytes, kept: float, gaze_is_valid: bool) -> Appearance | None:
        """As many frames as the smoothed gaze remembers, so that their mean is as steady and as quick as it is."""
        remembered = round(kept / (1 - kept + 1 / MOST_REMEMBERED))
        self._looks = (look, *self._looks[:remembered]) if look and gaze_is_valid else ()
        return Appearance(self._looks) if self._looks else None
