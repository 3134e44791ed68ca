"""COCO keypoints as CVAT exports them: annotations/person_keypoints_SUBSET.json and images/SUBSET/."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from pupiledge.records.labels import POINTS
from pupiledge.system.tables import read_text
from pupiledge_export.datasets.checking import OWN, Labels
from pupiledge_export.datasets.files import LabelError

PREFIX = "person_keypoints"
ORIGIN_SHIFT = 0.5  # CVAT measures from the corner of the first pixel


def read(path: Path, labels: Labels) -> None:
    try:
        _read_document(json.loads(read_text(path)), path, labels)
    except LabelError:
        raise
    except json.JSONDecodeError as error:
        raise LabelError(f"{path}, line {error.lineno}: not JSON: {error.msg}") from None
    except KeyError as error:
        raise LabelError(f"{path}: not a COCO keypoints file: {error} is missing") from None
    except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise LabelError(f"{path}: not a COCO keypoints file: {error}") from None


def _read_document(document: Any, path: Path, labels: Labels) -> None:
    skeletons = {
        category["id"]: [_point_name(name) for name in category.get("keypoints", [])]
        for category in document["categories"]
    }
    skeletons = {key: names for key, names in skeletons.items() if {"right", "left"} <= set(names)}
    if not skeletons:
        raise LabelError(f"{path}: no skeleton has points named right_pupil and left_pupil")
    files = {image["id"]: image["file_name"] for image in document["images"]}
    annotations = [entry for entry in document["annotations"] if entry["category_id"] in skeletons]
    labels.unlabelled += len(files.keys() - {entry["image_id"] for entry in annotations})
    for entry in annotations:
        where = f"{path}, annotation {entry.get('id')}"
        if entry["image_id"] not in files:
            labels.reject(f"{where}: image {entry['image_id']} is not listed")
            continue
        name, names = files[entry["image_id"]], skeletons[entry["category_id"]]
        where += f" ({name})"
        values = entry.get("keypoints", [])
        if len(values) != 3 * len(names) or not all(type(value) in (int, float) for value in values):
            labels.reject(f"{where}: expected x, y and visibility for each of {len(names)} keypoints")
            continue
        points = np.full((6, 2), np.nan)
        for point, (x, y, visibility) in zip(names, np.array(values, float).reshape(-1, 3), strict=True):
            if point in POINTS and visibility > 0:
                points[POINTS.index(point)] = x - ORIGIN_SHIFT, y - ORIGIN_SHIFT
        subject = str(entry.get("attributes", {}).get("subject", "")) or name
        labels.add(where, _picture(path, name), OWN, subject, points)


def _point_name(name: str) -> str:
    """`Right pupil`, `pupil_right` and `right_eye` are right; `left_eye_inner_corner` is left_inner."""
    words = set(re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*|\d+", name))
    words = {word.lower() for word in words} - {"pupil", "iris", "eye", "corner", "centre", "center"}
    return next((point for point in POINTS if words == set(point.split("_"))), "")


def _picture(path: Path, name: str) -> Path:
    images = path.absolute().parent.parent / "images"
    subset = path.stem.removeprefix(PREFIX).removeprefix("_")
    places = [folder / name for folder in (images / subset, images, path.parent / "images", path.parent)]
    return next((place for place in places if place.is_file()), places[0])
