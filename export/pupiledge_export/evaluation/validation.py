"""Finding the subjects that a trained model has never seen."""

from collections.abc import Mapping, Sequence
from typing import Any

from pupiledge.errors import PupiledgeError
from pupiledge.model.terms import PUBLIC_SETS
from pupiledge_export.datasets import LabelledFace, split_by_subject


def may_have_trained_on(faces: Sequence[LabelledFace], recipes: Mapping[str, Mapping[str, Any]]) -> bool:
    """A recipe that does its own labelling reads no public set."""
    is_public = any(face.dataset in PUBLIC_SETS for face in faces)
    return is_public and not all(recipe.get("labelling") for recipe in recipes.values())


def set_aside(faces: Sequence[LabelledFace], recipes: Mapping[str, Mapping[str, Any]]) -> list[LabelledFace]:
    """The faces that every one of the named recipes sets aside. `faces` holds whole data sets, as in training.

    BioID never trains, so all of it is kept.
    """
    unseen = set(faces)
    for name, recipe in recipes.items():
        if not {"seed", "validation_share"} <= recipe.keys():
            raise PupiledgeError(f"{name}: the bundle's recipe does not say which subjects were set aside")
        if not recipe.get("labelling"):  # such a recipe trains on no labelled set
            unseen &= set(split_by_subject(faces, recipe["validation_share"], recipe["seed"])[1])
    kept = [face for face in faces if face in unseen or face.dataset == "bioid"]
    if not kept:
        raise PupiledgeError(f"no subject here was set aside by {' and by '.join(recipes)}")
    return kept
