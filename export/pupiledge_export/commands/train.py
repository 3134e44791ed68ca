"""pupiledge train"""

import argparse
import logging
import os
from pathlib import Path

from joblib import cpu_count

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.model import bundle
from pupiledge.model.terms import conclusion
from pupiledge_export.adaptation.adapting import adapt
from pupiledge_export.adaptation.judging import objections, table
from pupiledge_export.commands.export import export
from pupiledge_export.commands.render import add_mediapipe_argument
from pupiledge_export.datasets import read_faces
from pupiledge_export.labelling.table import write_table
from pupiledge_export.publishing import check_bundle_folder, publish
from pupiledge_export.recipe import read_recipe
from pupiledge_export.training.gathering import gather_data
from pupiledge_export.training.parallel import train
from pupiledge_export.training.run import SET_ASIDE, Run

UNCORRECTED = 0.005  # eye distances; no person labels so near to a model's own answer

log = logging.getLogger("pupiledge.training")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="a folder with the recipe's data sets; with --from, your labels"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--recipe", help="a TOML file, or the name of a shipped recipe (default: default)")
    start.add_argument(
        "--from",
        dest="base",
        metavar="BUNDLE",
        help="adapt this bundle's eye stages, or with `shipped` those of the shipped one",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FOLDER",
        help="where the run is kept (default: runs/RECIPE); with --from, a new folder for the adapted bundle",
    )
    parser.add_argument(
        "--jobs", type=int, choices=(1, 2), help="worker processes (default: 2 if there are two cores); --from uses one"
    )
    parser.add_argument(
        "--renders", type=Path, metavar="FOLDER", help="the cache of rendered heads (default: renders, beside the run)"
    )
    parser.add_argument("--export", type=Path, metavar="FOLDER", help="then write the bundle there, as export does")
    add_mediapipe_argument(parser)


def run(args: argparse.Namespace) -> int:
    return _train(args) if args.base is None else _adapt(args)


def _train(args: argparse.Namespace) -> int:
    name = args.recipe or "default"
    recipe = read_recipe(name)
    if args.export:
        check_bundle_folder(args.export)
    folder = args.out or Path("runs", Path(name).stem)
    cache = args.renders or folder.parent / "renders"
    data, validation = gather_data(args.data, recipe, cache, folder, args.jobs or cpu_count(), args.mediapipe_python)
    if recipe.labelling:
        write_table(folder / SET_ASIDE, [face.path for face in validation if face.pupils is not None], validation)
    log.info("Training on %s; %d faces are set aside.", ", ".join(data.names()), len(validation))
    log.info("Terms of the model: %s", conclusion(data.sources))
    try:
        train(Run.begin(folder, recipe, data, args.data.resolve()), args.jobs)
    except KeyboardInterrupt:
        log.info("Stopped. The same command resumes from the last finished stage.")
        raise
    if args.export:
        export(folder, args.export)
    else:
        log.info("Done. To make the bundle: pupiledge export %s --out FOLDER", folder)
    return 0


def _adapt(args: argparse.Namespace) -> int:
    if args.export:
        raise UsageError("--from writes its bundle to --out, so it takes no --export")
    _check_new_folder(args.out)
    base = bundle.load(args.base)
    try:
        model, before, after = adapt(base, read_faces(args.data))
    except KeyboardInterrupt:
        log.info("Stopped. Nothing was written.")
        raise
    print(f"On the {len(before.errors)} frames set aside, in eye distances:\n")
    print(table({"Before": before, "After": after}), flush=True)
    if reasons := objections(before, after):
        if before.errors.mean() < UNCORRECTED:
            log.warning("The labels are almost the model's own guesses. Have they been corrected?")
        raise PupiledgeError(f"the adapted model is no better, so nothing was written: {'; '.join(reasons)}")
    _check_new_folder(args.out)  # another run may have taken it since
    publish(model, args.out)
    log.info("Wrote %s. To use it: pupiledge track --model %s", args.out / bundle.NPZ_NAME, args.out)
    return 0


def _check_new_folder(folder: Path | None) -> None:
    if folder is None or folder.suffix == ".npz":
        raise UsageError("--from needs --out FOLDER, a new folder for the adapted bundle")
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists and is left as it is; give --out a new folder")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"cannot make {folder}: {nearest} is not a folder that you may write in")
