"""`pupiledge bids`: write recordings as a BIDS eye-tracking data set."""

import argparse
import logging
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pupiledge.app.summing.converting import convert
from pupiledge.app.summing.design import Design, add_trials_argument
from pupiledge.app.summing.inputs import damage, opened_sittings, recording_paths
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.system import host
from pupiledge.viewers.bids import columns
from pupiledge.viewers.bids.naming import Entities, label
from pupiledge.viewers.bids.writing import SUFFIXES, write_json

DESCRIPTION = "dataset_description.json"

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recordings", nargs="+", type=Path, metavar="RECORDING", help="CSV or JSON Lines")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or a data set to add to")
    parser.add_argument("--task", default="eyetracking", help="the task's label (default: %(default)s)")
    add_trials_argument(parser)
    screen = parser.add_argument_group("the screen", "With all three, points are in pixels; else in its fractions.")
    screen.add_argument("--screen-size", metavar="WxH", help="in metres, as 0.53x0.30")
    screen.add_argument("--screen-distance", type=float, metavar="METRES", help="from the eyes")
    screen.add_argument("--screen-resolution", metavar="WxH", help="in pixels, as 1920x1080")
    parser.add_argument("--overwrite", action="store_true", help="replace a participant's files if they exist")


def _screen(args: argparse.Namespace) -> columns.Screen | None:
    given = [value is not None for value in (args.screen_size, args.screen_distance, args.screen_resolution)]
    if not any(given):
        return None
    if not all(given):
        raise UsageError("give --screen-size, --screen-distance and --screen-resolution together")
    size = re.fullmatch(r"(\d*\.?\d+)x(\d*\.?\d+)", args.screen_size.lower())
    if not size or not all(0 < metres < 10 for metres in (float(size[1]), float(size[2]), args.screen_distance)):
        raise UsageError("--screen-size and --screen-distance are in metres, as 0.53x0.30 and 0.6, and under 10")
    if not (pixels := re.fullmatch(r"([1-9]\d{1,4})x([1-9]\d{1,4})", args.screen_resolution.lower())):
        raise UsageError("--screen-resolution is in pixels, as 1920x1080")
    return columns.Screen((float(size[1]), float(size[2])), args.screen_distance, (int(pixels[1]), int(pixels[2])))


def _entities(paths: Sequence[Path], task: str) -> list[Entities]:
    """From each file's name, with its folders if only they tell it from another."""
    if not task or label(task) != task:
        raise UsageError(f"--task {task!r}: a BIDS label holds only letters and digits")
    names = [path.stem for path in paths]
    if len(set(names)) < len(names):
        shared = os.path.commonpath([path.resolve().parent for path in paths])
        names = [path.resolve().relative_to(shared).with_suffix("").as_posix() for path in paths]
    found = [Entities.of(name, task) for name in names]
    taken: dict[str, Path] = {}
    for name, entities in zip(paths, found, strict=True):
        if not entities.subject:
            raise UsageError(f"{name} has no Latin letter or digit for BIDS to name a participant by; rename it")
        if (other := taken.setdefault(str(entities.stem).lower(), name)) != name:
            raise UsageError(f"{other} and {name} would both be {entities.stem.name}; rename one, or leave it out")
    return found


def _check_folder(out: Path, entities: Sequence[Entities], overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file; name a folder")
    if out.is_dir() and not (out / DESCRIPTION).exists() and any(path.name[0] != "." for path in out.iterdir()):
        raise UsageError(f"{out} holds other files, and is no BIDS data set; name a new folder")
    if not overwrite and (earlier := [path for own in entities for path in _earlier_files(out, own)]):
        raise UsageError(f"{earlier[0]} exists; choose another folder or add --overwrite")


def _earlier_files(out: Path, entities: Entities) -> list[Path]:
    """Of this sitting, however many runs it had."""
    stem = out / entities.stem
    own = re.compile(rf"{stem.name}(_run-\d+)?({'|'.join(map(re.escape, SUFFIXES))})")
    return sorted(path for path in stem.parent.glob("*") if own.fullmatch(path.name))


def run(args: argparse.Namespace) -> int:
    design, screen, out = Design(args.trials), _screen(args), args.out
    with opened_sittings(recording_paths(args.recordings, design.tables), columns.BIDS_FIELDS) as sittings:
        entities, earlier, lines = _entities([sitting.parts[0].path for sitting in sittings], args.task), [], []
        _check_folder(out, entities, args.overwrite)
        design.check(sittings)
        home = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.is_dir())
        with tempfile.TemporaryDirectory(dir=home, prefix=".pupiledge-") as scratch:  # a failure leaves nothing
            for sitting, own in zip(sittings, entities, strict=True):
                if written := list(convert(sitting, own, Path(scratch), design, screen)):
                    lines += written
                    earlier += _earlier_files(out, own)
                else:
                    log.warning("left out, as it has no two records with a time: %s", sitting.parts[0].path)
                for remark in (remark for part in sitting.parts for remark in damage(part, str(part.path))):
                    log.warning("%s", remark)
            if not lines:
                raise PupiledgeError("there is nothing to write; still pictures and default serial lines have no time")
            _move_in(Path(scratch), out, earlier)
    print(*lines, sep="\n")
    log.info("wrote %s", out)
    return int(any(part.damaged for sitting in sittings for part in sitting.parts))


def _move_in(scratch: Path, out: Path, earlier: Sequence[Path]) -> None:
    """A data set's description and README are its owner's, and stay. So do the trials of an earlier conversion."""
    if not (out / DESCRIPTION).exists():
        write_json(scratch / DESCRIPTION, columns.description(out.resolve().name))
        (scratch / "README").write_text(columns.README)
    targets = {out / path.relative_to(scratch): path for path in sorted(scratch.rglob("*")) if path.is_file()}
    for target, path in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        host.replace(path, target)
    for path in earlier:
        if path not in targets and "_recording-" in path.name:
            path.unlink()
