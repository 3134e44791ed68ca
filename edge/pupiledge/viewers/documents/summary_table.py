"""The CSV of `pupiledge summary`."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from pupiledge.behaviour.summary.figures import Figures, figures
from pupiledge.behaviour.summary.measuring import Sums
from pupiledge.records.spreadsheet import name_as_text, path_as_text
from pupiledge.viewers.documents.names import printable

_BEGINNING = re.compile(rb"\W*scope\W+recording\W+run\W")  # a spreadsheet may have saved it again
# Programs may read them by position, so a new one goes last.
COLUMNS = list(
    dict.fromkeys(
        [
            *("scope", "recording", "run", "id", "from_s"),
            *figures(Sums()),
            *("sitting", "calibration", "calibration_error", "noise_deg", "poor"),
            *("trial", "start_s", "end_s", "area", "look_s", "look_percent", "first_look_s", "first_fixation_s"),
        ]
    )
)
HEADER = ",".join(f'"{column}"' for column in COLUMNS) + "\n"
_PLACES = {column: place for place, column in enumerate(COLUMNS)}


def is_summary(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return bool(_BEGINNING.match(file.read(64)))


@lru_cache(1024, typed=True)  # names, times and counts come again and again
def _cell(column: str, value: object) -> str:
    """Texts are quoted, or a spreadsheet that splits at semicolons would find a formula in "a;=1.csv"."""
    if isinstance(value, float):
        return f"{round(value, 4) + 0.0}"
    if isinstance(value, str):
        text = path_as_text(value) if column == "recording" else name_as_text(value)
        return '"' + printable(text).replace('"', '""') + '"'
    return f'"{value.isoformat(timespec="milliseconds")}"' if isinstance(value, datetime) else str(value)


def lines(rows: Iterable[Figures], sittings: Mapping[str, str]) -> Iterable[str]:
    """`sittings` names the sitting of each file. What a row lacks is an empty cell, which readers take for missing."""
    for row in rows:
        cells = [""] * len(COLUMNS)
        for column, value in (row | {"sitting": sittings.get(row["recording"])}).items():
            if value is not None:
                cells[_PLACES[column]] = _cell(column, value)
        yield ",".join(cells) + "\n"
