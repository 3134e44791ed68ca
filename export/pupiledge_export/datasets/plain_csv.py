"""The user's own labels: a CSV with a row for each picture, from `pupiledge locate --labels` or a spreadsheet."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pupiledge.model.terms import ANY, USES
from pupiledge.records.labels import POINTS, TERMS
from pupiledge_export.datasets.checking import OWN, Labels
from pupiledge_export.datasets.face import DIRECTIONS
from pupiledge_export.datasets.files import LabelError, number, read_text

COORDINATES = [f"{point}_{axis}" for point in POINTS for axis in "xy"]
ANGLES = [f"{part}_{angle}" for part in DIRECTIONS for angle in ("yaw", "pitch")]
REQUIRED = ["file", *COORDINATES[:4]]
SEPARATORS = ",;\t"
HEADER_WITHIN = 50  # rows; a title and notes may stand above the header

_NAMES = {name.replace("_", ""): name for name in ["file", "subject", TERMS, *COORDINATES, *ANGLES]}


class _Header(NamedTuple):
    delimiter: str
    line: int
    columns: list[str]


def has_header(path: Path) -> bool:
    columns = set(_header(read_text(path), path).columns)
    return set(REQUIRED) <= columns or {"file", *ANGLES} & columns > {"file"}


def read(path: Path, labels: Labels) -> None:
    text = read_text(path)
    delimiter, header_line, columns = _header(text, path)
    _check_header(columns, f"{path}, line {header_line}")
    rows = [(line, cells) for line, cells in _rows(text, delimiter, path) if line > header_line and any(cells)]
    numeric = [index for index, name in enumerate(columns) if name in COORDINATES]
    commas = any("," in cell for _, cells in rows for index in numeric for cell in cells[index : index + 1])
    for line, cells in rows:
        where = f"{path}, line {line}"
        row = dict(zip(columns, cells, strict=False))
        try:
            if any(cells[len(columns) :]):
                raise LabelError(
                    f"{where}: more cells than the header has; put quotes around a cell with {delimiter!r}"
                )
            points = np.array([_coordinate(row.get(name, ""), commas, f"{where}, {name}") for name in COORDINATES])
            angles = np.array([_angle(row.get(name, ""), f"{where}, {name}") for name in ANGLES])
            if (use := row.get(TERMS, "").lower() or ANY) not in USES:
                raise LabelError(f"{where}, {TERMS}: {row[TERMS]} is not one of {', '.join(USES)}")
            if not row.get("file") and not np.isnan([*points, *angles]).all():
                raise LabelError(f"{where}: no file name")
        except LabelError as error:
            labels.reject(str(error))
            continue
        name = row.get("file", "").replace("\\", "/")
        subject = row.get("subject") or name
        labels.add(where, _picture(path.parent, name), OWN, subject, points.reshape(6, 2), angles.reshape(2, 2), use)


def _picture(folder: Path, name: str) -> Path:
    """macOS and other systems store the same accented name differently."""
    places = [folder / name, *(folder / unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    return next((place for place in places if os.path.isfile(place)), places[0])


def _rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    first_line = 1
    try:
        for cells in reader:
            yield first_line, [cell.strip() for cell in cells]
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise LabelError(f"{path}, line {first_line}: {error}") from None


def _header(text: str, path: Path) -> _Header:
    """The first row that names two of the required columns. `Right X` and `RIGHT_X` both name right_x."""
    for delimiter in SEPARATORS:
        for line, cells in islice(_rows(text[:100_000], delimiter, path), HEADER_WITHIN):
            columns = [_NAMES.get(re.sub(r"[\W_]", "", cell.lower()), cell) for cell in cells]
            if len({*REQUIRED, *ANGLES} & set(columns)) >= 2:
                return _Header(delimiter, line, columns)
    return _Header(",", 1, [])


def _check_header(columns: list[str], where: str) -> None:
    """Columns come in groups that are whole or absent. Only a file of angles alone may lack the pupils."""
    groups = [group for group in (COORDINATES[4:], ANGLES[:2], ANGLES[2:]) if set(group) & set(columns)]
    wanted = [*(["file"] if groups and not set(COORDINATES) & set(columns) else REQUIRED), *chain(*groups)]
    if missing := [name for name in wanted if name not in columns]:
        raise LabelError(f"{where}: the header lacks {', '.join(missing)}")
    if repeated := [name for name in [*wanted, "subject", TERMS] if columns.count(name) > 1]:
        raise LabelError(f"{where}: the header has more than one {repeated[0]} column")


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
