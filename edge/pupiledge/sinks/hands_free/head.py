"""Aiming with the head. Pairs of degrees are x + yj, to the picture's right and down."""

from math import inf

from pupiledge.records.sample import Gaze, Sample
from pupiledge.sinks.hands_free.aiming import MARGIN, Feel, is_within
from pupiledge.sinks.hands_free.closures import seems_shut
from pupiledge.sinks.hands_free.doubting import DIM, Level, confidences
from pupiledge.sinks.hands_free.turning import NECK_M, Turning, within

HEIGHT = 0.75  # of the span; more than a wide screen has, since pitch is read less steadily than yaw
CENTRING_S, CENTRING_DEGREES = 0.5, 2.0  # a head that stays this long within this angle is facing the middle
WIDEST_YAW, WIDEST_PITCH = 4.0, 8.0  # no expression changes the angles so much
LIDS_S = 0.4  # lids shift the eyes that are measured, from when they start to fall until so long after they were shut
LIDS_SWING = 6.0  # but by less than this. A bowed head can hide open eyes, and must still bring the pointer back
OVERSHOOT = 0.05  # a head that pushes the pointer against an edge goes this far beyond it
# Eyes that watch the pointer are within these degrees of where it would be on a usual screen, of so many degrees.
YAW_DOUBT, PITCH_DOUBT = 12.0, 8.0
SCREEN_YAW, SCREEN_PITCH = 32.0, 22.0
SMALL_SCREEN = 10.0  # degrees, each way


def _follows(degrees: float, offset: float, screen: float, doubt: float) -> bool:
    """Whether eyes that are so far from the middle may be on a pointer that is so many screens from it."""
    return SMALL_SCREEN * abs(offset) - doubt < (degrees if offset > 0 else -degrees) < screen * abs(offset) + doubt


class HeadAim:
    """The screen's middle is where the head first rests. `span` is the degrees between its two sides."""

    # The tracker has smoothed the eyes already. Any more lag shows the user a pointer that has not yet arrived.
    feel = Feel(
        jump=0.01,
        stray_s=0.0,
        quick_s=0.0,
        rest_s=0.0,
        slack=0.001,
        area=0.004,
        leaving=0.055,
        wary=1.0,
        rim=0.02,
        falling_s=0.33,  # the user decided on what they saw a reaction earlier, and a head trembles meanwhile
        checking_s=0.5,
    )

    error = 0.006

    def __init__(self, span: float) -> None:
        self._span, self._eyes, self._t, self._lids_until = span, 0j, -inf, -inf
        self._is_blind = False  # the head has moved since the eyes were last seen open
        self.rough = self._angles = 0j
        self.recentre()

    def recentre(self) -> None:
        self._centre, self._middle_gaze, self._count, self._since = 0j, 0j, 0, 0.0
        self._worse = Level()
        self._axes: tuple[Turning, Turning] | None = None

    def note_calibration(self, error: float | None) -> None:
        """It uses none."""

    def place(self, sample: Sample, t: float) -> complex | None:
        head, gaze = sample.head, sample.gaze
        if head is None or gaze is None:
            return None
        eyes = complex(head.bearing, -head.elevation)
        angles = complex(head.yaw, head.pitch) - eyes  # from the camera's axis, so that a shift is no turn
        swing = (eyes - self._eyes) * head.distance / NECK_M
        if gaze.valid or (seems_shut(sample) and not self._is_blind):
            self._lids_until, self._is_blind = t + LIDS_S, False
        if not gaze.valid and t < self._lids_until:
            if abs(swing) < LIDS_SWING or self._axes is None:
                return None
            self._lids_until, self._is_blind = -inf, True
        dt, self._t, self._eyes = min(max(t - self._t, 0.0), LIDS_S), t, eyes
        worse = confidences(sample)[0]
        self._worse.add(worse, dt)
        if worse < DIM * self._worse.usually:  # the angles are read from a picture that is cut out by the eyes
            angles = self._angles + swing
        self._angles = angles
        if self._axes is None:
            self._find_centre(angles, gaze, t)
            return None
        yaw, pitch = self._axes
        across = yaw.step(angles.real, swing.real, pitch.turned, t, dt)
        down = pitch.step(angles.imag, swing.imag, yaw.turned, t, dt)
        self.rough = self._place_of(angles)
        return self._place_of(complex(across, down))

    def _place_of(self, angles: complex) -> complex:
        turn = (angles - self._centre) / self._span
        across, down = (within(way, 0.5 + MARGIN) for way in (turn.real, turn.imag / HEIGHT))
        return complex(0.5 - across, 0.5 + down)  # the picture's right is the user's left

    def _find_centre(self, angles: complex, gaze: Gaze, t: float) -> None:
        if not self._count or abs(angles - self._centre) > CENTRING_DEGREES:
            self._count, self._since = 0, t
        self._count += 1
        self._centre += (angles - self._centre) / self._count
        self._middle_gaze += (complex(gaze.yaw, gaze.pitch) - self._middle_gaze) / self._count
        if t - self._since >= CENTRING_S:
            self._axes = Turning(self._centre.real, WIDEST_YAW), Turning(self._centre.imag, WIDEST_PITCH)

    def is_watched(self, place: complex, gaze: Gaze) -> bool:
        """It needs no calibration. The user may not have looked at the middle, so the camera also stands for that."""
        across, down, middle = 0.5 - place.real, place.imag - 0.5, self._middle_gaze
        return (
            is_within(place, OVERSHOOT)
            and any(_follows(gaze.yaw - yaw, across, SCREEN_YAW, YAW_DOUBT) for yaw in (0, middle.real))
            and any(_follows(gaze.pitch - pitch, down, SCREEN_PITCH, PITCH_DOUBT) for pitch in (0, middle.imag))
        )

    def lack(self, sample: Sample) -> str | None:
        if sample.head and sample.gaze:
            return None
        return "this model gives no head pose, so the pointer stays still; use the shipped one"
