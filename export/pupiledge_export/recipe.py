"""Recipes: every setting of a training run, read from TOML. docs/models/training.md explains the keys."""

import difflib
import tomllib
from dataclasses import dataclass, fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails, to_json

from pupiledge.errors import UsageError
from pupiledge.model.bundle import SHIPPED
from pupiledge.model.parts import (
    CORNER_POINTS,
    EYE_POINTS,
    EYE_SCORES,
    EYE_SIDES,
    FERNS_PER_GATE,
    GAZE_SCORES,
    HEAD_SCORES,
    Thresholds,
)

RECIPES = Path(str(files("pupiledge_models") / "recipes"))

_UNKNOWN_KEY = "unexpected_keyword_argument"
_WORDINGS = {
    "missing": "is missing",
    "dataclass_type": "must be a table",
    "tuple_type": "must be a list",
    "int_type": "must be a whole number, not {input!r}",
    "float_type": "must be a number, not {input!r}",
    "bool_type": "must be true or false, not {input!r}",
    "greater_than_equal": "must be at least {ge:.10g}, not {input}",
    "less_than_equal": "must be at most {le:.10g}, not {input}",
}


def _within(low: float, high: float) -> Any:
    return Field(ge=low, le=high)


Share = Annotated[float, _within(0, 1)]
PointName = Annotated[str, BeforeValidator(lambda point: str(point) if type(point) is int else point)]


@dataclass(frozen=True)
class Patches:
    at: tuple[PointName, ...]  # iBUG numbers, or names of eye points
    side: Annotated[float, _within(0.05, 4)]  # in eye distances
    tones: bool = False


@dataclass(frozen=True)
class StageRecipe:
    patches: tuple[Patches, ...]
    hidden: tuple[Annotated[int, _within(1, 1024)], ...] = ()
    passes: Annotated[int, _within(1, 1000)] = 1  # over the pictures, each time from new starts
    moves: bool = True
    scores: bool = False
    reach: Annotated[float, _within(0.01, 10)] = 0.5  # in eye distances; a shape further off counts as lost
    gate: Annotated[float, _within(-32, 32)] = -32.0
    shake: Share = 0.0  # extra noise on the points in training, in eye distances


@dataclass(frozen=True)
class CascadeRecipe:
    stages: tuple[StageRecipe, ...]
    pictures: Annotated[int, _within(10, 10_000_000)]
    ridge: Annotated[float, _within(1e-9, 1e9)]  # lambda
    start_spread: Share  # in eye distances
    learning_rate: Annotated[float, _within(1e-6, 1)] = 0.002
    weight_decay: Annotated[float, _within(0, 10)] = 0.05
    weight_bits: Annotated[int, _within(2, 8)] = 8  # of the hidden layers
    rendered: Share = 0.0  # of the pictures
    twins: Annotated[float, _within(0, 100)] = 0.0  # the weight of the difference between twins' errors in direction


@dataclass(frozen=True)
class GazeRecipe:
    """The units that the eye cascade's scoring stage gains for the gaze."""

    hidden: tuple[Annotated[int, _within(1, 512)], ...]
    weight_decay: Annotated[float, _within(0, 10)] = 0.05
    geometry: Share = 0.0  # the share of the gaze that is read from the pupils' offsets


@dataclass(frozen=True)
class DetectorRecipe:
    ferns: Annotated[int, _within(4, 1024)]
    windows: Annotated[int, _within(100, 10_000_000)]  # of faces, and as many without
    scenery: Annotated[int, _within(10, 1_000_000)]  # face-free pictures to mine
    loss: Annotated[float, _within(0, 0.5)]  # the share of face windows that the gates may turn away
    # How far every gate is lowered afterwards, for faces unlike the training ones.
    slack: Annotated[int, _within(0, 1000)] = 0

    def __post_init__(self) -> None:
        if self.ferns % FERNS_PER_GATE:
            raise ValueError(f"detector.ferns must be a multiple of {FERNS_PER_GATE}, not {self.ferns}")


@dataclass(frozen=True)
class SvrRecipe:
    eyes: Annotated[int, _within(20, 1_000_000)]
    patches: Annotated[int, _within(2, 729)]  # drawn from each eye
    sigma: Annotated[float, _within(0.5, 13)]  # of the Gaussian labels, in samples of the 51x51 area
    cost: Annotated[float, _within(1e-6, 1e3)]  # the SVR's C
    epsilon: Annotated[float, _within(0, 0.5)]
    slid_iris: Share = 0.0  # the share of eyes whose iris is moved sideways
    prior: Share = 0.0  # the weight of where pupils usually lie; the paper has none
    equalise: bool = False
    blur: bool = False
    sobel: bool = False


@dataclass(frozen=True)
class Synthesis:
    """The share of training pictures that gets each change."""

    slid_iris: Share = 0.0
    painted_gaze: Share = 0.0
    lowered_lid: Share = 0.0
    shut_lid: Share = 0.0
    glasses: Share = 0.0
    glare: Share = 0.0
    screen: Share = 0.0
    blur: Share = 0.0
    shadow: Share = 0.0
    cover: Annotated[float, _within(0, 0.25)] = 0.0  # four times as many faces get one
    head_turn: Share = 0.0
    background: Share = 0.0
    mask: Share = 0.0
    dark_lenses: Share = 0.0
    close_up: Share = 0.0


@dataclass(frozen=True)
class RendersRecipe:
    count: Annotated[int, _within(10, 10_000_000)]
    seed: Annotated[int, _within(0, 2**32)]
    photos: str = ""  # a folder within the data, for skins and backgrounds; its portraits also train


@dataclass(frozen=True)
class LabellingRecipe:
    """Training from the renders and their photographs alone."""

    pictures: Annotated[int, _within(10, 10_000_000)]  # of eyes, for the student that labels the photographs again
    rendered: Share  # of those
    rooms: Annotated[int, _within(1, 10_000)]  # face-free pictures to invent
    # People mark a pupil a little lower than renders and MediaPipe place it. This many eye distances are added.
    pupil_drop: Annotated[float, _within(-0.05, 0.05)] = 0.0


@with_config(ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))  # the tables within inherit this
@dataclass(frozen=True)
class Recipe:
    joint_eyes: bool
    synthesis: Synthesis
    detector: DetectorRecipe
    face: CascadeRecipe
    eye: CascadeRecipe
    thresholds: Thresholds
    seed: Annotated[int, _within(0, 2**32)]
    validation_share: Annotated[float, _within(0, 0.9)]
    face_points: tuple[Annotated[int, _within(0, 67)], ...]
    svr: SvrRecipe | None = None
    renders: RendersRecipe | None = None
    head: CascadeRecipe | None = None
    gaze: GazeRecipe | None = None
    labelling: LabellingRecipe | None = None

    def __post_init__(self) -> None:
        if self.face_points[:4] != CORNER_POINTS or len(set(self.face_points)) != len(self.face_points):
            raise ValueError(f"face_points must begin with the eye corners {list(CORNER_POINTS)} and not repeat")
        if self.svr and not set(range(36, 48)) <= set(self.face_points):
            raise ValueError("svr needs the lids among face_points: all of 36 to 47")
        if (self.head or self.gaze or self.face.rendered or self.eye.rendered) and not self.renders:
            raise ValueError("head, gaze and rendered pictures need a [renders] table")
        if self.labelling and (self.joint_eyes or not (self.renders and self.renders.photos)):
            raise ValueError("labelling needs renders.photos, and joint_eyes = false")
        if self.gaze and (self.joint_eyes or not (self.head and self.eye.rendered)):
            raise ValueError("gaze needs a [head] table, rendered eyes, and joint_eyes = false")
        if self.gaze and any(len(s.hidden) != len(self.gaze.hidden) for s in self.eye.stages if s.scores):
            raise ValueError("gaze.hidden needs as many layers as each eye stage with scores = true has")
        for name, cascade in (("face", self.face), ("eye", self.eye), ("head", self.head)):
            if cascade is None:
                continue
            if name == "head" and any(stage.moves for stage in cascade.stages):
                raise ValueError(f"{name}'s stages need moves = false")
            if not any(stage.scores for stage in cascade.stages) or len(cascade.stages) > 16:
                raise ValueError(f"{name} needs 1 to 16 stages, one of them with scores = true")
            for index, stage in enumerate(cascade.stages):
                points = [point for patches in stage.patches for point in patches.at]
                if unknown := set(points) - set(self.point_names(name)):
                    raise ValueError(f"{name}.stages[{index}] has a patch at {min(unknown)}, which is not a point")
                if not (1 <= len(points) <= 128 and len(stage.hidden) <= 3 and (stage.moves or stage.scores)):
                    raise ValueError(
                        f"{name}.stages[{index}] needs 1 to 128 patches, at most 3 hidden layers, and a job"
                    )

    def point_names(self, cascade: str) -> tuple[str, ...]:
        if cascade in ("face", "head"):
            return tuple(map(str, self.face_points))
        return self._for_each_eye(EYE_POINTS)

    @property
    def eye_scores(self) -> tuple[str, ...]:
        """Only renders can teach whether a narrow eye is shut. Learning the head's direction helps with the gaze."""
        shut, directions = ("shut",) * bool(self.eye.rendered), (GAZE_SCORES + HEAD_SCORES) * bool(self.gaze)
        return self._for_each_eye(EYE_SCORES + shut + directions)

    def _for_each_eye(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(side + name for side in (EYE_SIDES if self.joint_eyes else ("",)) for name in names)


def read_recipe(name: str | Path) -> Recipe:
    """A TOML file, or the name of a shipped recipe."""
    shipped = {path.stem: path for path in RECIPES.glob("*.toml")} | dict.fromkeys(SHIPPED, RECIPES / "default.toml")
    path = shipped.get(str(name), Path(name))
    if not path.is_file():
        raise UsageError(f"{name}: no such recipe; the shipped ones are {', '.join(sorted(shipped))}")
    try:
        return recipe_from(_table(path, shipped))
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from error


def _table(path: Path, shipped: dict[str, Path]) -> dict[str, Any]:
    table = tomllib.loads(path.read_text("utf-8-sig"))
    if (base := table.pop("base", None)) is None:
        return table
    if str(base) not in shipped:
        raise ValueError(f"base must be one of the shipped recipes {', '.join(sorted(shipped))}, not {base!r}")
    return _merged(_table(shipped[base], shipped), table)


def _merged(base: Any, changes: Any) -> Any:
    """Tables are merged key by key. Anything else, such as a list of stages, is replaced whole."""
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
    return changes


def recipe_from(table: dict[str, Any]) -> Recipe:
    """Raises a ValueError of one line, which names the first mistake."""
    try:
        # Only from JSON does strict validation take a list for a tuple and a table for a class.
        return TypeAdapter(Recipe).validate_json(to_json(table))
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        mistake = min(error.errors(), key=lambda mistake: mistake["type"] != _UNKNOWN_KEY)
        raise ValueError(_in_words(mistake)) from error


def _in_words(mistake: ErrorDetails) -> str:
    path = mistake["loc"]
    if mistake["type"] == _UNKNOWN_KEY:
        nearest = difflib.get_close_matches(str(path[-1]).lower(), _keys_of(path[:-1]), 1, 0)[0]
        return f"{_dotted(path)} is not a setting; the nearest is {_dotted((*path[:-1], nearest))}"
    if mistake["type"] == "value_error":
        return str(mistake["ctx"]["error"])
    wording = _WORDINGS.get(mistake["type"], "is wrong: {msg}, not {input!r}")
    return f"{_dotted(path) or 'the recipe'} {wording.format(**mistake, **mistake.get('ctx', {}))}"


def _dotted(path: tuple[int | str, ...]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def _keys_of(path: tuple[int | str, ...]) -> list[str]:
    table: Any = Recipe
    for name in (part for part in path if isinstance(part, str)):
        kind = table.__annotations__[name]
        table = kind if is_dataclass(kind) else get_args(kind)[0]  # a list of tables, or an optional one
    return [entry.name for entry in fields(table)]
