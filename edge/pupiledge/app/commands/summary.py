"""`pupiledge summary`: sum up recordings as a page and a table."""

import argparse
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO

from pupiledge.app.summing.design import Design, add_trials_argument
from pupiledge.app.summing.inputs import damage, opened_sittings, recording_paths, sitting_names
from pupiledge.app.summing.sitting import Summed, Task
from pupiledge.app.summing.spreading import summed_up
from pupiledge.behaviour.summary.adding import MOST_PERIODS
from pupiledge.behaviour.summary.figures import rows, sitting_rows
from pupiledge.behaviour.summary.measuring import READ_FIELDS
from pupiledge.behaviour.summary.study import Study
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.receiving.recordings.reading import Recording
from pupiledge.receiving.recordings.sittings import Sitting
from pupiledge.system.files import check_target, replacing
from pupiledge.viewers.documents import summary_table
from pupiledge.viewers.documents.names import printable, short_names
from pupiledge.viewers.documents.summary_notes import notes, some
from pupiledge.viewers.documents.summary_page import headlines, poor_sittings, summary_page
from pupiledge.viewers.documents.summary_trials import stimuli

STUDY_PERIODS, FEWEST_PERIODS = 6000, 20  # of all the sittings together, and of one

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recordings", nargs="+", type=Path, metavar="RECORDING", help="CSV or JSON Lines, from track, listen or locate"
    )
    add_trials_argument(parser)
    parser.add_argument(
        "--areas",
        metavar="CSV",
        help="a table of area,left,top,right,bottom in fractions of the screen, and optionally trial; takes {name} too",
    )
    parser.add_argument(
        "--out",
        metavar="NAME",
        help="write NAME.html and NAME.csv, or write into this folder "
        "(default: RECORDING-summary, or study-summary for several sittings, here)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the page and the table if they exist")


def _targets(out: str | None, sittings: Sequence[Sitting]) -> tuple[Path, Path]:
    name, stems = Path(out or "."), {sitting.parts[0].path.with_suffix("") for sitting in sittings}
    if name.is_dir() or (out or "").endswith(("/", os.sep)):
        name /= f"{stems.pop().name if len(stems) == 1 else 'study'}-summary"
    elif name.suffix.lower() in (".html", ".csv"):
        name = name.with_suffix("")
    return Path(f"{name}.html"), Path(f"{name}.csv")


def _is_recording(path: Path) -> bool:
    try:
        return path.is_file() and any(Recording(path, READ_FIELDS))
    except PupiledgeError:
        return False


class _Reading:
    """Reads the sittings into a study. The rows of their trials wait in `spool`, since they come last in the table."""

    def __init__(self, tasks: Sequence[Task], results: Iterable[Summed], spool: IO[str]) -> None:
        self.study, self.damaged = Study(), False
        self.remarks: list[str] = []
        self.trials_with_areas: dict[str, bool] = {}
        stems: dict[str, Path] = {}
        for task, summed in zip(tasks, results, strict=True):
            stems[task.name] = task.sitting.parts[0].path.with_suffix("")
            for part, sums in zip(summed.parts, summed.summary.recordings, strict=True):
                self.remarks += [
                    *damage(part, sums.recording),
                    *[f"{sums.recording} holds no record."] * (not sums["records"]),
                ]
                self.damaged |= part.damaged > 0
            if (original := self.study.original_of(summed.summary)) and stems[original.name] == stems[task.name]:
                self.remarks.append(
                    f"{task.name} is left out, or the same records as in {original.name} would count twice."
                )
                continue
            self.study.add(task.name, summed.summary, summed.trials)
            spool.write(summed.lines)
            for trial, found in summed.trials_with_areas.items():
                self.trials_with_areas[trial] = found or self.trials_with_areas.get(trial, False)


def _tasks(sittings: Sequence[Sitting], names: Mapping[Path, str], design: Design) -> Iterator[Task]:
    periods = max(min(STUDY_PERIODS // len(sittings), MOST_PERIODS), FEWEST_PERIODS)
    for name, sitting in zip(sitting_names([names[each.parts[0].path] for each in sittings]), sittings, strict=True):
        yield Task(name, sitting, {part.path: names[part.path] for part in sitting.parts}, design, periods)


def _design_notes(reading: _Reading, design: Design, args: argparse.Namespace) -> Iterator[str]:
    study = reading.study
    if design.from_marks and not study.trials:
        raise PupiledgeError(f"no mark begins a trial; these recordings hold {study.total.marks:,} marks")
    if design.from_marks and (unmarked := [sitting.name for sitting in study.sittings if not sitting.trials]):
        yield f"These sittings have no mark that begins a trial: {some(unmarked)}."
    if strays := [trial for trial, found in reading.trials_with_areas.items() if not found]:
        if not any(trial.layout.names for trial in study.trials.values()) and not study.more_trials:
            known = some([name for name, _ in study.trials])
            raise PupiledgeError(f"{args.areas} gives areas to the trials {some(strays)}, but the trials are {known}")
        yield f"These trials have areas, but no sitting has them: {some(strays)}."
    if design and not study.total.all["screen"]:
        yield "No record has a point on the screen, so the trials cannot tell where anyone looked."


def _arguments(args: argparse.Namespace, names: Mapping[Path, str]) -> list[str]:
    words = ["summary", *names.values()]
    for option in ("trials", "areas", "out"):
        if value := getattr(args, option):
            words += [f"--{option}", *short_names([value]).values()]
    return words


def run(args: argparse.Namespace) -> int:
    design = Design(args.trials, args.areas)
    paths = recording_paths(args.recordings, design.tables)
    names = short_names(paths)
    with (
        opened_sittings(paths, READ_FIELDS) as sittings,
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool,
    ):
        page, table = _targets(args.out, sittings)
        if _is_recording(table):
            raise UsageError(f"{table} is a recording, so it is never replaced; choose another name with --out")
        for target in (table, page):
            check_target(
                target, {*paths, *(own for path in paths for own in design.tables(path))}, overwrite=args.overwrite
            )
        design.check(sittings)
        tasks = list(_tasks(sittings, names, design))
        try:
            with closing(summed_up(tasks)) as results:
                reading = _Reading(tasks, results, spool)
        except KeyboardInterrupt:
            log.warning("stopped; nothing is written")
            raise
        study = reading.study
        if not study.total.all["records"]:
            raise PupiledgeError(f"there is no record in {paths[0] if len(paths) == 1 else 'any of these files'}")
        pictures, undrawn = stimuli(study)
        remarks = [*reading.remarks, *_design_notes(reading, design, args), *undrawn, *notes(study)]
        sitting_of = {file: task.name for task in tasks for file in task.file_names.values()}
        with replacing(page) as new_page, replacing(table) as new_table:
            new_page.write_text(summary_page(study, pictures, remarks, _arguments(args, names)), encoding="utf-8")
            with new_table.open("w", encoding="utf-8", newline="") as file:
                file.write(summary_table.HEADER)
                file.writelines(summary_table.lines(rows(study.total), sitting_of))
                file.writelines(summary_table.lines(sitting_rows(study), sitting_of))
                spool.seek(0)
                shutil.copyfileobj(spool, file)
    for name, value, detail in headlines(study.total):
        print(f"{name}: {value}" + (f" ({detail})" if detail else ""))
    for remark in [*(f"{name} is poor: {causes}." for name, causes in poor_sittings(study).items()), *remarks]:
        print(printable(remark))
    log.info("wrote %s and %s", page, table)
    return int(reading.damaged)
