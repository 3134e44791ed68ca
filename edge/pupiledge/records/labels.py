"""The label file that `locate` writes and training reads."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pupiledge.records.sample import Point, Sample
from pupiledge.records.spreadsheet import path_as_text
from pupiledge.system.files import replacing

POINTS = ("right", "left", "right_outer", "right_inner", "left_inner", "left_outer")  # pupils, then corners
HEADER = ("file", *(f"{point}_{axis}" for point in POINTS for axis in "xy"))
TERMS = "model_terms"  # a last column, only if the model that made the labels does not allow any use


def _name(picture: Path, folder: Path) -> str:
    # Real folders, because .. does not lead back through a link.
    path, folder = picture.parent.resolve() / picture.name, folder.resolve()
    name = os.path.relpath(path, folder) if path.drive == folder.drive else path
    return path_as_text(Path(name).as_posix())


def is_label(sample: Sample) -> bool:
    """Training takes both pupils or neither, so one invalid eye leaves the picture unlabelled."""
    return all(eye is not None and eye.valid for eye in (sample.left, sample.right))


def points_of(sample: Sample) -> Sequence[Point]:
    if sample.left is None or sample.right is None or not is_label(sample):
        return ()
    return (sample.right[:2], sample.left[:2], *sample.corners)


def write_labels(path: Path, pictures: Iterable[tuple[Path, Sequence[Point]]], restriction: str = "") -> None:
    """Each picture has all of POINTS, or none. `restriction` is that of the model that labelled them."""
    terms = [restriction] if restriction else []
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = csv.writer(file)
        rows.writerow([*HEADER, *[TERMS] * len(terms)])
        for picture, points in pictures:
            cells = [f"{value:.2f}" for point in points for value in point] or [""] * len(HEADER[1:])
            rows.writerow([_name(picture, path.parent), *cells, *terms])
