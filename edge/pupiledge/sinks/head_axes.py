"""A record's angles as vectors, for receivers that count from the head or from the camera's axis.

Vectors are in the camera's axes: x towards the picture's right, y up, and z along its axis, towards the lens.
"""

from math import cos, hypot, radians, sin

from pupiledge.records.sample import Head

Vector = tuple[float, float, float]


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


class HeadAxes:
    """Unit vectors: `left`, `up` and `forward` are the person's own, and `to_lens` leads from them to the camera."""

    def __init__(self, head: Head) -> None:
        bearing, elevation, roll = radians(head.bearing), radians(head.elevation), radians(head.roll)
        self._place = cos(bearing), sin(bearing), cos(elevation), sin(elevation)
        self.to_lens, self.forward = self.direction(0.0, 0.0), self.direction(head.yaw, head.pitch)
        # `roll` is the eye line's slope in the picture, which a turn of the head changes too. The real eye line is
        # square to `forward`, in the plane through the lens and that slope.
        x, y, z = _cross(_cross(self.to_lens, (cos(roll), -sin(roll), 0.0)), self.forward)
        length = hypot(x, y, z) or 1.0
        self.left = x / length, y / length, z / length
        self.up = _cross(self.forward, self.left)

    def direction(self, yaw: float, pitch: float) -> Vector:
        """Of a record's angles, which count from the line between this face and the camera."""
        cos_bearing, sin_bearing, cos_elevation, sin_elevation = self._place
        yaw, pitch = radians(yaw), radians(pitch)
        x, y, z = sin(yaw) * cos(pitch), -sin(pitch), cos(yaw) * cos(pitch)
        y, z = y * cos_elevation - z * sin_elevation, y * sin_elevation + z * cos_elevation
        return x * cos_bearing - z * sin_bearing, y, x * sin_bearing + z * cos_bearing
