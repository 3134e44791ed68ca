"""Collecting what a recipe trains on."""

import sys
from pathlib import Path

from pupiledge.errors import PupiledgeError
from pupiledge_export.datasets import LabelledFace, read_training_data, split_by_subject
from pupiledge_export.datasets.photos import model_labelled_faces
from pupiledge_export.recipe import Recipe
from pupiledge_export.rendering.folder import LANDMARKS
from pupiledge_export.rendering.photos import read_photos
from pupiledge_export.training.run import TrainingData


def gather_data(
    root: Path, recipe: Recipe, cache: Path, jobs: int = 1, python: str = sys.executable
) -> tuple[TrainingData, list[LabelledFace]]:
    """The data, and the faces that are set aside. The renders that `cache` lacks are made; `python` has MediaPipe."""
    faces, face_free = read_training_data(root)
    if not face_free:
        raise PupiledgeError(f"{root / 'no_face'}: the detector needs a folder of pictures with no face in them")
    if all(face.pupils is None for face in split_by_subject(faces, recipe.validation_share, recipe.seed)[0]):
        raise PupiledgeError(f"{root}: no training face has labelled pupils; add MUCT, or a pupils.csv to 300-W")
    renders, count = None, 0
    if wanted := recipe.renders:
        from pupiledge_export.rendering.batch import render_folder

        photos, count = root / wanted.photos if wanted.photos else None, wanted.count
        renders = render_folder(cache, count, wanted.seed, photos, jobs, python)
        faces += model_labelled_faces(read_photos(photos, cache / LANDMARKS, python)) if photos else []
    training, validation = split_by_subject(faces, recipe.validation_share, recipe.seed)
    return TrainingData(training, face_free, renders, count), validation
