"""What the tracker reports for one picture.

Angles are in degrees. Yaw is positive towards the picture's right, pitch downwards and roll clockwise. Yaw and pitch
count from the line between the face and the camera.
"""

from typing import NamedTuple

Point = tuple[float, float]

OPEN, SHUT, HIDDEN = STATES = ("open", "shut", "hidden")
COUNTED_KINDS = ("blink", "long_blink", "wink_left", "wink_right", "fixation", "dwell")  # receivers read them by place
EVENT_KINDS = (*COUNTED_KINDS, "closure")
BLINK, LONG_BLINK, WINK_LEFT, WINK_RIGHT, FIXATION, DWELL, CLOSURE = EVENT_KINDS


class Eye(NamedTuple):
    x: float  # pupil centre in pixels; (0, 0) is the centre of the top-left pixel
    y: float
    u: float  # offset from the midpoint of the corners, in eye widths, towards the picture's right
    v: float  # the same, downwards
    openness: float  # 0 shut to 1 wide open
    confidence: float  # 0 to 1
    valid: bool  # False if shut, hidden, outside the frame or badly fitted
    state: str | None = None  # one of STATES; None only in a record whose format lacks it
    gap: float | None = None  # between the lids, in eye widths; likewise


class Gaze(NamedTuple):
    yaw: float
    pitch: float
    valid: bool  # False if it rests on no valid eye; the angles are then the best estimate


class Head(NamedTuple):
    yaw: float
    pitch: float
    roll: float
    x: float  # pixels, midway between the eyes
    y: float
    bearing: float  # of that point from the camera's axis, towards the picture's right
    elevation: float  # the same, upwards
    distance: float  # metres from the camera


class Screen(NamedTuple):
    """Where the gaze meets the screen, in fractions of its size from its top left."""

    x: float
    y: float


class Event(NamedTuple):
    kind: str  # one of EVENT_KINDS
    start: float  # in the seconds of `t`
    duration: float


class Appearance(tuple[bytes, ...]):
    """Which way the edges run in both eyes, for each frame since the gaze last moved. It is for `Calibration` alone."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<appearance of {len(self)} frames>"


class Sample(NamedTuple):
    """`left` and `right` are the subject's eyes. What is not there, or what the bundle cannot give, is None."""

    face: bool
    left: Eye | None
    right: Eye | None
    corners: tuple[Point, ...] = ()  # right outer, right inner, left inner, left outer; not smoothed
    id: int | None = None  # counts people from 1, and stays while the same person is followed
    gaze: Gaze | None = None
    head: Head | None = None
    events: tuple[Event, ...] = ()  # those that ended or were recognised on this frame
    appearance: Appearance | None = None  # only with a valid gaze; no format carries it
    screen: Screen | None = None  # only with a calibration
    others: tuple["Sample", ...] = ()  # the further faces, if the tracker was asked for more than one
    model: str | None = None  # the fingerprint of the model that gave the gaze; no format carries it
    gazes: tuple[Gaze, ...] = ()  # the right eye's own and the left's, for `Calibration`; no format carries them


NO_FACE = Sample(False, None, None)
