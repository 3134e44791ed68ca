"""The label file that `locate` writes and training reads."""

import csv
import os
from collections.abc import Iterable
from pathlib import Path

from pupiledge.records.sample import Sample
from pupiledge.records.spreadsheet import path_as_text
from pupiledge.system.files import replacing

POINTS = ("right", "left", "right_outer", "right_inner", "left_inner", "left_outer")  # pupils, then corners
HEADER = ("file", *(f"{point}_{axis}" for point in POINTS for axis in "xy"))


def _name(picture: Path, folder: Path) -> str:
    # Real folders, because .. does not lead back through a link.
    path, folder = picture.parent.resolve() / picture.name, folder.resolve()
    name = os.path.relpath(path, folder) if path.drive == folder.drive else path
    return path_as_text(Path(name).as_posix())


def is_label(sample: Sample) -> bool:
    """Training takes both pupils or neither, so one invalid eye leaves the picture unlabelled."""
    return all(eye is not None and eye.valid for eye in (sample.left, sample.right))


def _coordinates(sample: Sample) -> list[str]:
    if sample.left is None or sample.right is None or not is_label(sample):
        return [""] * (len(HEADER) - 1)
    return [f"{value:.2f}" for point in (sample.right[:2], sample.left[:2], *sample.corners) for value in point]


def write_labels(path: Path, pictures: Iterable[tuple[Path, Sample]]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(HEADER)
        rows.writerows([_name(picture, path.parent), *_coordinates(sample)] for picture, sample in pictures)
