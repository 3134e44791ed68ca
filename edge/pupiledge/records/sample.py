"""What the tracker reports for one picture.

Angles are in degrees. Yaw is positive towards the picture's right, pitch downwards and roll clockwise. Yaw and pitch
count from the line between the face and the camera.
"""

from typing import Any, NamedTuple

Point = tuple[float, float]
# The fields of an `Eye` and of a `Gaze`. A plain tuple is read several times as quickly as a named one.
EyeValues = tuple[float, float, float, float, float, float, bool, str, float]
GazeValues = tuple[float, float, bool]

OPEN, SHUT, HIDDEN = STATES = ("open", "shut", "hidden")
COUNTED_KINDS = ("blink", "long_blink", "wink_left", "wink_right", "fixation", "dwell")  # receivers read them by place
EVENT_KINDS = (*COUNTED_KINDS, "closure")
BLINK, LONG_BLINK, WINK_LEFT, WINK_RIGHT, FIXATION, DWELL, CLOSURE = EVENT_KINDS
BLIND_GAP_S = 0.3  # a whole blink fits into a longer gap between frames, so the lids' events do not count its time


class Eye(NamedTuple):
    """One of the subject's eyes.

    x, y        the pupil's centre in pixels; (0, 0) is the centre of the top-left pixel
    u, v        its offset from the midpoint of the corners, in eye widths, towards the picture's right and downwards
    openness    from 0, shut, to 1, wide open
    confidence  the chance that the pupil is found accurately
    valid       False if the eye is shut, hidden, outside the frame or badly fitted
    state       "open", "shut" or "hidden"
    gap         between the lids, in eye widths
    """

    x: float
    y: float
    u: float
    v: float
    openness: float
    confidence: float
    valid: bool
    state: str | None = None  # None only in a record whose format lacks it
    gap: float | None = None  # likewise


class Gaze(NamedTuple):
    """Where the person looks, in degrees from the line to the camera.

    yaw, pitch  towards the picture's right, and downwards
    valid       False if it cannot be trusted, as during a blink; the angles are then the best estimate
    """

    yaw: float
    pitch: float
    valid: bool


class Head(NamedTuple):
    """Where the head is, and which way it points. Angles are in degrees.

    yaw, pitch          from the line to the camera, towards the picture's right and downwards
    roll                clockwise in the picture
    x, y                the point midway between the eyes, in pixels
    bearing, elevation  of that point from the camera's axis, towards the picture's right and upwards
    distance            from the camera to that point, in metres
    """

    yaw: float
    pitch: float
    roll: float
    x: float
    y: float
    bearing: float
    elevation: float
    distance: float


class Screen(NamedTuple):
    """Where the gaze meets the screen, in fractions of its size from its top left."""

    x: float
    y: float


class Event(NamedTuple):
    """Something that the eyes did.

    kind             "blink", "long_blink", "closure", "wink_left", "wink_right", "fixation" or "dwell"
    start, duration  in the seconds of `t`
    """

    kind: str
    start: float
    duration: float


class Appearance(tuple[bytes, ...]):
    """Which way the edges run in both eyes, for each frame since the gaze last moved. It is for `Calibration` alone."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<appearance of {len(self)} frames>"


class Sample(NamedTuple):
    """What the tracker found in one picture. What is not there, or what the bundle cannot give, is None.

    face         whether a face was found
    left, right  the subject's own eyes
    corners      four points in pixels, not smoothed: right outer, right inner, left inner and left outer
    id           counts people from 1, and stays while the same person is followed
    gaze, head   where the eyes and the head point
    events       those that ended or were recognised on this frame
    screen       where the person looks, if the tracker has a calibration
    others       a sample for each further face, if the tracker was asked for more than one
    mirrored     whether places and angles are those of a mirror image
    bystander    whether someone else is in view while there is no user

    `appearance`, `model` and `gazes` are for `Calibration`, and no format carries them.
    """

    face: bool
    left: Eye | None
    right: Eye | None
    corners: tuple[Point, ...] = ()
    id: int | None = None
    gaze: Gaze | None = None
    head: Head | None = None
    events: tuple[Event, ...] = ()
    appearance: Appearance | None = None  # only with a valid gaze
    screen: Screen | None = None
    others: tuple["Sample", ...] = ()
    model: str | None = None  # the fingerprint of the model that gave the gaze
    gazes: tuple[Gaze, ...] = ()  # the right eye's own and the left's
    mirrored: bool = False
    bystander: bool = False  # no format carries it

    def as_dict(self) -> dict[str, Any]:
        """As plain data for `json.dumps`, with the keys of a JSON record, and `corners` and `others`."""
        parts = {"left": self.left, "right": self.right, "gaze": self.gaze, "head": self.head, "screen": self.screen}
        return {
            "face": self.face,
            "id": self.id,
            **{name: part and part._asdict() for name, part in parts.items()},
            "events": [event._asdict() for event in self.events],
            "corners": [list(corner) for corner in self.corners],
            "others": [other.as_dict() for other in self.others],
        }


NO_FACE = Sample(False, None, None)
