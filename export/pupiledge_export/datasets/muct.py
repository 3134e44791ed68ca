"""MUCT (Milborrow, Morkel and Nicolls): 76 points with pupils, five cameras, several lights."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pupiledge.system.tables import read_text
from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.datasets.files import LabelError, files_under, pictures_among, points

LABEL_FILE = "muct76-opencv.csv"
PUPILS = [31, 36]
CORNERS = [27, 29, 34, 32]
TWINS = {"248": "247"}
NAME = re.compile(r"i(?P<subject>\d{3})[q-z](?P<camera>[a-e])-(?P<sex>[fm])(?P<glasses>\w)")
GLASSES = {"g": "yes", "n": "no"}  # a few names end in a digit instead

# Each iBUG point that MUCT can supply, as the midpoint of two MUCT points. Chosen by comparing the two mean shapes.
IBUG_FROM_MUCT = {
    0: (0, 0), 1: (1, 1), 2: (1, 2), 3: (2, 3), 4: (3, 4), 5: (4, 4), 6: (5, 5), 7: (6, 6), 8: (7, 7),
    9: (8, 8), 10: (9, 9), 11: (10, 10), 12: (10, 11), 13: (11, 12), 14: (12, 13), 15: (13, 13), 16: (14, 14),
    17: (21, 21), 18: (21, 22), 19: (22, 23), 20: (23, 25), 21: (24, 24),
    22: (18, 18), 23: (17, 19), 24: (16, 17), 25: (15, 16), 26: (15, 15),
    27: (37, 45), 29: (38, 44), 30: (67, 67), 31: (40, 40), 32: (40, 41), 33: (41, 41), 34: (41, 42), 35: (42, 42),
    36: (27, 27), 37: (68, 28), 38: (28, 69), 39: (29, 29), 40: (70, 30), 41: (71, 71),
    42: (34, 34), 43: (73, 33), 44: (33, 72), 45: (32, 32), 46: (75, 75), 47: (35, 74),
    **{point: (point, point) for point in range(48, 60)},
    61: (65, 64), 62: (64, 64), 63: (64, 63), 65: (62, 61), 66: (61, 61), 67: (61, 60),
}  # fmt: skip


def read(label_file: Path, files: Sequence[Path]) -> list[LabelledFace]:
    """Rows with no picture are passed over: the publisher lists mirror images, and ships each camera apart."""
    beside = files_under(label_file.parent / ".." / "jpg")  # the publisher's jpg/ is beside muct-landmarks/
    pictures = {path.stem: path for path in pictures_among([*beside, *files])}
    faces = []
    for line, text in enumerate(read_text(label_file).splitlines(), start=1):
        row = text.split(",")
        if row[0] not in pictures or not (name := NAME.fullmatch(row[0])):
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
                    "glasses": GLASSES.get(name["glasses"], "unknown"),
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
