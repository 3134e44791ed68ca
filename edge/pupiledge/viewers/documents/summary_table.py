"""The CSV of `pupiledge summary`."""

import csv
import re
from datetime import datetime
from pathlib import Path
from typing import TextIO

from pupiledge.behaviour.summary.adding import Summary
from pupiledge.behaviour.summary.figures import rows
from pupiledge.records.spreadsheet import path_as_text
from pupiledge.viewers.documents.names import printable

_BEGINNING = re.compile(rb"\W*scope\W+recording\W+run\W")  # a spreadsheet may have saved it again


def is_summary(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return bool(_BEGINNING.match(file.read(64)))


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    if isinstance(value, str):
        return printable(path_as_text(value))
    return round(value, 4) + 0.0 if isinstance(value, float) else value


def write_table(summary: Summary, file: TextIO) -> None:
    """Texts are quoted, or a spreadsheet that splits at semicolons would find a formula in "a;=1.csv"."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for number, row in enumerate(rows(summary)):
        if number == 0:
            writer.writerow(row)
        writer.writerow([_Nothing() if value is None else _cell(value) for value in row.values()])


class _Nothing(float):
    """An empty cell with no quotes, which every reader takes for a missing number."""

    def __repr__(self) -> str:
        return ""
