"""Where the user aims, as x + yj in fractions of the screen from its top left."""

from typing import NamedTuple, Protocol

from pupiledge.records.sample import SHUT, Sample

MARGIN = 0.15  # an aim this far beside the screen means its edge; any further, the user is looking elsewhere
HEIGHT = 0.75  # of the span; more than a wide screen has, since pitch is read less steadily than yaw
CENTRING_S, CENTRING_DEGREES = 0.5, 2.0  # a head that stays this long within this angle is facing the middle


class Feel(NamedTuple):
    """Lengths are in fractions of the screen."""

    jump: float  # an aim this far from the pointer is a move, and not noise,
    stray_s: float  # if it stays there this long
    rest_s: float  # the time constant with which a resting aim is averaged
    slack: float  # a resting pointer ignores less than this
    area: float  # the radius that a dwell keeps within


class Aim(Protocol):
    feel: Feel

    def place(self, sample: Sample, t: float) -> complex | None:
        """For a sample with a face. None if it does not aim at the screen."""

    def lack(self, sample: Sample) -> str | None:
        """What to tell the user if such samples will never give a place."""

    def recentre(self) -> None: ...


def _on_screen(x: float, y: float) -> complex | None:
    if abs(x - 0.5) < 0.5 + MARGIN and abs(y - 0.5) < 0.5 + MARGIN:
        return complex(0.0 if x < 0 else 1.0 if x > 1 else x, 0.0 if y < 0 else 1.0 if y > 1 else y)
    return None


class GazeAim:
    feel = Feel(jump=0.08, stray_s=0.08, rest_s=0.4, slack=0.02, area=0.05)
    _had_point = False  # after which a frame with none is one in which only an eye that is left out was seen

    def place(self, sample: Sample, t: float) -> complex | None:
        self._had_point |= sample.screen is not None
        return _on_screen(*sample.screen) if sample.screen and sample.gaze and sample.gaze.valid else None

    def lack(self, sample: Sample) -> str | None:
        if sample.gaze is None:
            return "this model gives no gaze, so the pointer stays still; use the shipped one"
        if sample.gaze.valid and sample.screen is None and not self._had_point:
            return "the pointer stays still until there is a calibration: run pupiledge calibrate, or add ?follow=head"
        return None

    def recentre(self) -> None:
        """The calibration says where the middle is."""


class HeadAim:
    """The screen's middle is where the head first rests. `span` is the degrees between its two sides."""

    feel = Feel(jump=0.06, stray_s=0.0, rest_s=0.7, slack=0.01, area=0.03)

    def __init__(self, span: float) -> None:
        self._span = span
        self.recentre()

    def recentre(self) -> None:
        self._centre, self._count, self._since, self._centred = 0j, 0, 0.0, False

    def place(self, sample: Sample, t: float) -> complex | None:
        if sample.head is None:
            return None
        shut = any(eye and eye.state == SHUT for eye in (sample.left, sample.right))
        if shut and not (sample.gaze and sample.gaze.valid):
            return None  # falling lids shift the pose that is read
        pose = complex(sample.head.yaw, sample.head.pitch)
        if not self._centred:
            if not self._count or abs(pose - self._centre) > CENTRING_DEGREES:
                self._count, self._since = 0, t
            self._count += 1
            self._centre += (pose - self._centre) / self._count
            self._centred = t - self._since >= CENTRING_S
            return None
        turn = (pose - self._centre) / self._span
        return _on_screen(0.5 - turn.real, 0.5 + turn.imag / HEIGHT)  # the picture's right is the user's left

    def lack(self, sample: Sample) -> str | None:
        return None if sample.head else "this model gives no head pose, so the pointer stays still; use the shipped one"
