"""Training the cascades of the SDM paper's experiments. Variants of a split see the same pictures and starts."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from pupiledge.engine import choose_kernels
from pupiledge.model.parts import Cascade
from pupiledge_export.experiments.study import Split, Study, contents, training_portraits
from pupiledge_export.recipe import CascadeRecipe, Patches, Recipe, StageRecipe
from pupiledge_export.training.descent import Task, train_stage, with_stage
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.eye_examples import eye_examples
from pupiledge_export.training.face_examples import face_examples
from pupiledge_export.training.reading import readable_greys
from pupiledge_export.training.tasks import eye_task, face_task

_ANY_STAGE = StageRecipe((Patches(("36",), 1.0),), scores=True)  # a recipe must have one; a task does not read it


def train_face(study: Study, split: Split, recipe: Recipe, points: tuple[int, ...], settings: CascadeRecipe) -> Cascade:
    """From the boxes of the bundle's detector."""
    kernels, model, examples = choose_kernels(), contents(study).model, _examples(study, split, recipe, "face")
    face = replace(settings, stages=(_ANY_STAGE,))
    recipe = replace(recipe, face_points=points, face=face, thresholds=model.thresholds, svr=None)
    examples = replace(examples, shapes=examples.shapes[:, list(points)])
    return _descend(*face_task(kernels, examples, kernels.scanner(model.detector), recipe), settings, split)


def train_eyes(study: Study, split: Split, recipe: Recipe, settings: CascadeRecipe) -> Cascade:
    examples = _examples(study, split, recipe, "eye")
    recipe = replace(recipe, eye=replace(recipe.eye, start_spread=settings.start_spread))
    return _descend(*eye_task(choose_kernels(), examples, recipe), settings, split)


def _descend(task: Task, cascade: Cascade, settings: CascadeRecipe, split: Split) -> Cascade:
    rng = np.random.default_rng(split.seed)
    for index in range(len(settings.stages)):
        cascade = with_stage(cascade, train_stage(cascade, task, settings, index, rng))
    return cascade


@lru_cache(maxsize=1)
def _examples(study: Study, split: Split, recipe: Recipe, part: str) -> Examples:
    portraits, rng = training_portraits(study, split), np.random.default_rng(split.seed)
    scenery = list(readable_greys(contents(study).face_free)) or [np.full((64, 64), 128, np.uint8)]
    if part == "face":
        return face_examples(portraits, scenery, recipe.synthesis, range(68), recipe.face.pictures, rng)
    return eye_examples(portraits, scenery, recipe.synthesis, recipe.joint_eyes, recipe.eye.pictures, rng)
