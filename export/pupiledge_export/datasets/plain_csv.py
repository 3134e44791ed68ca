"""The user's own labels: a CSV with a row for each picture, from `pupiledge locate --labels` or a spreadsheet."""

import os
import re
import unicodedata
from itertools import chain
from pathlib import Path

import numpy as np

from pupiledge.model.terms import ANY, USES
from pupiledge.records.labels import POINTS, TERMS
from pupiledge.system.tables import Table, find_header, read_text, spellings
from pupiledge_export.datasets.checking import OWN, Labels
from pupiledge_export.datasets.face import DIRECTIONS
from pupiledge_export.datasets.files import LabelError, number

COORDINATES = [f"{point}_{axis}" for point in POINTS for axis in "xy"]
ANGLES = [f"{part}_{angle}" for part in DIRECTIONS for angle in ("yaw", "pitch")]
REQUIRED = ["file", *COORDINATES[:4]]
COLUMNS = ["file", "subject", TERMS, *COORDINATES, *ANGLES]


def _is_header(columns: set[str]) -> bool:
    return len({*REQUIRED, *ANGLES} & columns) >= 2


def has_header(path: Path) -> bool:
    found = find_header(read_text(path), spellings(COLUMNS), _is_header)
    columns = set(found[1].columns if found else [])
    return set(REQUIRED) <= columns or {"file", *ANGLES} & columns > {"file"}


def read(path: Path, labels: Labels) -> None:
    table = Table(path, REQUIRED, COLUMNS, _is_header)
    _check_header(table.columns, f"{path}, line {table.header_line}")
    rows = list(table.unchecked_rows())
    commas = any("," in row.text(name) for row in rows for name in COORDINATES)
    for row in rows:
        where = row.where
        try:
            row.check_width()
            points = np.array([_coordinate(row.text(name), commas, f"{where}, {name}") for name in COORDINATES])
            angles = np.array([_angle(row.text(name), f"{where}, {name}") for name in ANGLES])
            if (use := row.text(TERMS).lower() or ANY) not in USES:
                raise LabelError(f"{where}, {TERMS}: {row.text(TERMS)} is not one of {', '.join(USES)}")
            if not row.text("file") and not np.isnan([*points, *angles]).all():
                raise LabelError(f"{where}: no file name")
        except LabelError as error:
            labels.reject(str(error))
            continue
        name = row.text("file").replace("\\", "/")
        subject = row.text("subject") or name
        labels.add(where, _picture(path.parent, name), OWN, subject, points.reshape(6, 2), angles.reshape(2, 2), use)


def _picture(folder: Path, name: str) -> Path:
    """macOS and other systems store the same accented name differently."""
    places = [folder / name, *(folder / unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    return next((place for place in places if os.path.isfile(place)), places[0])


def _check_header(columns: list[str], where: str) -> None:
    """Columns come in groups that are whole or absent. Only a file of angles alone may lack the pupils."""
    groups = [group for group in (COORDINATES[4:], ANGLES[:2], ANGLES[2:]) if set(group) & set(columns)]
    wanted = [*(["file"] if groups and not set(COORDINATES) & set(columns) else REQUIRED), *chain(*groups)]
    if missing := [name for name in wanted if name not in columns]:
        raise LabelError(f"{where}: the header lacks {', '.join(missing)}")


def _angle(cell: str, where: str) -> float:
    degrees = number(cell, where, decimal_mark=",") if cell else np.nan
    if abs(degrees) > 90:
        raise LabelError(f"{where}: {cell} is not from -90 to 90 degrees")
    return degrees


def _coordinate(cell: str, commas: bool, where: str) -> float:
    """NaN for an empty cell. `commas` says that some number in the file has a comma."""
    if not cell:
        return np.nan
    # No picture is 9,000 pixels wide, so 123,456 can only be a fraction, but 1,234 can be either.
    if commas and re.fullmatch(r"[1-8][.,]\d{3}", cell):
        raise LabelError(f"{where}: {cell} can be read in two ways; save numbers with no thousands separator")
    if grouped := re.fullmatch(r"(\d)(?:\s|\.(?=.*,)|,(?=.*\.))(\d{3}(?:[.,]\d+)?)", cell):  # as in 1.234,5
        cell = grouped[1] + grouped[2]
    return number(cell, where, decimal_mark=",")
