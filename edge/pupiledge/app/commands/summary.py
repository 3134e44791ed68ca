"""`pupiledge summary`: sum up recordings as a page and a table."""

import argparse
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pupiledge.behaviour.summary.adding import Summary
from pupiledge.behaviour.summary.measuring import READ_FIELDS
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.receiving.recordings.reading import Recording, in_order
from pupiledge.records.block import Block
from pupiledge.system.files import check_target, replacing
from pupiledge.system.names import with_wildcards_expanded
from pupiledge.viewers.documents.names import printable, short_names
from pupiledge.viewers.documents.summary_notes import notes
from pupiledge.viewers.documents.summary_page import headlines, summary_page
from pupiledge.viewers.documents.summary_table import is_summary, write_table

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recordings", nargs="+", type=Path, metavar="RECORDING", help="CSV or JSON Lines, from track, listen or locate"
    )
    parser.add_argument(
        "--out",
        metavar="NAME",
        help="write NAME.html and NAME.csv, or write into this folder (default: RECORDING-summary, here)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the page and the table if they exist")


def _inputs(given: Sequence[Path]) -> list[Path]:
    paths = []
    for path in in_order(given):
        if path.is_dir():
            raise UsageError(f"{path} is a folder; name the recordings in it, as in {path / '*.csv'}")
        if not path.exists():
            raise UsageError(f"{path}: there is no such file")
        if is_summary(path):  # *.csv matches the last run's table
            log.warning("left out, as it is a summary: %s", path)
        else:
            paths.append(path)
    if not paths:
        raise UsageError("name a recording")
    return paths


def _targets(out: str | None, first: Path) -> tuple[Path, Path]:
    name = Path(out or ".")
    if name.is_dir() or (out or "").endswith(("/", os.sep)):
        name /= f"{first.stem}-summary"
    elif name.suffix.lower() in (".html", ".csv"):
        name = name.with_suffix("")
    return Path(f"{name}.html"), Path(f"{name}.csv")


def _is_recording(path: Path) -> bool:
    try:
        return path.is_file() and any(Recording(path, READ_FIELDS))
    except PupiledgeError:
        return False


def _in_time_order(recording: Recording) -> Iterator[Block]:
    """A recording that was sorted in a spreadsheet would pass for thousands of runs."""
    for block in recording:
        if (np.diff(block["t"]) < 0).sum() > max(len(block) / 4, 2):
            raise PupiledgeError(f"{recording.path}: the records are not in order of time; sort them by t")
        yield block


def _faults(recording: Recording, name: str, records: float) -> Iterator[str]:
    if recording.damaged:
        yield f"{name}: lines that hold no record, and are left out: {recording.damaged:,}."
    if recording.torn:
        yield f"{name}: the last line is unfinished, and is left out."
    if not records:
        yield f"{name} holds no record."


def run(args: argparse.Namespace) -> int:
    paths = _inputs(with_wildcards_expanded(args.recordings))
    page, table = _targets(args.out, paths[0])
    if _is_recording(table):
        raise UsageError(f"{table} is a recording, so it is never replaced; choose another name with --out")
    for target in (table, page):
        check_target(target, paths, overwrite=args.overwrite)
    names, summary = short_names(paths), Summary()
    recordings = [Recording(path, READ_FIELDS) for path in paths]
    remarks: list[str] = []
    try:
        for recording in recordings:
            sums = summary.add(names[recording.path], _in_time_order(recording))
            remarks += _faults(recording, sums.recording, sums["records"])
            if recording.damaged:
                log.error("%s is damaged, first at %s", recording.path, recording.first_damage)
    except KeyboardInterrupt:
        log.warning("stopped; nothing is written")
        raise
    if not summary.all["records"]:
        raise PupiledgeError(f"there is no record in {paths[0] if len(paths) == 1 else 'any of these files'}")
    remarks += notes(summary)
    arguments = ["summary", *names.values(), *(["--out", *short_names([args.out]).values()] if args.out else [])]
    with replacing(page) as new_page, replacing(table) as new_table:
        new_page.write_text(summary_page(summary, remarks, arguments), encoding="utf-8")
        with new_table.open("w", encoding="utf-8", newline="") as file:
            write_table(summary, file)
    for name, value, detail in headlines(summary):
        print(f"{name}: {value}" + (f" ({detail})" if detail else ""))
    for remark in remarks:
        print(printable(remark))
    log.info("wrote %s and %s", page, table)
    return int(any(recording.damaged for recording in recordings))
