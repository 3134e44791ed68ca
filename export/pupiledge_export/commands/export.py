"""pupiledge export"""

import argparse
import logging
from pathlib import Path

from pupiledge.model.bundle import NPZ_NAME, onnx_path
from pupiledge_export.datasets import LabelError, LabelledFace, read_faces, read_training_data, split_by_subject
from pupiledge_export.evaluation.quantisation import quantising_cost
from pupiledge_export.publishing import publish
from pupiledge_export.training.run import SET_ASIDE, Run, TrainingData

log = logging.getLogger("pupiledge.export")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="the folder that train wrote")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="the bundle to write or replace")
    parser.add_argument(
        "--data", type=Path, help="the training data, to measure what quantising cost (default: where train read it)"
    )


def run(args: argparse.Namespace) -> int:
    export(args.run, args.out, args.data)
    return 0


def export(folder: Path, out: Path, data: Path | None = None) -> None:
    trained, source = Run.finished(folder)
    model = trained.model()
    try:
        obstacle = None
        if trained.recipe.labelling and not data:
            faces = read_faces(folder / SET_ASIDE)
        else:
            faces = _validation_faces(trained, model.training_data, data or source)
    except LabelError as error:
        if data:
            raise
        faces, obstacle = [], f"{error}; name the training data with --data"

    publish(model, out)
    for path in (out / NPZ_NAME, onnx_path(out / NPZ_NAME)):
        log.info("Wrote %s (%d KB)", path, path.stat().st_size // 1000)
    if faces:
        log.info("%s", "\n".join(quantising_cost(model, trained.face[1], trained.eye[1], faces)))
    else:
        log.warning("What quantising cost was not measured: %s.", obstacle or "no face with pupils was set aside")


def _validation_faces(trained: Run, trained_on: tuple[str, ...], folder: Path | None) -> list[LabelledFace]:
    if folder is None:
        raise LabelError("the run does not say where its data lay")
    faces, face_free = read_training_data(folder)
    training, validation = split_by_subject(faces, trained.recipe.validation_share, trained.recipe.seed)
    if not trained.recipe.labelling and not set(TrainingData(training, face_free).names()) <= set(trained_on):
        log.warning("%s is not the data that the run trained on, so the model may have seen some subjects.", folder)
    return [face for face in validation if face.pupils is not None]
