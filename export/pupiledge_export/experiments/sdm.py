"""Running the SDM paper's experiments. A cascade that several variants share is trained once."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from pupiledge.engine import choose_kernels
from pupiledge.engine.kernels.cascade import OUTPUT_LIMIT_Q12
from pupiledge.engine.kernels.detector import ALL_LEVELS
from pupiledge.engine.kernels.lines import EyeLine, eye_line
from pupiledge.model.parts import ONE_Q12, Cascade, Model
from pupiledge.system.pictures import read_grey
from pupiledge.vision.eyes import EyeFinder
from pupiledge.vision.faces import FaceFinder, candidates
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.experiments.outcome import Outcome, Scores, scored
from pupiledge_export.experiments.sdm_plans import Plan, Variant, eye_recipe, face_recipe
from pupiledge_export.experiments.sdm_training import train_eyes, train_face
from pupiledge_export.experiments.study import Split, Study, contents, corners_q8, scored_faces
from pupiledge_export.experiments.workers import run_all
from pupiledge_export.recipe import CascadeRecipe, Recipe
from pupiledge_export.training.reading import grey_if_readable

SPLITS_AT_ONCE = 50  # bounds the cascades in memory


class Trained(NamedTuple):
    face: Cascade
    eye: Cascade


def run(study: Study, recipe: Recipe, plans: Mapping[str, Plan]) -> dict[str, Outcome]:
    wanted: dict[Split, list[Variant]] = {}
    for plan in plans.values():
        for split in plan.splits(recipe.seed):
            wanted.setdefault(split, []).extend(plan.variants.values())
    splits, scores = list(wanted), dict[Split, dict[Variant, Scores]]()
    for first in range(0, len(splits), SPLITS_AT_ONCE):
        trained = _train(study, recipe, {split: wanted[split] for split in splits[first : first + SPLITS_AT_ONCE]})
        results = run_all("Scoring", _score, ((study, *item) for item in trained.items()))
        scores |= dict(zip(trained, results, strict=True))
    return {
        name: Outcome(
            plan.title,
            {label: [scores[s][variant] for s in plan.splits(recipe.seed)] for label, variant in plan.variants.items()},
        )
        for name, plan in plans.items()
    }


def _train(study: Study, recipe: Recipe, wanted: dict[Split, list[Variant]]) -> dict[Split, dict[Variant, Trained]]:
    """GI4E has no face landmarks, so there the face cascade is the bundle's."""
    model, pairs = contents(study).model, [(split, v) for split, variants in wanted.items() for v in variants]
    face_jobs = {} if contents(study).is_gi4e else dict.fromkeys((s, *face_recipe(recipe, v)) for s, v in pairs)
    cascades = run_all("Face cascades", train_face, ((study, split, recipe, *rest) for split, *rest in face_jobs))
    faces = dict(zip(face_jobs, cascades, strict=True))

    # A shorter cascade is the beginning of a longer one.
    longest: dict[tuple[Split, CascadeRecipe], CascadeRecipe] = {}
    for split, variant in pairs:
        key, settings = (split, eye_recipe(recipe, variant._replace(stages=1))), eye_recipe(recipe, variant)
        longest[key] = max(longest.get(key, settings), settings, key=lambda cascade: len(cascade.stages))
    cascades = run_all("Eye cascades", train_eyes, ((study, key[0], recipe, longest[key]) for key in longest))
    eyes = dict(zip(longest, cascades, strict=True))

    def parts(split: Split, variant: Variant) -> Trained:
        eye = eyes[split, eye_recipe(recipe, variant._replace(stages=1))]
        eye = replace(eye, stages=eye.stages[: len(eye_recipe(recipe, variant).stages)])
        points, settings = face_recipe(recipe, variant)
        if not faces:
            return Trained(model.face, eye)
        return Trained(faces[split, points, settings], eye)

    return {split: {variant: parts(split, variant) for variant in variants} for split, variants in wanted.items()}


def _score(study: Study, split: Split, trained: dict[Variant, Trained]) -> dict[Variant, Scores]:
    """As in the paper, each cascade runs once on a picture, with none of the tracker's second fits."""
    kernels, base, finders = choose_kernels(), contents(study).model, {}
    any_face = replace(base.thresholds, keep_face=-OUTPUT_LIMIT_Q12 / ONE_Q12)
    for variant, parts in trained.items():
        model = replace(base, **parts._asdict(), svr=None, thresholds=any_face)
        engine = kernels.engine(model)
        finders[variant] = FaceFinder(model, engine), EyeFinder(model, engine)

    scores: dict[Variant, Scores] = {variant: {} for variant in trained}
    for name, faces in scored_faces(study, split).items():
        has_corners = any(face.corners is not None for face in faces)
        found = {v: np.full((len(faces), 2, 2), np.nan) for v in trained if has_corners or not v.from_labels}
        for index, face in enumerate(faces):
            if (grey := grey_if_readable(face.path, "it counts as a missed face")) is None:
                continue
            box = _detected_box(base, face)
            for variant, pupils in found.items():
                face_finder, eye_finder = finders[variant]
                if variant.from_labels:
                    line = _labelled_line(face)
                else:
                    fitted = face_finder.fit(grey, box) if box else None
                    line = fitted.line if fitted else None
                if line:
                    pupils[index] = [(eye.pupil_x / 256, eye.pupil_y / 256) for eye in eye_finder.fit(grey, line)]
        for variant, pupils in found.items():
            scores[variant][name] = scored(faces, pupils)
    return scores


def _labelled_line(face: LabelledFace) -> EyeLine | None:
    return None if face.corners is None else eye_line(corners_q8(face.corners))


@cache
def _detected_box(model: Model, face: LabelledFace) -> EyeLine | None:
    """The detector's strongest box on the largest face that the bundle accepts. It uses no label."""
    grey, engine, threshold = read_grey(face.path), choose_kernels().engine(model), model.thresholds.still_hit
    for largest in FaceFinder(model, engine).search(grey, threshold, ALL_LEVELS)[:1]:
        for box in candidates(engine.scan(grey, threshold, ALL_LEVELS)):
            if box.near(largest.line, 0.5) and 0.6 < box.length / largest.line.length < 1 / 0.6:
                return box
    return None
