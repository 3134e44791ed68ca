"""The user's head for opentrack's input "UDP over network"."""

import logging
import struct
from math import atan2, degrees, dist, hypot
from typing import NamedTuple

from pupiledge.records.record import Record
from pupiledge.records.sample import Head
from pupiledge.sinks.head_axes import HeadAxes
from pupiledge.sinks.udp import UdpDestination

log = logging.getLogger(__name__)

STILL_S, STILL_CM, STILL_DEGREES = 0.3, 3.0, 3.0  # a head that stays this long within these bounds has settled
LONGEST_SETTLING_S = 2.0  # one that never rests is sent all the same
_PACKET = struct.Struct("<6d")


class Pose(NamedTuple):
    """In centimetres and degrees, with left and right as the user has them."""

    x: float  # to the left of the camera's axis
    y: float  # above it
    z: float  # along it, away from the camera
    yaw: float  # to the right
    pitch: float  # upwards
    roll: float  # towards the left shoulder

    def is_near(self, other: "Pose") -> bool:
        return dist(self[:3], other[:3]) < STILL_CM and dist(self[3:], other[3:]) < STILL_DEGREES


def pose_of(head: Head) -> Pose:
    """Its angles count from the camera's axis. From the line to the camera, leaning aside would turn the view."""
    axes, cm = HeadAxes(head), 100 * head.distance
    (x, y, z), (left, up, ahead) = axes.to_lens, axes.forward
    yaw, pitch, roll = atan2(-left, ahead), atan2(up, hypot(left, ahead)), atan2(-axes.left[1], axes.up[1])
    return Pose(-x * cm, -y * cm, z * cm, degrees(yaw), degrees(pitch), degrees(roll))


class SettledHead:
    """Turns a stream's records into packets.

    opentrack takes the first pose for its centre and holds the last one for ever. So nothing is sent of a new person
    until they have settled, and nothing while they are lost.
    """

    def __init__(self) -> None:
        self._id: int | None = None
        self._resting: Pose | None = None
        self._found = self._rests_since = 0.0
        self._settled = self._warned = False

    def __call__(self, record: Record) -> tuple[bytes, ...]:
        sample = record.unmirrored
        if (head := sample.head) is None:
            self._resting = None
            if sample.face and not self._warned:
                self._warned = True
                log.warning("opentrack is sent nothing, because this bundle gives no head pose; the shipped one does")
            return ()
        if sample.id != self._id:
            self._id, self._found, self._resting, self._settled = sample.id, record.t, None, False
        pose = pose_of(head)
        self._settled = self._settled or record.file is not None or self._settles(pose, record.t)
        return (_PACKET.pack(*pose),) if self._settled else ()

    def _settles(self, pose: Pose, t: float) -> bool:
        if self._resting is None or not pose.is_near(self._resting):
            self._resting, self._rests_since = pose, t
        return t - self._rests_since >= STILL_S or t - self._found >= LONGEST_SETTLING_S


class OpentrackDestination(UdpDestination):
    scheme = "opentrack"
    formats = ("opentrack",)
    default_port = 4242
    set_up = 'if the view does not follow, set opentrack\'s Input to "UDP over network" and press Start'

    def encoder(self) -> SettledHead:
        return SettledHead()
