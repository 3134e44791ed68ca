"""Files by their names: those that a wildcard stands for, and the order in which people count them."""

import glob
import os
import re


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A key for sorting, by which frame2 comes before frame10."""
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def files_matching(pattern: str) -> list[str]:
    """In natural order, without folders. A folder that exists is taken as it is written, even as "study [2024]"."""
    folder = os.path.dirname(pattern)
    while not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    matches = glob.glob(glob.escape(folder) + pattern[len(folder) :], recursive=True)
    return sorted((match for match in matches if not os.path.isdir(match)), key=natural_order)
