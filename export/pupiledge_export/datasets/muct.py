"""MUCT (Milborrow, Morkel and Nicolls): 76 points with pupils, five cameras, several lights."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.datasets.files import LabelError, pictures_among, points, read_text

LABEL_FILE = "muct76-opencv.csv"
PUPILS = [31, 36]
CORNERS = [27, 29, 34, 32]
TWINS = {"248": "247"}
NAME = re.compile(r"i(?P<subject>\d{3})[q-z](?P<camera>[a-e])-(?P<sex>[fm])(?P<glasses>[gn])")

# Each iBUG point that MUCT can supply, as the midpoint of two MUCT points.
IBUG_FROM_MUCT = {
    0: (0, 0), 4: (3, 4), 8: (7, 7), 12: (10, 11), 16: (14, 14),
    17: (21, 21), 19: (22, 23), 21: (24, 24), 22: (18, 18), 24: (16, 17), 26: (15, 15),
    30: (67, 67), 31: (40, 40), 33: (41, 41), 35: (42, 42),
    36: (27, 27), 37: (68, 28), 38: (28, 69), 39: (29, 29), 40: (70, 30), 41: (30, 71),
    42: (34, 34), 43: (73, 33), 44: (33, 72), 45: (32, 32), 46: (75, 35), 47: (35, 74),
    **{point: (point, point) for point in range(48, 60)},
}  # fmt: skip


def read(label_file: Path, files: Sequence[Path]) -> list[LabelledFace]:
    """Rows with no picture are passed over: the publisher lists mirror images, and ships each camera apart."""
    pictures = {path.stem: path for path in pictures_among(files)}
    faces = []
    for line, row in enumerate(csv.reader(read_text(label_file).splitlines()), start=1):
        if not row or row[0] not in pictures or not (name := NAME.fullmatch(row[0])):
            continue
        shape = points(row[2:], 76, f"{label_file}, line {line}")
        shape[(shape == 0).all(axis=1)] = np.nan  # the publisher's mark for a hidden point
        landmarks = np.full((68, 2), np.nan)
        landmarks[list(IBUG_FROM_MUCT)] = shape[np.array(list(IBUG_FROM_MUCT.values()))].mean(axis=1)
        faces.append(
            LabelledFace(
                path=pictures[row[0]],
                dataset="muct",
                subject=TWINS.get(name["subject"], name["subject"]),
                pupils=_if_all_seen(shape[PUPILS]),
                corners=_if_all_seen(shape[CORNERS]),
                landmarks=landmarks,
                tags={
                    "glasses": "yes" if name["glasses"] == "g" else "no",
                    "sex": "female" if name["sex"] == "f" else "male",
                    "camera": name["camera"],
                },
            )
        )
    if not faces:
        raise LabelError(f"{label_file}: none of the pictures that it lists was found")
    return faces


def _if_all_seen(shape: np.ndarray) -> np.ndarray | None:
    return None if np.isnan(shape).any() else shape
