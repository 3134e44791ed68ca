"""From a face's track to its sample."""
# ruff: noqa: RUF005  # adding tuples takes a third of the time of unpacking them into a new one

from collections.abc import Callable
from math import inf, radians, tan

import numpy as np

from pupiledge.engine.base import Engine, HeadReader
from pupiledge.engine.kernels.directions import Anatomy, Lens
from pupiledge.engine.kernels.filtering import Response
from pupiledge.engine.kernels.fits import packed, places_in
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.engine.kernels.readout import READ, Responses
from pupiledge.model.parts import Model
from pupiledge.records.sample import Appearance, Event, Eye, EyeValues, Gaze, GazeValues, Head, Sample
from pupiledge.system.tuples import make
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
_MOST_KEPT = 1 + 1 / MOST_REMEMBERED
_sample: Callable[..., Sample] = Sample.__new__  # calling the class would first copy the keywords twice

Watch = Callable[[EyeValues, EyeValues, GazeValues | None, float], tuple[Event, ...]]  # right, left, gaze and time


class Setup:
    """What the readers of one tracker share."""

    def __init__(self, model: Model, engine: Engine, svr: PatchFinder | None = None, use_eye: str = "both") -> None:
        kind = one_eye(model)[0]
        self.model, self.engine, self.svr, self.use_eye = model, engine, svr, use_eye
        self.places = places_in(kind, READ)
        self.tells_gaze = "gaze_x" in kind._fields and model.head is not None
        self.fingerprint = model.fingerprint if self.tells_gaze else None
        self.fov = USUAL_FOV


def lens_of(fov: float, height: int, width: int) -> Lens:
    """`fov` is across the longer side, so that it holds for a camera on its side too."""
    return Lens(max(height, width) / 2 / tan(radians(fov) / 2), (width - 1) / 2, (height - 1) / 2)


class Reader:
    """It serves one track, whose frames are all of one size."""

    def __init__(self, setup: Setup, smoothing: bool, watch: Watch | None = None) -> None:
        model, engine, self._setup, self._watch = setup.model, setup.engine, setup, watch
        self._longest_pause = timing.LONGEST_PAUSE_S if smoothing else 0.0
        self._readout = engine.new_readout(setup.places, SMOOTHING, model.gaze_mix, ANATOMY)
        self._lids = Lids(model.thresholds, setup.use_eye)
        self._read_head, self._shift, self._read_at, self._head_read_at = engine.read_head, engine.shift, -inf, -inf
        self._turn, self._head_line = 0j, EyeLine(0, 0, 0, 0)
        self._fov, self._lens, self._was_held = 0.0, Lens(0, 0, 0), False
        self._looks: tuple[bytes, ...] = ()

    def read(self, frame: np.ndarray, track: Track, id: int, now: float, t: float = 0.0) -> Sample:
        """`now` is the clock's time, and `t` the caller's, in which events are told."""
        setup, dt, self._read_at = self._setup, now - self._read_at, now
        if self._fov != setup.fov:
            self._fov, self._lens = setup.fov, lens_of(setup.fov, *frame.shape[:2])
        right, left, is_valid, memory = self._lids.judge(track.measures, dt if dt < self._longest_pause else 0.0)
        _, _, _, _, right_weight, left_weight = memory
        if self._read_head is not None:
            self._renew_turn(self._read_head, frame, track.line, now, right_weight + left_weight <= 0.0)
        fits = track.fits if setup.svr is None else packed(setup.svr.place_pupils(frame, track.eyes))
        at_right, at_left, of_right, of_left, of_both, kept, corners, pose = self._readout.read(
            fits, self._turn, self._lens, memory
        )
        right_eye, left_eye, watch = at_right + right, at_left + left, self._watch
        both = gaze = appearance = None
        gazes: tuple[Gaze, ...] = ()
        if setup.tells_gaze:
            both = of_both + (is_valid,)
            gaze = make(Gaze, both)
            gazes = (
                make(Gaze, of_right + (right_weight > NO_WEIGHT,)),
                make(Gaze, of_left + (left_weight > NO_WEIGHT,)),
            )
            appearance = self._appearance(track.look if is_valid else b"", kept)
        head = None if self._read_head is None else make(Head, pose)
        events = () if watch is None else watch(right_eye, left_eye, both, t)
        return _sample(
            Sample,
            True,
            make(Eye, left_eye),
            make(Eye, right_eye),
            corners=corners,
            id=id,
            gaze=gaze,
            head=head,
            events=events,
            appearance=appearance,
            model=setup.fingerprint,
            gazes=gazes,
        )

    def _renew_turn(self, read_head: HeadReader, frame: np.ndarray, line: EyeLine, now: float, is_held: bool) -> None:
        """Shut lids move the eyes' corners, and with them the head's reading. So it is also read as they open."""
        age, shift = inf if self._was_held and not is_held else now - self._head_read_at, self._shift
        if age >= timing.HEAD_S or age * shift(self._head_line, line) > STALE_HEAD:
            self._turn, self._head_line, self._head_read_at = read_head(frame, line), line, now
        self._was_held = is_held

    def _appearance(self, look: bytes, kept: float) -> Appearance | None:
        """As many frames as the smoothed gaze remembers, so that their mean is as steady and as quick as it is."""
        self._looks = looks = (look,) + self._looks[: int(kept / (_MOST_KEPT - kept) + 0.5)] if look else ()
        return make(Appearance, looks) if looks else None
