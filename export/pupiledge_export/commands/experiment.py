"""`pupiledge experiment`: repeat the experiments of the SDM and SVR papers."""

import argparse
import json
from pathlib import Path

from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path
from pupiledge_export.experiments import sdm, svr
from pupiledge_export.experiments.outcome import markdown
from pupiledge_export.experiments.sdm_plans import PLANS, Plan
from pupiledge_export.experiments.study import Study, contents
from pupiledge_export.experiments.workers import workers
from pupiledge_export.recipe import read_recipe

GROUPS = {"all": ("stages", "patch", "ridge", "face-points", "splits", "corners", "svr"), "gi4e": ("grid", "gi4e")}
NAMES = (*PLANS, "svr", "all")
MAX_SPLITS = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", choices=NAMES, metavar="NAME", help=", ".join(NAMES))
    parser.add_argument(
        "--data", type=Path, required=True, metavar="FOLDER", help="trains and is split: MUCT and 300-W, or GI4E"
    )
    parser.add_argument("--score", type=Path, metavar="FOLDER", help="labelled pictures that only score, such as BioID")
    parser.add_argument("--recipe", default="sdm-paper", help="what the SDM experiments vary (default: sdm-paper)")
    parser.add_argument("--model", metavar="PATH", help="the bundle that finds the faces, if not the default one")
    parser.add_argument("--splits", type=int, metavar="N", help="default: 5 for splits, 1000 for gi4e, else 1")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=int, metavar="N", help="worker processes (default: one a core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, such as tcp://host:8786")
    parser.add_argument("--json", action="store_true", help="print every split's figures as one JSON object")


def run(args: argparse.Namespace) -> int:
    if args.jobs is not None and args.jobs < 1:
        raise UsageError("--jobs must be at least 1")
    if args.splits is not None and not 1 <= args.splits <= MAX_SPLITS:
        raise UsageError(f"--splits must be from 1 to {MAX_SPLITS}")
    if not args.data.is_dir():
        raise UsageError(f"--data {args.data}: no such folder")
    names = dict.fromkeys(member for name in args.names for member in GROUPS.get(name, (name,)))
    recipe, plans = read_recipe(args.recipe), {name: _plan(name, args) for name in names if name in PLANS}
    if not all(any(stage.moves for stage in cascade.stages) for cascade in (recipe.face, recipe.eye)):
        raise UsageError(f"{args.recipe}: each cascade needs a stage that moves its points")
    study = Study(args.data.resolve(), args.score and args.score.resolve(), bundle_path(args.model).resolve())
    if "gi4e" in names and not contents(study).is_gi4e:
        raise UsageError(f"--data {args.data}: gi4e needs GI4E's own folder, which holds images/ and labels/")
    if "face-points" in names and contents(study).is_gi4e:
        raise UsageError("GI4E has no face landmarks, so face-points needs MUCT and 300-W")
    if "svr" in names:
        svr.check(study)

    with workers(args.jobs, args.scheduler):
        outcomes = sdm.run(study, recipe, plans)
        if "svr" in names:
            outcomes["svr"] = svr.run(study)
    if args.json:
        print(json.dumps({name: outcome.rows for name, outcome in outcomes.items()}, indent=2))
    else:
        print("\n\n".join(map(markdown, outcomes.values())))
    return 0


def _plan(name: str, args: argparse.Namespace) -> Plan:
    """In GI4E's protocol only the final splits are repeated, not the grid."""
    repeated = args.splits and not (name == "grid" and "gi4e" in args.names)
    return PLANS[name]._replace(repeats=args.splits) if repeated else PLANS[name]
