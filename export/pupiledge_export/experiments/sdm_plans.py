"""The SDM paper's experiments, each a list of departures from one recipe."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

from pupiledge_export.experiments.study import Split
from pupiledge_export.recipe import CascadeRecipe, Patches, Recipe, StageRecipe

NORMAL_EYE_DISTANCE = 60  # pixels. The paper gives P in pixels, but not the size to which it scales a face.
PAPER_STAGES = range(1, 9)
PAPER_RADII = range(12, 19)
PAPER_RIDGES = (1, 3, 5, 10, 30)
PAPER_POINTS = (4, 6, 8, 12, 24, 32, 68)
PAPER_SPLITS = 1000


class Variant(NamedTuple):
    """None keeps the recipe's own setting."""

    stages: int | None = None  # K
    radius: int | None = None  # P
    ridge: float | None = None  # lambda
    points: int | None = None  # N
    from_labels: bool = False  # the labelled corners take the face cascade's place


class Plan(NamedTuple):
    title: str
    variants: dict[str, Variant]
    repeats: int = 1
    tuning: bool = False

    def splits(self, seed: int) -> list[Split]:
        return [Split(seed + index, tuning=self.tuning) for index in range(self.repeats)]


_BOTH_STARTS = {"face cascade": Variant(), "labelled corners": Variant(from_labels=True)}

PLANS = {
    "stages": Plan("Stages of the eye cascade", {f"K = {k}": Variant(stages=k) for k in PAPER_STAGES}),
    "patch": Plan("Patch radius", {f"P = {p}": Variant(radius=p) for p in (6, 9, *PAPER_RADII, 24)}),
    "ridge": Plan("Regularisation", {f"lambda = {r}": Variant(ridge=r) for r in (0.1, *PAPER_RIDGES, 100, 1000)}),
    "face-points": Plan("Points of the face cascade", {f"N = {n}": Variant(points=n) for n in PAPER_POINTS}),
    "splits": Plan("80/20 splits by subject", {"face cascade": Variant()}, repeats=5),
    "corners": Plan("Where the eye cascade starts", _BOTH_STARTS),
    "grid": Plan(
        "K, P and lambda together, trained on 60% of the subjects and scored on 20%",
        {
            f"K = {k}, P = {p}, lambda = {r}": Variant(k, p, r)
            for k, p, r in product(PAPER_STAGES, PAPER_RADII, PAPER_RIDGES)
        },
        tuning=True,
    ),
    "gi4e": Plan("GI4E, 80/20 splits by subject", _BOTH_STARTS, repeats=PAPER_SPLITS),
}


def _descent(cascade: CascadeRecipe) -> tuple[StageRecipe, ...]:
    """The stages that move points, without the scores and gates that only a tracker needs."""
    return tuple(replace(stage, scores=False, gate=StageRecipe.gate) for stage in cascade.stages if stage.moves)


def eye_recipe(recipe: Recipe, variant: Variant) -> CascadeRecipe:
    """Further stages repeat the recipe's last."""
    stages = _descent(recipe.eye)
    stages = (stages + stages[-1:] * (variant.stages or 0))[: variant.stages or len(stages)]
    if variant.radius:
        side = 2 * variant.radius / NORMAL_EYE_DISTANCE
        stages = tuple(replace(s, patches=tuple(replace(p, side=side) for p in s.patches)) for s in stages)
    spread = 0.0 if variant.from_labels else recipe.eye.start_spread
    return replace(recipe.eye, stages=stages, ridge=variant.ridge or recipe.eye.ridge, start_spread=spread)


def face_recipe(recipe: Recipe, variant: Variant) -> tuple[tuple[int, ...], CascadeRecipe]:
    """N points are the recipe's first N, then the others in iBUG's order; each has a patch in every stage."""
    points, stages = recipe.face_points, _descent(recipe.face)
    if variant.points:
        points = tuple(dict.fromkeys((*points, *range(68))))[: variant.points]
        stages = tuple(replace(s, patches=(Patches(tuple(map(str, points)), s.patches[0].side),)) for s in stages)
    return points, replace(recipe.face, stages=stages)
