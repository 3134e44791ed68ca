"""The samples' columns, and the sidecars that describe them. What a recording does not say is left out."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pupiledge import __version__
from pupiledge.behaviour.summary.measuring import GAZE, PUPIL, READ_FIELDS, SCREEN, points
from pupiledge.records.block import Block
from pupiledge.records.fields import FIELDS
from pupiledge.viewers.bids.sampling import Survey

Json = dict[str, Any]

_FURTHER = {  # the records' own columns
    "gaze_yaw": "The gaze's angle from the line to the camera, positive towards the picture's right",
    "gaze_pitch": "The gaze's angle from the line to the camera, positive downwards",
    "head_yaw": "How far the head is turned, positive towards the picture's right",
    "head_pitch": "How far the head is bowed, positive downwards",
    "head_roll": "How far the head is tilted, positive clockwise in the picture",
    "head_distance": "An estimate of the distance from the camera, from the face's size in the picture",
    "left_openness": "How open the participant's left eye is, from 0 to 1",
    "right_openness": "How open the participant's right eye is, from 0 to 1",
}
BIDS_FIELDS = [field for field in FIELDS if field in READ_FIELDS or field.column in _FURTHER]
_UNITS = {field.column: {"degrees": "deg", "metres": "m", "": "arbitrary"}.get(field.unit) for field in FIELDS}
COLUMNS = ["timestamp", "x_coordinate", "y_coordinate", "record_time", *_FURTHER]
LINE = "\t".join(["%.6f", "%.7g", "%.7g", "%.6f", *["%.7g"] * len(_FURTHER)]) + "\n"


class Screen(NamedTuple):
    """As the user gives it."""

    size: tuple[float, float]  # metres
    distance: float  # metres
    resolution: tuple[int, int]


def values_of(block: Block, survey: Survey, screen: Screen | None) -> np.ndarray:
    """(columns, records), with the record's own time in the place of the timestamp."""
    where = points(block)
    point = where[survey.space] * (np.array(screen.resolution)[:, None] if screen and survey.space == SCREEN else 1)
    valid = dict(zip(GAZE.axes, where[GAZE], strict=True))
    return np.array([block["t"], *point, block["t"], *(valid.get(name, block[name]) for name in _FURTHER)])


class Coordinates(NamedTuple):
    subject: str
    system: str
    unit: str
    x: str
    y: str


def coordinates(survey: Survey, screen: Screen | None) -> Coordinates:
    """BIDS allows gaze-on-screen only with the screen's measures, which no recording holds."""
    if survey.space == SCREEN and screen:
        x, y = (f"Pixels from the screen's {edge} edge" for edge in ("left", "top"))
        return Coordinates("the point on the screen, in pixels", "gaze-on-screen", "pixel", x, y)
    if survey.space == SCREEN:
        x, y = "Screen widths from the screen's left edge", "Screen heights from the screen's top edge"
        return Coordinates("the point on the screen, in its fractions", "custom", "arbitrary", x, y)
    if survey.space == PUPIL:
        x, y = "Eye widths towards the picture's right", "Eye widths downwards"
        return Coordinates("the pupils' offset from the middle of their eyes", "eye-in-head", "arbitrary", x, y)
    return Coordinates(
        "the gaze with no calibration, in degrees", "custom", "deg", *map(_FURTHER.__getitem__, GAZE.axes)
    )


def physio_sidecar(survey: Survey, rate: float, screen: Screen | None, task: str) -> Json:
    subject, system, unit, x, y = coordinates(survey, screen)
    calibrations = [
        {"Id": id} | ({"ErrorInScreenWidths": error} if error >= 0 else {}) for id, error in survey.calibrations.items()
    ]
    return {
        "TaskName": task,
        "Columns": COLUMNS,
        "PhysioType": "eyetrack",
        "SamplingFrequency": rate,
        "StartTime": 0,
        "RecordedEye": "cyclopean",
        "SampleCoordinateSystem": system,
        "SampleCoordinateSystemDescription": f"The coordinates are of {subject}. x: {x}. y: {y}.",
        **({"Calibrations": calibrations} if calibrations else {}),
        "timestamp": {"Description": "The sample's time, on the clock of the recording's t", "Units": "s"},
        "x_coordinate": {"Description": x, "Units": unit},
        "y_coordinate": {"Description": y, "Units": unit},
        "record_time": {"Description": "The time of the nearest camera frame, which gives the values", "Units": "s"},
        **{name: {"Description": words, "Units": _UNITS[name]} for name, words in _FURTHER.items()},
    }


PHYSIOEVENTS_SIDECAR: Mapping[str, Any] = {
    "Columns": ["onset", "duration", "trial_type", "message"],
    "OnsetSource": "timestamp",
    "Description": "The events that the tracker told, and the marks that other programs sent to it",
    "trial_type": {"Description": "The kind of event, or mark"},
    "message": {"Description": "A mark's text"},
}


def events_sidecar(screen: Screen | None, task: str) -> Json:
    found: Json = {"TaskName": task, "trial_type": {"Description": "The trial's name"}}
    if screen:
        found["StimulusPresentation"] = {
            "ScreenDistance": screen.distance,
            "ScreenOrigin": ["top", "left"],
            "ScreenResolution": screen.resolution,
            "ScreenSize": screen.size,
        }
    return found


def description(name: str) -> Json:
    made_by = {"Name": "pupiledge", "Version": __version__, "Description": "Converted from its recordings"}
    return {"Name": name, "BIDSVersion": "1.11.1", "DatasetType": "raw", "GeneratedBy": [made_by]}


README = """\
These are eye-tracking data from an ordinary camera, converted from pupiledge's recordings by `pupiledge bids`.

Each sample has the values of the camera frame that was nearest in time. It is n/a where there was no such frame, no
face, or no valid gaze. Nothing is interpolated, and no pupil size is measured. Each run's _physio.json says what its
columns mean.
"""
