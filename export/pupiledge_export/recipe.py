"""Recipes: every setting of a training run, read from TOML. docs/training.md explains the keys."""

import difflib
import tomllib
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from importlib.resources import files
from math import isfinite
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from pupiledge.errors import UsageError
from pupiledge.model.parts import CORNER_POINTS, EYE_POINTS, FERNS_PER_GATE, Thresholds

RECIPES = Path(str(files("pupiledge_models") / "recipes"))


def _within(low: float, high: float, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Patches:
    at: tuple[str, ...]  # iBUG numbers, or names of eye points
    side: float = _within(0.05, 4)  # in eye distances
    tones: bool = False


@dataclass(frozen=True)
class StageRecipe:
    patches: tuple[Patches, ...]
    hidden: tuple[int, ...] = _within(1, 1024, ())
    passes: int = _within(1, 1000, 1)  # over the pictures, each time from new starts
    moves: bool = True
    scores: bool = False
    reach: float = _within(0.01, 10, 0.5)  # in eye distances; a shape further from the truth counts as lost
    gate: float = _within(-32, 32, -32.0)
    shake: float = _within(0, 1, 0.0)  # extra noise on the points in training, in eye distances


@dataclass(frozen=True)
class CascadeRecipe:
    stages: tuple[StageRecipe, ...]
    pictures: int = _within(10, 10_000_000)
    ridge: float = _within(1e-9, 1e9)  # lambda
    start_spread: float = _within(0, 1)  # in eye distances
    learning_rate: float = _within(1e-6, 1, 0.002)
    weight_decay: float = _within(0, 10, 0.05)
    weight_bits: int = _within(2, 8, 8)  # of the hidden layers


@dataclass(frozen=True)
class DetectorRecipe:
    ferns: int = _within(4, 1024)
    windows: int = _within(100, 10_000_000)  # of faces, and as many without
    scenery: int = _within(10, 1_000_000)  # face-free pictures to mine
    loss: float = _within(0, 0.5)  # the share of face windows that the gates may turn away
    slack: int = _within(0, 1000, 0)  # how far every gate is lowered afterwards, for faces unlike the training ones

    def __post_init__(self) -> None:
        if self.ferns % FERNS_PER_GATE:
            raise ValueError(f"detector.ferns must be a multiple of {FERNS_PER_GATE}, not {self.ferns}")


@dataclass(frozen=True)
class SvrRecipe:
    eyes: int = _within(20, 1_000_000)
    patches: int = _within(2, 729)  # drawn from each eye
    sigma: float = _within(0.5, 13)  # of the Gaussian labels, in samples of the 51x51 area
    cost: float = _within(1e-6, 1e3)  # the SVR's C
    epsilon: float = _within(0, 0.5)
    slid_iris: float = _within(0, 1, 0.0)  # the share of eyes whose iris is moved sideways
    prior: float = _within(0, 1, 0.0)  # the weight of where pupils usually lie; the paper has none
    equalise: bool = False
    blur: bool = False
    sobel: bool = False


@dataclass(frozen=True)
class Synthesis:
    """The share of training pictures that gets each change."""

    slid_iris: float = _within(0, 1, 0.0)
    painted_gaze: float = _within(0, 1, 0.0)
    lowered_lid: float = _within(0, 1, 0.0)
    shut_lid: float = _within(0, 1, 0.0)
    glasses: float = _within(0, 1, 0.0)
    glare: float = _within(0, 1, 0.0)
    shadow: float = _within(0, 1, 0.0)
    cover: float = _within(0, 0.25, 0.0)  # four times as many faces get one
    head_turn: float = _within(0, 1, 0.0)
    background: float = _within(0, 1, 0.0)


@dataclass(frozen=True)
class Recipe:
    joint_eyes: bool
    synthesis: Synthesis
    detector: DetectorRecipe
    face: CascadeRecipe
    eye: CascadeRecipe
    thresholds: Thresholds
    seed: int = _within(0, 2**32)
    validation_share: float = _within(0, 0.9)
    face_points: tuple[int, ...] = _within(0, 67)
    svr: SvrRecipe | None = None

    def __post_init__(self) -> None:
        if self.face_points[:4] != CORNER_POINTS or len(set(self.face_points)) != len(self.face_points):
            raise ValueError(f"face_points must begin with the eye corners {list(CORNER_POINTS)} and not repeat")
        if self.svr and not set(range(36, 48)) <= set(self.face_points):
            raise ValueError("svr needs the lids among face_points: all of 36 to 47")
        for name, cascade in (("face", self.face), ("eye", self.eye)):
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
        if cascade == "face":
            return tuple(map(str, self.face_points))
        sides = ("right_", "left_") if self.joint_eyes else ("",)
        return tuple(side + point for side in sides for point in EYE_POINTS)


def read_recipe(name: str | Path) -> Recipe:
    """A TOML file, or the name of a shipped recipe."""
    shipped = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = shipped.get(str(name), Path(name))
    if not path.is_file():
        raise UsageError(f"{name}: no such recipe; the shipped ones are {', '.join(sorted(shipped))}")
    try:
        return recipe_from(tomllib.loads(path.read_text("utf-8-sig")))
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from error


def recipe_from(table: dict[str, Any]) -> Recipe:
    return _build(Recipe, table, "")


def _build(kind: Any, value: Any, key: str, limits: tuple[float, float] | None = None) -> Any:
    if get_origin(kind) is UnionType:  # an optional table
        return None if value is None else _build(get_args(kind)[0], value, key)
    if is_dataclass(kind):
        return _build_table(kind, value, key)
    if get_origin(kind) is tuple:
        if not isinstance(value, list | tuple):
            raise ValueError(f"{key} must be a list")
        return tuple(_build(get_args(kind)[0], item, f"{key}[{i}]", limits) for i, item in enumerate(value))
    if type(value) is int and kind in (float, str):
        value = kind(value)
    if type(value) is not kind or (kind is float and not isfinite(value)):
        raise ValueError(f"{key} must be of type {kind.__name__}, not {value!r}")
    if limits and not limits[0] <= value <= limits[1]:
        raise ValueError(f"{key} must be from {limits[0]} to {limits[1]}, not {value}")
    return value


def _build_table(kind: Any, table: Any, key: str) -> Any:
    if not isinstance(table, dict):
        raise ValueError(f"{key} must be a table")
    known, prefix = {entry.name: entry for entry in fields(kind)}, f"{key}." if key else ""
    for name in table.keys() - known.keys():
        nearest = difflib.get_close_matches(name.lower(), known, 1, 0)[0]
        raise ValueError(f"{prefix}{name} is not a setting; the nearest is {prefix}{nearest}")
    for name, entry in known.items():
        if name not in table and entry.default is MISSING:
            raise ValueError(f"{prefix}{name} is missing")
    return kind(**{n: _build(known[n].type, v, prefix + n, known[n].metadata.get("range")) for n, v in table.items()})
