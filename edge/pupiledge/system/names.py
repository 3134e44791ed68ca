"""Files by their names: those that a wildcard stands for, and the order in which people count them."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A key for sorting, by which frame2 comes before frame10."""
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def _matching(pattern: str) -> list[str]:
    """In natural order. A folder that exists is taken as it is written, even as "study [2024]"."""
    folder = os.path.dirname(pattern)
    while not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return sorted(glob.glob(glob.escape(folder) + pattern[len(folder) :], recursive=True), key=natural_order)


def files_matching(pattern: str) -> list[str]:
    return [match for match in _matching(pattern) if not os.path.isdir(match)]


def with_wildcards_expanded(paths: Iterable[Path]) -> list[Path]:
    """Windows's shells leave that to the program. A path that exists, or matches nothing, stays as it is."""
    expanded: list[Path] = []
    for path in paths:
        matches = [] if os.path.lexists(path) else _matching(str(path))
        expanded += map(Path, matches) if matches else [path]
    return expanded
