"""`pupiledge locate`: the pupils in independent still pictures."""

import argparse
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from pupiledge.app.picture_search import PictureSearch, name_some
from pupiledge.app.settings import add_flags, load_settings
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.model.terms import restriction
from pupiledge.records.labels import is_label, points_of, write_labels
from pupiledge.records.record import Record
from pupiledge.records.sample import Sample
from pupiledge.sinks import Outputs, parse_destination
from pupiledge.system.extras import require_pillow
from pupiledge.system.files import check_target
from pupiledge.system.names import with_wildcards_expanded
from pupiledge.system.opencv import require_opencv
from pupiledge.system.pictures import SUFFIXES, read_grey, write_picture
from pupiledge.viewers.annotate import PICTURE_SUFFIXES
from pupiledge.viewers.drawing import draw

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="IMAGE_OR_FOLDER", help="folders are searched in depth")
    out = "a .jsonl or .csv file, or udp:, osc: or serial: as for track; may be repeated (default: standard output)"
    add_flags(parser, "out", "model", "backend", "eyes", "faces", "calibration", "fov", "overwrite", out=out)
    parser.add_argument(
        "--annotate", metavar="PATH", help="draw the points: a .png or .jpg for one picture, else a folder"
    )
    parser.add_argument("--labels", type=Path, metavar="FILE.csv", help="write the points as labels for training")


def _annotation_targets(pictures: Sequence[Path], target: Path, overwrite: bool) -> dict[Path, Path]:
    """Where each picture's drawing goes. A folder of drawings has the layout of the pictures."""
    if target.suffix.lower() in PICTURE_SUFFIXES and not target.is_dir():
        if len(pictures) > 1:
            raise UsageError(f"--annotate: name a folder for {len(pictures)} pictures, not {target}")
        check_target(target, pictures, overwrite=overwrite)
        return {pictures[0]: target}
    if (target.exists() or target.suffix.lower() in SUFFIXES) and not target.is_dir():
        raise UsageError(f"--annotate: {target} is neither a folder nor a .png or .jpg")
    try:
        root = os.path.commonpath([os.path.dirname(os.path.abspath(picture)) for picture in pictures])
    except ValueError:
        raise UsageError("--annotate: the pictures are on several drives; take one drive at a time") from None
    inputs = {picture.resolve() for picture in pictures}
    targets = {}
    for picture in pictures:
        name = os.path.relpath(picture, root)
        drawing = target / (name if picture.suffix.lower() in PICTURE_SUFFIXES else f"{name}.png")
        if drawing.exists():
            check_target(drawing, [drawing] if drawing.resolve() in inputs else [], overwrite=overwrite)
        targets[picture] = drawing
    return targets


def _check_labels(labels: Path, destinations: Sequence[str], overwrite: bool) -> None:
    if labels.suffix.lower() != ".csv":
        raise UsageError(f"--labels: {labels} must end in .csv")
    if any(parse_destination(text).place == os.path.realpath(labels) for text in destinations):
        raise UsageError(f"{labels} is named for both --labels and --out")
    check_target(labels, [], overwrite=overwrite)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(vars(args))
    destinations = settings.out or ("-",)
    require_opencv("reading pictures")
    if settings.annotate:
        require_pillow("--annotate")
    search = PictureSearch(with_wildcards_expanded(args.paths), skip=settings.annotate)
    pictures, problems = search.pictures, search.problems
    for reason, paths in search.left_out.items():
        log.warning("left out, %s: %s", reason, name_some(paths))
    for problem in problems:
        log.error("%s", problem)
    if not pictures:
        return 1
    if args.labels is not None:
        _check_labels(args.labels, destinations, settings.overwrite)
    drawings = _annotation_targets(pictures, settings.annotate, settings.overwrite) if settings.annotate else {}
    tracker = settings.tracker()
    id, miss = (tracker.calibration.id, tracker.calibration.error) if tracker.calibration else (None, None)

    located: list[tuple[Path, Sample]] = []
    more_results = bool(drawings or args.labels)
    with Outputs(
        destinations, fps=None, live=False, overwrite=settings.overwrite, stills=True, more_results=more_results
    ) as outputs:
        for picture in pictures:
            try:
                grey = read_grey(picture)
                sample = tracker.locate(grey)
                outputs.send(Record(len(located), 0.0, sample, str(picture), calibration=id, calibration_error=miss))
                located.append((picture, sample))
                if drawings:
                    drawings[picture].parent.mkdir(parents=True, exist_ok=True)
                    write_picture(drawings[picture], draw(grey, sample))
            except PupiledgeError as error:
                log.error("%s", error)
                problems.append(str(error))
            except KeyboardInterrupt:
                unwritten = f"; {args.labels} is not written" if args.labels else ""
                log.warning("stopped after %d of %d pictures%s", len(located), len(pictures), unwritten)
                raise
    if args.labels is not None and located:
        labels = [(picture, points_of(sample)) for picture, sample in located]
        write_labels(args.labels, labels, restriction(tracker.bundle.all_sources))
        if doubtful := [picture for picture, sample in located if sample.face and not is_label(sample)]:
            log.warning("left unlabelled, as an eye is shut, hidden or badly fitted: %s", name_some(doubtful))
    return int(bool(problems) or outputs.failed)
