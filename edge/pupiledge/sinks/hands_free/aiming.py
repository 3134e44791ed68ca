"""Where the user aims, as x + yj in fractions of the screen from its top left."""

from math import hypot, inf
from typing import NamedTuple, Protocol

from pupiledge.records.sample import Gaze, Sample

MARGIN = 0.15  # an aim this far beside the screen means its edge; any further, the user is looking elsewhere
RIM = 0.05  # the gaze reads short up and down, so a look just over or under the screen may seem this far inside it
TURNED_AWAY = 22.0  # degrees from both the camera and the usual pose. No screen needs that, and the gaze is misread
USUAL_POSE_S = 20.0
GLANCE_S = 1.0  # only so much of a look that may be astray counts towards what is usual
USUAL_ERROR = 0.05  # of a calibration whose file does not say
TALLNESS = 0.6  # of a usual screen
NO_GAZE = "this model gives no gaze, so nothing will happen; use the shipped one"


class Feel(NamedTuple):
    """Lengths are in fractions of the screen."""

    jump: float  # an aim this far from the pointer is a move, and not noise,
    stray_s: float  # if it stays there this long
    quick_s: float  # the time constant during a move, from which it grows
    rest_s: float  # to that with which a resting aim is averaged
    slack: float  # a resting pointer ignores less than this
    area: float  # of the width: the radius that a dwell keeps within
    leaving: float  # of the width. A smile or a frown moves the aim by less, so any further is a wish
    wary: float  # with narrowed or unsure eyes, it moves so many times further
    rim: float  # and so near an edge, such eyes may be looking beyond it
    falling_s: float  # a long blink clicks where the pointer was this long before the eyes count as shut
    checking_s: float = 0.0  # added to a dwell, for a user who must see where the pointer has stopped and nudge it


class Aim(Protocol):
    feel: Feel
    rough: complex  # the last place, by a measure that does not depend on the way there
    error: float  # of the width: how far a place usually is from where the user aims

    def place(self, sample: Sample, t: float) -> complex | None:
        """For a sample with a face. It may be just beside the screen, and is None if it is further."""

    def is_watched(self, place: complex, gaze: Gaze) -> bool:
        """Whether a user with this valid gaze is attending to the screen, and not to something beside it."""

    def lack(self, sample: Sample) -> str | None:
        """What to tell the user if such samples will never give a place."""

    def recentre(self) -> None: ...

    def note_calibration(self, error: float | None) -> None: ...


def is_within(place: complex, margin: float) -> bool:
    return abs(place.real - 0.5) <= 0.5 + margin and abs(place.imag - 0.5) <= 0.5 + margin


def widths(one: complex, other: complex) -> float:
    return hypot(one.real - other.real, (one.imag - other.imag) * TALLNESS)


class GazeAim:
    feel = Feel(
        jump=0.08,
        stray_s=0.08,
        quick_s=0.04,
        rest_s=0.4,
        slack=0.02,
        area=0.05,
        leaving=0.14,
        wary=1.37,
        rim=0.1,
        falling_s=0.2,  # lids on their way down drag the gaze
    )

    def __init__(self) -> None:
        self._had_point = False  # after which a frame with none is one in which only an eye that is left out was seen
        self.rough, self._glance, self.error = 0j, 0j, USUAL_ERROR
        self.recentre()

    def recentre(self) -> None:
        """The calibration says where the middle is, so only the head's usual pose is forgotten."""
        self._yaw, self._t = 0.0, -inf

    def note_calibration(self, error: float | None) -> None:
        self.error = USUAL_ERROR if error is None else error

    def place(self, sample: Sample, t: float) -> complex | None:
        if sample.screen is None:
            return None
        self._had_point, place, yaw = True, complex(*sample.screen), sample.head.yaw if sample.head else 0.0
        is_turned, seconds = min(abs(yaw - self._yaw), abs(yaw)) > TURNED_AWAY, abs(t - self._t)
        if is_turned and seconds < inf:  # a pose becomes usual as the eyes go about the screen from it, not by a stare
            seconds = GLANCE_S * (is_within(place, 0) and widths(place, self._glance) > self.feel.leaving)
        if seconds:
            self._yaw, self._glance = self._yaw + (yaw - self._yaw) * min(seconds / USUAL_POSE_S, 1.0), place
        self._t, self.rough = t, place
        if is_turned:
            return None
        return place if sample.gaze and sample.gaze.valid and is_within(place, MARGIN) else None

    def is_watched(self, place: complex, gaze: Gaze) -> bool:
        return 0 <= place.real <= 1 and RIM <= place.imag <= 1 - RIM

    def lack(self, sample: Sample) -> str | None:
        if sample.gaze is None:
            return NO_GAZE
        if sample.gaze.valid and sample.screen is None and not self._had_point:
            return "the pointer stays still until there is a calibration: run pupiledge calibrate, or add ?follow=head"
        return None
