"""The user's eyes for a VRChat avatar: one OSC message for the lids and one for the gaze."""

import logging
import struct
from math import atan2, degrees, hypot, inf

from pupiledge.records import osc
from pupiledge.records.record import Record
from pupiledge.records.sample import HIDDEN, SHUT, Eye, Gaze, Head
from pupiledge.sinks.head_axes import HeadAxes, dot
from pupiledge.sinks.udp import UdpDestination

log = logging.getLogger(__name__)

WIDE_OPEN = 0.85  # the `openness` from which the avatar's lids are right up, so that open eyes do not flutter
HOLD_S = 1.0  # with no valid gaze, the eyes stay where they were for this long
LET_GO_S = 2.0  # until then they are sent to rest. VRChat holds the last message for 10 s, then moves them itself

_LIDS, _ONE_FLOAT = osc.heading("/tracking/eye/EyesClosedAmount", "f"), struct.Struct(">f")
_GAZE, _TWO_FLOATS = osc.heading("/tracking/eye/CenterPitchYaw", "ff"), struct.Struct(">ff")
_OPEN, _AHEAD = _LIDS + _ONE_FLOAT.pack(0), _GAZE + _TWO_FLOATS.pack(0, 0)


def _openness(eye: Eye | None) -> float:
    """Negative for an eye that cannot be seen."""
    return -1.0 if eye is None or eye.state == HIDDEN else 0.0 if eye.state == SHUT else eye.openness


def _within_head(gaze: Gaze, head: Head) -> bytes:
    """Pitch is positive downwards, and yaw to the user's right."""
    axes = HeadAxes(head)
    look = axes.direction(gaze.yaw, gaze.pitch)
    right, down, ahead = -dot(look, axes.left), -dot(look, axes.up), dot(look, axes.forward)
    return _GAZE + _TWO_FLOATS.pack(degrees(atan2(down, hypot(right, ahead))), degrees(atan2(right, ahead)))


class AvatarEyes:
    """Turns a stream's records into messages."""

    def __init__(self) -> None:
        self._gaze = _AHEAD
        self._lids_seen = self._gaze_seen = -inf
        self._warned = False

    def __call__(self, record: Record) -> list[bytes]:
        sample, t, messages = record.unmirrored, record.t, []
        # VRChat has one value for both eyes. The wider one gives it, or a wink would half shut them both.
        if (openness := max(_openness(sample.left), _openness(sample.right))) >= 0:
            self._lids_seen = t
            messages.append(_LIDS + _ONE_FLOAT.pack(1 - openness / WIDE_OPEN) if openness < WIDE_OPEN else _OPEN)
        elif 0 <= t - self._lids_seen < LET_GO_S:
            messages.append(_OPEN)
        if sample.gaze and sample.head:
            if sample.gaze.valid:
                self._gaze, self._gaze_seen = _within_head(sample.gaze, sample.head), t
        elif sample.face and not self._warned:
            self._warned = True
            log.warning("VRChat is sent only the lids, because this bundle gives no gaze; the shipped one does")
        if 0 <= (age := t - self._gaze_seen) < LET_GO_S:
            messages.append(self._gaze if age < HOLD_S else _AHEAD)
        return messages


class VrchatDestination(UdpDestination):
    scheme = "vrchat"
    formats = ("vrchat",)
    default_port = 9000
    set_up = "if the avatar's eyes do not follow, switch OSC on in VRChat's Action Menu"

    def encoder(self) -> AvatarEyes:
        return AvatarEyes()
