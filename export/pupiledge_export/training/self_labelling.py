"""Training data from photographs that have no labels, with each slow step kept for the next run."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge_export.datasets import LabelledFace, split_by_subject
from pupiledge_export.datasets.photos import faces_from_points
from pupiledge_export.labelling import student, teacher
from pupiledge_export.recipe import Recipe
from pupiledge_export.rendering.photos import Photos
from pupiledge_export.training.run import Run, TrainingData
from pupiledge_export.training.steps import Steps, digest
from pupiledge_export.training.threads import one_thread

log = logging.getLogger("pupiledge.training")


def self_labelled_faces(
    photos: Photos, data: TrainingData, recipe: Recipe, folder: Path, python: str
) -> list[LabelledFace]:
    """`data` holds the renders and the rooms. The student is trained only on the subjects that are not set aside.

    MediaPipe's answers depend on no recipe, so they are kept beside the renders.
    """
    assert recipe.labelling and data.renders
    renders, steps = data.renders, Steps(data.renders.folder)
    folder.mkdir(parents=True, exist_ok=True)
    points = steps.done(
        "teacher",
        digest(renders.manifest["photos"], teacher.DOUBT),
        lambda _: {"points": teacher.averaged(photos.portraits, photos.mesh, python)},
    )["points"]
    if np.isnan(points).all():
        raise PupiledgeError(f"MediaPipe is sure of no face among the {len(points)} portraits")
    bias = steps.done(
        "bias",
        digest(renders.manifest, data.render_count),
        lambda _: {"bias": teacher.bias_on(renders, data.render_count, python)},
    )["bias"]
    points = teacher.corrected(points, bias)

    faces = faces_from_points(photos.portraits, points)
    data = replace(data, faces=split_by_subject(faces, recipe.validation_share, recipe.seed)[0])
    log.info("MediaPipe is sure of %d of the %d portraits. The student learns from them.", len(faces), len(points))
    eye = replace(recipe.eye, pictures=recipe.labelling.pictures, rendered=recipe.labelling.rendered)
    plan = replace(recipe, eye=eye, gaze=None, labelling=replace(recipe.labelling, pupil_drop=0.0))
    with one_thread():
        cascade, _ = Run(folder, plan, data.key(), data.names(), data).eye
        return faces_from_points(photos.portraits, student.relabelled(photos.portraits, points, cascade))
