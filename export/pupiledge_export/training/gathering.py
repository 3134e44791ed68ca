"""Collecting what a recipe trains on."""

import sys
from dataclasses import replace
from pathlib import Path

from pupiledge.errors import PupiledgeError
from pupiledge.model.terms import PUBLIC_SETS
from pupiledge_export.datasets import LabelledFace, read_training_data, split_by_subject
from pupiledge_export.datasets.provenance import HEAD, MEDIAPIPE, sources_of_pictures, write_manifest
from pupiledge_export.recipe import Recipe
from pupiledge_export.rendering.folder import LANDMARKS
from pupiledge_export.rendering.head import HEAD_FILE
from pupiledge_export.rendering.photos import ROOMS, list_photos, portraits_and_rooms, read_photos
from pupiledge_export.training.run import TrainingData
from pupiledge_export.training.self_labelling import self_labelled_faces

TRAINING_FILES = "training-files.csv"


def gather_data(
    root: Path, recipe: Recipe, cache: Path, run: Path, jobs: int = 1, python: str = sys.executable
) -> tuple[TrainingData, list[LabelledFace]]:
    """The data, and the faces that are set aside. The renders that `cache` lacks are made; `python` has MediaPipe.

    A recipe that does its own labelling reads nothing of `root` but its photographs, and keeps that work in `run`.
    """
    wanted = recipe.renders
    album = root / wanted.photos if wanted and wanted.photos else None
    faces, face_free = ([], []) if recipe.labelling else _labelled_sets(root, recipe)
    pictures = list_photos(album) if album else []
    files = {face.path: PUBLIC_SETS[face.dataset] for face in faces} | sources_of_pictures(
        [*face_free, *pictures], root
    )
    data = TrainingData([], face_free)
    if album and recipe.labelling:
        portraits, rooms = portraits_and_rooms(album)
        if not (portraits and rooms):
            raise PupiledgeError(f"{album} needs portraits, and pictures with no face in them in {ROOMS}/")
        data = TrainingData([], rooms, invented_rooms=recipe.labelling.rooms)
    if wanted:
        from pupiledge_export.rendering.batch import render_folder

        renders = render_folder(cache, wanted.count, wanted.seed, album, jobs, python)
        data = replace(data, renders=renders, render_count=wanted.count)
        files[HEAD_FILE] = HEAD
    sources = list(dict.fromkeys(files.values()))
    if album and (photos := read_photos(album, cache / LANDMARKS, python)).portraits:
        sources.append(MEDIAPIPE)
        if recipe.labelling:
            faces = self_labelled_faces(photos, data, recipe, run, python)
    run.mkdir(parents=True, exist_ok=True)
    write_manifest(run / TRAINING_FILES, files, root)
    training, validation = split_by_subject(faces, recipe.validation_share, recipe.seed)
    return replace(data, faces=training, sources=sources), validation


def _labelled_sets(root: Path, recipe: Recipe) -> tuple[list[LabelledFace], list[Path]]:
    faces, face_free = read_training_data(root)
    if not face_free:
        raise PupiledgeError(f"{root / 'no_face'}: the detector needs a folder of pictures with no face in them")
    if all(face.pupils is None for face in split_by_subject(faces, recipe.validation_share, recipe.seed)[0]):
        raise PupiledgeError(f"{root}: no training face has labelled pupils; add MUCT, or a pupils.csv to 300-W")
    return faces, face_free
