"""A whole adaptation: set frames aside, tune the eye cascade on the rest, and mark both models."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pupiledge import Tracker
from pupiledge.errors import BundleError, PupiledgeError
from pupiledge.model.parts import Model
from pupiledge_export.adaptation.holdout import hold_out
from pupiledge_export.adaptation.judging import Exam, Marks
from pupiledge_export.adaptation.outlines import outlined
from pupiledge_export.adaptation.tuning import tuned_eyes
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.datasets.provenance import sources_of_own_labels
from pupiledge_export.recipe import Recipe, recipe_from

log = logging.getLogger("pupiledge.training")


class Adaptation(NamedTuple):
    model: Model  # exactly the one that `after` measures
    before: Marks
    after: Marks


def adapt(base: Model, faces: Sequence[LabelledFace]) -> Adaptation:
    """The same inputs give the same result. `judging.objections` says whether to keep it."""
    recipe, tracker = _recipe_of(base), Tracker(base)
    teaching, set_aside, how = hold_out(faces)
    log.info("Adapting to %d frames; %d are set aside (%s).", len(teaching), len(set_aside), how)
    portraits, unseen = outlined(tracker, teaching), outlined(tracker, set_aside)
    if not portraits or not unseen:
        raise PupiledgeError("the labelled eyes are too close together, or lie outside their pictures")

    rng = np.random.default_rng(recipe.seed)
    exam = Exam(set_aside, unseen, recipe.joint_eyes, rng)
    model = replace(base, eye=tuned_eyes(tracker, recipe, portraits, rng), vectors={})
    before, after = exam.marks(tracker), exam.marks(Tracker(model))
    if after.missed:
        log.warning(
            "The adapted model finds no face in %d of the frames set aside. Only the eye stages adapt, "
            "so the whole face must be in view, upright and well enough lit.",
            after.missed,
        )
    record = (
        f"eye stages adapted to {len(teaching)} frames ({', '.join(sorted({face.dataset for face in teaching}))}): "
        f"mean error {before.errors.mean():.4f} before and {after.errors.mean():.4f} after, on {len(set_aside)} others"
    )
    sources = (*base.all_sources, *sources_of_own_labels(teaching))
    model = replace(model, training_data=(*base.training_data, record), sources=tuple(dict.fromkeys(sources)))
    return Adaptation(model, before, after)


def _recipe_of(model: Model) -> Recipe:
    """Each stage is taught as its recipe first taught it."""
    table = model.recipe
    if any(stage.first_score for stage in model.eye.stages):  # gaze has stages of its own, which stay as they are
        table = table | {"gaze": None}
    try:
        recipe = recipe_from(table)
    except ValueError as error:
        raise BundleError(f"the bundle cannot be adapted, because its recipe is unusable: {error}") from error
    steps, scores = 2 * len(recipe.point_names("eye")), len(recipe.eye_scores)
    planned = [(stage.moves, steps * stage.moves + scores * stage.scores) for stage in recipe.eye.stages]
    if planned != [(stage.moves, len(stage.layers[-1].weights)) for stage in model.eye.stages if not stage.first_score]:
        raise BundleError("the bundle cannot be adapted, because its recipe does not describe its eye stages")
    return recipe
