"""pupiledge train"""

import argparse
import logging
from pathlib import Path

from pupiledge.errors import PupiledgeError
from pupiledge_export.datasets import read_training_data, split_by_subject
from pupiledge_export.recipe import read_recipe
from pupiledge_export.training.parallel import train
from pupiledge_export.training.run import Run, TrainingData

log = logging.getLogger("pupiledge.training")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder with MUCT or 300-W, and no_face/")
    parser.add_argument("--recipe", default="default", help="a TOML file, or the name of a shipped recipe")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="where the run is kept (default: runs/RECIPE)")
    parser.add_argument("--jobs", type=int, choices=(1, 2), help="worker processes (default: 2 if there are two cores)")


def run(args: argparse.Namespace) -> int:
    recipe = read_recipe(args.recipe)
    faces, face_free = read_training_data(args.data)
    if not face_free:
        raise PupiledgeError(f"{args.data / 'no_face'}: the detector needs a folder of pictures with no face in them")
    training, validation = split_by_subject(faces, recipe.validation_share, recipe.seed)
    data, folder = TrainingData(training, face_free), args.out or Path("runs", Path(args.recipe).stem)
    log.info("Training on %s; %d faces are set aside.", ", ".join(data.names()), len(validation))
    try:
        train(Run.begin(folder, recipe, data, args.data.resolve()), args.jobs)
    except KeyboardInterrupt:
        log.info("Stopped. The same command resumes from the last finished stage.")
        raise
    log.info("Done. To make the bundle: pupiledge export %s --out FOLDER", folder)
    return 0
