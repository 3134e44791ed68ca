"""What every reader needs: finding files, reading numbers, and saying where a label file is wrong."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pupiledge.system.pictures import SUFFIXES
from pupiledge.system.tables import TableError

LabelError = TableError  # labels of every layout are refused as a table is: by file, and by line where there is one


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, sorted. Links are followed once each, and hidden names are left out."""
    found: list[Path] = []
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def pictures_among(files: Iterable[Path]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in SUFFIXES]


def beside_pictures(labels: Iterable[Path], files: Iterable[Path]) -> list[tuple[Path, Path]]:
    """Pair each label file with the picture that has its name and folder."""
    pictures = {path.with_suffix(""): path for path in pictures_among(files)}
    pairs = []
    for label in labels:
        if label.with_suffix("") not in pictures:
            raise LabelError(f"{label}: no picture of the same name is beside it")
        pairs.append((label, pictures[label.with_suffix("")]))
    return pairs


def points(cells: Sequence[str], count: int, where: str) -> np.ndarray:
    """`count` points from x, y, x, y..., as (count, 2)."""
    if len(cells) != 2 * count:
        raise LabelError(f"{where}: expected {2 * count} coordinates, found {len(cells)}")
    return np.array([number(cell, where) for cell in cells]).reshape(count, 2)


def number(cell: str, where: str, decimal_mark: str = ".") -> float:
    """A finite number, written with a decimal point or with `decimal_mark`."""
    try:
        value = float(cell.replace(decimal_mark, "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise LabelError(f"{where}: {cell[:40]!r} is not a number")
    return value
