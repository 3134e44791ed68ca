"""`pupiledge info`: describe a bundle, and say which kernel would run it."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from pupiledge import Tracker, __version__
from pupiledge.engine import NOT_BUILT
from pupiledge.model.bundle import bundle_path, onnx_path
from pupiledge.model.parts import Cascade
from pupiledge.model.terms import DataSource, conclusion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("bundle", nargs="?", type=Path, metavar="BUNDLE", help="its path, or shipped")
    which.add_argument("--model", type=Path, metavar="BUNDLE", help="the same, as other commands take it")
    parser.add_argument("--recipe", action="store_true", help="print only the bundle's recipe, as JSON")


def _describe(name: str, cascade: Cascade) -> Iterator[tuple[str, str]]:
    size = sum(part.nbytes for stage in cascade.stages for layer in stage.layers for part in vars(layer).values())
    yield f"{name} cascade", f"{len(cascade.mean_shape_q12)} points, {size // 1000} KB of weights"
    yield "  scores", ", ".join(cascade.scores)
    for number, stage in enumerate(cascade.stages, 1):
        widths = [stage.layers[0].weights.shape[1], *(len(layer.weights) for layer in stage.layers)]
        job = "moves the points" if stage.moves else "gives scores only"
        yield f"  stage {number}", f"{job}; {len(stage.patches)} patches; layers {' > '.join(map(str, widths))}"


def _terms(sources: Sequence[DataSource]) -> Iterator[tuple[str, str]]:
    yield "terms", conclusion(sources)
    for source in sources:
        yield "  source", f"{source.name}: {source.licence}"
        if source.credit:
            yield "    credit", source.credit


def run(args: argparse.Namespace) -> int:
    path = bundle_path(args.bundle or args.model)
    tracker = Tracker(path)
    model = tracker.bundle
    if args.recipe:
        print(json.dumps(model.recipe, indent=2))
        return 0
    rows = [
        ("pupiledge", __version__),
        ("back end", f"native ({tracker.kernel})" if tracker.backend == "native" else f"numpy: {NOT_BUILT}"),
        ("bundle", f"{path} ({path.stat().st_size // 1000} KB)"),
        ("ONNX graph", "beside it" if onnx_path(path).is_file() else "none"),
        ("trained on", "; ".join(model.training_data)),
        *_terms(model.all_sources),
        ("detector", f"{len(model.detector.tests)} ferns"),
        *(row for name, cascade in model.cascades.items() for row in _describe(name, cascade)),
        ("SVR expert", "included" if model.svr else "none"),
    ]
    print("\n".join(f"{name:<14}{text}" for name, text in rows))
    return 0
