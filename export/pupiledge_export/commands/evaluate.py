"""`pupiledge evaluate`: score models on labelled pictures."""

import argparse
import json
import logging
from pathlib import Path

from pupiledge import Tracker
from pupiledge.engine import BACKENDS
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.system.files import check_target, replacing
from pupiledge.tracker import EYE_METHODS
from pupiledge.viewers.documents.names import short_names
from pupiledge_export.datasets import LabelledFace, read_faces
from pupiledge_export.evaluation.conditions import CONDITIONS
from pupiledge_export.evaluation.figures import summarise
from pupiledge_export.evaluation.report import report
from pupiledge_export.evaluation.scoring import evaluate, is_scored
from pupiledge_export.evaluation.tables import markdown
from pupiledge_export.evaluation.validation import may_have_trained_on, set_aside

log = logging.getLogger(__name__)

FLATTERY = "A model trained on MUCT or 300-W, so these figures may flatter it: --validation is the fair test."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", nargs="+", type=Path, metavar="DATA", help="a folder of labelled pictures, or a label file"
    )
    parser.add_argument(
        "--model",
        action="append",
        metavar="PATH",
        help="a bundle, or shipped (the default); repeat it to compare",
    )
    parser.add_argument("--backend", choices=BACKENDS, help="default: native, if it is built")
    parser.add_argument("--eyes", choices=EYE_METHODS, default="sdm", help="the pupil method (default: sdm)")
    parser.add_argument("--validation", action="store_true", help="keep only the subjects that training set aside")
    parser.add_argument("--conditions", action="store_true", help="also score rolled, rescaled and dim copies")
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of tables")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a page with curves and the worst cases")


def run(args: argparse.Namespace) -> int:
    if args.report:
        _check_report_path(args.report)
    trackers = {
        name: Tracker(model=Path(name), backend=args.backend, eyes=args.eyes) for name in args.model or ["shipped"]
    }
    faces = list({face.path.resolve(): face for path in args.data for face in read_faces(path)}.values())
    recipes = {name: tracker.bundle.recipe for name, tracker in trackers.items()}
    may_flatter = not args.validation and may_have_trained_on(faces, recipes)
    if args.validation:
        faces = set_aside(faces, recipes)
    if may_flatter:
        log.warning(FLATTERY)

    evaluations = {
        dataset: evaluate(trackers, members, CONDITIONS if args.conditions else ())
        for dataset, members in _by_dataset(faces).items()
    }
    fingerprints = {name: tracker.bundle.fingerprint for name, tracker in trackers.items()}
    shown = [
        each.renamed({name: f"{name} ({fingerprints[name]})" for name in trackers}) for each in evaluations.values()
    ]
    if args.report:
        method = _method(args, next(iter(trackers.values())).backend, may_flatter)
        with replacing(args.report) as scratch:
            scratch.write_text(report(shown, _arguments(args), method), encoding="utf-8")
    if args.json:
        figures = {
            dataset: {name: found | {"fingerprint": fingerprints[name]} for name, found in summarise(each).items()}
            for dataset, each in evaluations.items()
        }
        print(json.dumps(figures, indent=2))
    else:
        print("\n\n".join(map(markdown, shown)))
    return 1 if any(evaluation.unreadable for evaluation in evaluations.values()) else 0


def _method(args: argparse.Namespace, backend: str, may_flatter: bool) -> list[str]:
    method = [f"The pupil method was {args.eyes}, on the {backend} back end."]
    method.append("The code after a model's name is its fingerprint, which differs between models.")
    if args.validation:
        method.append("Only the people whom no model trained on were scored.")
    elif may_flatter:
        method.append(FLATTERY)
    return method


def _arguments(args: argparse.Namespace) -> list[str]:
    """The command line, with its paths cut short."""
    names = short_names([*args.data, *(args.model or ()), args.report])
    words = ["evaluate", *(names[path] for path in args.data)]
    for model in args.model or ():
        words += ["--model", names[Path(model)]]
    words += ["--backend", args.backend] if args.backend else []
    words += ["--eyes", args.eyes] if args.eyes != "sdm" else []
    words += [f"--{flag}" for flag in ("validation", "conditions", "json") if getattr(args, flag)]
    return [*words, "--report", names[args.report]]


def _check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--report {path}: the name must end in .html")
    check_target(path, (), overwrite=True)


def _by_dataset(faces: list[LabelledFace]) -> dict[str, list[LabelledFace]]:
    datasets: dict[str, list[LabelledFace]] = {}
    for face in faces:
        if is_scored(face):
            datasets.setdefault(face.dataset, []).append(face)
    if not datasets:
        raise PupiledgeError("none of these faces has labelled pupils, gaze or head pose")
    if skipped := len(faces) - sum(map(len, datasets.values())):
        log.warning("Faces skipped because their pupils are not labelled: %d", skipped)
    return datasets
