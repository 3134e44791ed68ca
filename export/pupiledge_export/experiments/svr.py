"""The SVR paper's table of eight preprocessing variants, with the bundle's own methods beside them."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np

from pupiledge import Tracker
from pupiledge.engine.kernels import svr
from pupiledge.errors import PupiledgeError
from pupiledge.model.parts import PatchExpert
from pupiledge.vision.svr import PatchFinder
from pupiledge_export.experiments.outcome import Outcome, Scores, scored
from pupiledge_export.experiments.study import Split, Study, contents, corners_q8, scored_faces, training_portraits
from pupiledge_export.experiments.workers import run_all
from pupiledge_export.recipe import SvrRecipe
from pupiledge_export.training.reading import grey_if_readable
from pupiledge_export.training.svr import FloatExpert, train_expert
from pupiledge_export.training.svr_samples import EyeArea, eye_areas

OWN = "the bundle's expert"
CASCADE, PRESET, MEAN = "its eye cascade", "its preset position", "mean of its expert and cascade"


def check(study: Study) -> None:
    if contents(study).is_gi4e:
        raise PupiledgeError("GI4E has no lids to train the SVR on: give MUCT and 300-W as DATA, and GI4E as --score")
    if not (contents(study).model.svr and contents(study).model.recipe.get("svr")):
        raise PupiledgeError(f"{study.bundle}: the svr experiment needs a bundle that was trained with an [svr] table")


def run(study: Study) -> Outcome:
    """The split is the bundle's own, so that its cascades have not seen the subjects set aside either."""
    model = contents(study).model
    assert model.svr
    split, recipe = Split(model.recipe["seed"], model.recipe["validation_share"]), SvrRecipe(**model.recipe["svr"])
    variants = {
        ", ".join(["Sobel" if sobel else "raw", *["equalised"] * equalise, *["blurred"] * blur]): replace(
            recipe, equalise=equalise, blur=blur, sobel=sobel, prior=0.0
        )
        for sobel, equalise, blur in product((False, True), repeat=3)
    }
    results = run_all("Patch experts", _train, ((study, split, variant) for variant in variants.values()))
    trained = dict(zip(variants, results, strict=True))
    experts = {label: expert.quantised(variants[label]) for label, expert in trained.items()} | {OWN: model.svr}

    rows = {label: {"samples": {"RMSE": e.rmse, "correlation": e.correlation}} for label, e in trained.items()}
    names = list(scored_faces(study, split))
    for name, scores in zip(
        names, run_all("Scoring", _score, ((study, split, n, experts) for n in names)), strict=True
    ):
        for label, figures in scores.items():
            rows.setdefault(label, {})[name] = figures
    return Outcome("SVR preprocessing", {label: [scores] for label, scores in rows.items()})


def _train(study: Study, split: Split, recipe: SvrRecipe) -> FloatExpert:
    areas = _areas(study, split, replace(recipe, equalise=False, blur=False, sobel=False))
    return train_expert(areas, recipe, np.random.default_rng(split.seed))


@lru_cache(maxsize=1)
def _areas(study: Study, split: Split, recipe: SvrRecipe) -> list[EyeArea]:
    return eye_areas(training_portraits(study, split), recipe, np.random.default_rng(split.seed))


def _score(study: Study, split: Split, name: str, experts: dict[str, PatchExpert]) -> Scores:
    """Every expert sees the outlines that the tracker would give its own."""
    model, faces = contents(study).model, scored_faces(study, split)[name]
    tracker = Tracker(model)
    patch_finder = PatchFinder(model, tracker.engine)
    found = {label: np.full((len(faces), 2, 2), np.nan) for label in (*experts, PRESET, CASCADE)}
    presets = dict.fromkeys(experts, 0)
    for index, face in enumerate(faces):
        if (grey := grey_if_readable(face.path, "it counts as a missed face")) is None:
            continue
        sample = tracker.locate(grey)
        if sample.right and sample.left:
            outlines = patch_finder.outlines(grey, corners_q8(sample.corners))
            found[CASCADE][index] = 256 * np.array([sample.right[:2], sample.left[:2]])
            found[PRESET][index] = [svr.preset(np.reshape(outline[:12], (6, 2))) for outline in outlines]
            for label, expert in experts.items():
                peaks = [svr.fit(expert, grey, outline) for outline in outlines]
                found[label][index] = [(peak.x, peak.y) for peak in peaks]
                presets[label] += sum(not peak.chosen for peak in peaks)
    found[MEAN] = (found[OWN] + found[CASCADE]) / 2
    scores = {label: scored(faces, pupils_q8 / 256) for label, pupils_q8 in found.items()}
    for label, count in presets.items():
        scores[label]["preset"] = round(100 * count / (2 * len(faces)), 2)
    return scores
