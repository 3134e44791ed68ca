"""A trained model in memory: integer arrays, and the rules that they must obey.

Lengths are in eye distances, the distance between the midpoints of the two eyes' corners. A suffix such as
`_q12` gives the number of fraction bits. Every constructor raises ValueError if its arrays break a rule.
"""

import zlib
from dataclasses import asdict, astuple, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pupiledge.model.terms import DataSource, inferred_sources

HOG_SIZE = 128
TONES_SIZE = 64
FEATURE_MAX = 127
DETECTOR_WINDOW = 20
FERN_TESTS = 4
FERNS_PER_GATE = 4
VOTE_LIMIT = 31
TEMPLATE_SIDE = 25
PLACES = 27  # where the template is tried, each way
ONE_Q12 = 4096
NO_GATE = -(1 << 31)

# The first face points are always the eye corners in this order; a point's name is its iBUG number.
CORNER_POINTS = (36, 39, 42, 45)
# The right eye's hexagon and the left's, each from the outer corner over the upper lid.
OUTLINE_POINTS = ((36, 37, 38, 39, 40, 41), (45, 44, 43, 42, 47, 46))
EYE_POINTS = ("outer", "inner", "pupil")
EYE_SIDES = ("right_", "left_")  # a cascade that fits both eyes at once has each name twice, with these in front
# The scores that every model has. A model may have more, and a runtime passes over those that it does not know.
FACE_SCORES = ("presence",)
EYE_SCORES = ("presence", "gap", "accuracy")
# What a model with gaze has besides. Each x and y is part of a unit vector, along and across the eye line.
HEAD_SCORES = ("head_x", "head_y")
GAZE_SCORES = ("gaze_x", "gaze_y")  # of the eye cascade
MAX_SCORES = 32


def _require(condition: object, rule: str) -> None:
    if not condition:
        raise ValueError(rule)


def _require_array(name: str, array: np.ndarray, dtype: type, *shape: int | range) -> None:
    _require(array.dtype == dtype, f"{name} must be {np.dtype(dtype)}, not {array.dtype}")
    allowed = [size if isinstance(size, range) else range(size, size + 1) for size in shape]
    wanted = ", ".join(f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else str(sizes[0]) for sizes in allowed)
    fits = array.ndim == len(shape) and all(size in sizes for size, sizes in zip(array.shape, allowed, strict=True))
    _require(fits, f"{name} must have the shape ({wanted}), not {array.shape}")


def feature_count(patches: np.ndarray) -> int:
    return HOG_SIZE * len(patches) + TONES_SIZE * int(np.count_nonzero(patches[:, 2]))


@dataclass(frozen=True, eq=False)
class Layer:
    """outputs = (weights @ inputs + biases) * gains, rounded."""

    weights: np.ndarray
    biases: np.ndarray
    gains_q24: np.ndarray

    def __post_init__(self) -> None:
        _require_array("weights", self.weights, np.int8, range(1, 1025), range(1, 24577))
        _require_array("biases", self.biases, np.int32, len(self.weights))
        _require_array("gains_q24", self.gains_q24, np.int32, len(self.weights))


@dataclass(frozen=True, eq=False)
class Stage:
    """One weak regressor. Its last layer is the descent map; any before it are hidden layers."""

    patches: np.ndarray  # a row per patch: its point, its side in Q8, and 1 if tones follow its HOG
    layers: tuple[Layer, ...]
    moves: bool = True  # whether the outputs begin with a step for each point; the rest are scores
    gate_q12: int = NO_GATE  # the fit is given up when the first of them is under this
    first_score: int = 0  # its scores are the cascade's from this one on

    def __post_init__(self) -> None:
        _require_array("patches", self.patches, np.int32, range(1, 129), 3)
        _require(((self.patches[:, 1] >= 1) & (self.patches[:, 1] <= 1024)).all(), "a patch's side must be 1 to 1024")
        _require(1 <= len(self.layers) <= 4, "a stage must have 1 to 4 layers")
        _require(isinstance(self.gate_q12, int) and NO_GATE <= self.gate_q12 < -NO_GATE, "a gate must be an int32")
        _require(isinstance(self.first_score, int) and self.first_score >= 0, "first_score must count from 0")
        size = feature_count(self.patches)
        for layer in self.layers:
            _require_array("weights", layer.weights, np.int8, len(layer.weights), size)
            size = len(layer.weights)


@dataclass(frozen=True, eq=False)
class Cascade:
    mean_shape_q12: np.ndarray
    stages: tuple[Stage, ...]
    points: tuple[str, ...]  # their names
    scores: tuple[str, ...]  # the names of what the stages give besides steps
    realigns: bool  # whether roll and scale are estimated again after each stage

    def __post_init__(self) -> None:
        _require_array("mean_shape_q12", self.mean_shape_q12, np.int16, range(1, 129), 2)
        _require(np.abs(self.mean_shape_q12.astype(int)).max() <= 4 * ONE_Q12, "the mean shape is too large")
        _require(len(self.stages) <= 16, "a cascade must have at most 16 stages")
        _require(len(self.scores) <= MAX_SCORES, f"a cascade has at most {MAX_SCORES} scores")
        names = (*self.points, *self.scores)
        _require(all(isinstance(name, str) for name in names) and len(set(names)) == len(names), "a name is repeated")
        for stage in self.stages:
            points = stage.patches[:, 0]
            _require(((points >= 0) & (points < len(self.mean_shape_q12))).all(), "a patch's point does not exist")
            scores = len(stage.layers[-1].weights) - stage.moves * self.mean_shape_q12.size
            _require(0 <= scores <= len(self.scores) - stage.first_score, "a stage has the wrong number of outputs")
        _require(len(self.points) == len(self.mean_shape_q12), "each point of the mean shape must have one name")


@dataclass(frozen=True, eq=False)
class Detector:
    """A soft cascade of ferns. A fern's four pixel comparisons choose one of its sixteen votes."""

    tests: np.ndarray  # [fern, test] = x1, y1, x2, y2 in the window
    votes: np.ndarray
    gates: np.ndarray  # after every four ferns, the sum of the votes must exceed this

    def __post_init__(self) -> None:
        _require_array("gates", self.gates, np.int16, range(1, 257))
        _require_array("tests", self.tests, np.uint8, FERNS_PER_GATE * len(self.gates), FERN_TESTS, 4)
        _require_array("votes", self.votes, np.int8, len(self.tests), 1 << FERN_TESTS)
        _require(self.tests.max() < DETECTOR_WINDOW, "a test lies outside the detector's window")
        _require(np.abs(self.votes.astype(int)).max() <= VOTE_LIMIT, f"votes must be within +-{VOTE_LIMIT}")


@dataclass(frozen=True, eq=False)
class PatchExpert:
    """The SVR method's template, the linear fit of its output, and the filters that come before it, in their order."""

    weights: np.ndarray
    prior_q12: np.ndarray  # added to each place's logit when the strongest is chosen
    gain_q12: int
    bias_q12: int
    equalise: bool
    blur: bool
    sobel: bool

    def __post_init__(self) -> None:
        _require_array("weights", self.weights, np.int8, TEMPLATE_SIDE, TEMPLATE_SIDE)
        _require_array("prior_q12", self.prior_q12, np.int16, PLACES, PLACES)
        _require(self.weights.sum() == 0, "the weights must sum to 0")
        for value in (self.gain_q12, self.bias_q12):
            _require(isinstance(value, int) and abs(value) < 1 << 31, "the gain and the bias must be int32")
        _require({type(self.equalise), type(self.blur), type(self.sobel)} == {bool}, "a filter must be true or false")


@dataclass(frozen=True, slots=True)
class Thresholds:
    still_hit: int  # the detector score that makes a candidate in a still picture
    stream_hit: int  # the same in a stream, where the next frame gives another chance
    face: float  # the evidence of a face and its eyes, a sum of logits, that starts a track
    keep_face: float  # the lower one that keeps it; also the least logit of the face alone
    shut_gap: float  # the lid gap, in eye widths, under which an eye is shut
    open_gap: float  # the lid gap at which openness reaches 1
    valid_confidence: float
    shut: float = 0.0  # the score `shut`, where a model has it, above which an eye is shut
    # The rest say how far this model can be trusted. Their defaults suit the bundles that were made without them.
    sure_face: float = 8.0  # the logits above a threshold beyond which a face is in no doubt
    sure_eye: float = 1.5  # the logit that each score of an eye must pass for the next frame to start from its points
    longest_step: float = 0.0234  # eye distances; a point that the last stage moves further may have further to go
    longest_run: int = 8  # the frames after which followed eyes need a whole fit, so that they cannot drift
    refit_shift: float = 0.06  # the eye distances that the eyes may move in a frame before they are fitted twice
    lost_shift: float = 0.2  # and before they are out of the eye cascade's reach

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            kind = int if name.endswith("_hit") else (int, float)
            _require(isinstance(value, kind) and abs(value) < 1 << 15, f"the threshold {name} is not a fit number")
        _require(self.open_gap > 0, "the threshold open_gap must be positive")


@dataclass(frozen=True)
class GazeMix:
    """The weights that make one eye's direction, along and across the eye line."""

    learnt: float = 1.0  # of the scores gaze_x and gaze_y
    u: float = 0.0
    head_x: float = 0.0
    inward: float = 0.0  # added towards the nose
    v: float = 0.0
    head_y: float = 0.0
    gap: float = 0.0
    down: float = 0.0  # added

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            _require(isinstance(value, int | float) and abs(value) < 1 << 15, f"gaze_mix.{name} is not a fit number")


@dataclass(frozen=True, eq=False)
class Model:
    detector: Detector
    face: Cascade  # each point is named by its iBUG number
    eye: Cascade  # for one eye, mirrored for the other; or for both at once
    thresholds: Thresholds
    recipe: dict[str, Any]
    training_data: tuple[str, ...]
    vectors: dict[str, np.ndarray] = field(default_factory=dict)  # a picture and its results; see selftest.py
    svr: PatchExpert | None = None
    head: Cascade | None = None  # laid on the eye line, it gives the head's direction
    gaze_mix: GazeMix = GazeMix()
    sources: tuple[DataSource, ...] = ()  # as recorded; older bundles have none

    def __post_init__(self) -> None:
        _require(self.face_points[:4] == CORNER_POINTS, "the face points must begin with the eye corners")
        _require((self.face.mean_shape_q12[:2, 0].max() < self.face.mean_shape_q12[2:4, 0].min()), "the eyes cross")
        sides = EYE_SIDES if self.joint_eyes else ("",)
        _require(set(FACE_SCORES) <= set(self.face.scores), "the face cascade must have the score presence")
        for kind, needed, names in (("points", EYE_POINTS, self.eye.points), ("scores", EYE_SCORES, self.eye.scores)):
            has_all = {side + name for side in sides for name in needed} <= set(names)
            _require(has_all, f"the eye cascade must have the {kind} {', '.join(needed)}")
        _require(not self.head or set(HEAD_SCORES) <= set(self.head.scores), "the head cascade lacks a score")
        gaze = {side + name for side in sides for name in GAZE_SCORES}
        _require(len(gaze & set(self.eye.scores)) in (0, len(gaze)), "the eye cascade has only some of gaze's scores")
        has_lids = set(range(36, 48)) <= set(self.face_points)
        _require(self.svr is None or has_lids, "the SVR patch expert needs the face points 36 to 47")
        _require(isinstance(self.recipe, dict), "the recipe must be a table")

    @property
    def cascades(self) -> dict[str, Cascade]:
        return {"face": self.face, "eye": self.eye} | ({"head": self.head} if self.head else {})

    @property
    def all_sources(self) -> tuple[DataSource, ...]:
        """Those recorded, or else what the names of the training data tell. Never empty."""
        return self.sources or inferred_sources(self.training_data)

    @cached_property
    def fingerprint(self) -> str:
        """Differs between two models that would read the same eyes differently."""
        arrays = [array for stage in self.eye.stages for layer in stage.layers for array in vars(layer).values()]
        arrays.append(np.array(astuple(self.gaze_mix), float))
        return f"{zlib.crc32(b''.join(array.tobytes() for array in arrays)):08x}"

    @property
    def face_points(self) -> tuple[int, ...]:
        return tuple(map(int, self.face.points))

    @property
    def joint_eyes(self) -> bool:
        return self.eye.points[0].startswith(EYE_SIDES)
