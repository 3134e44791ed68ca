"""Moves the lids with the gaze and the blink, and builds what hangs on their margins: the opening and the lashes."""

from dataclasses import dataclass

import numpy as np

from pupiledge_export.rendering.geometry import smoothstep, unit
from pupiledge_export.rendering.head import Head, Socket
from pupiledge_export.rendering.people import Figure
from pupiledge_export.rendering.surfaces import Mesh, join, sheet

STEPS = 25  # points along a margin
ALONG = np.linspace(0, 1, STEPS)
MIDDLE = STEPS // 2
NARROWEST_CM = 0.42  # the least that gaze and expression leave open; only a blink shuts the eye


@dataclass(frozen=True)
class Lids:
    upper: np.ndarray  # (STEPS, 3), from the inner corner to the outer
    lower: np.ndarray
    lowered: float  # how far the upper lid has come down, as a share of a blink

    def opening(self, rows: int = 7) -> np.ndarray:
        """(rows, STEPS, 3): a surface from the upper margin to the lower, bulging as the eyeball does."""
        down = np.linspace(0, 1, rows)[:, None, None]
        points = self.upper + down * (self.lower - self.upper)
        points[..., 2] += (down * (1 - down))[..., 0] * (self.upper - self.lower)[:, 1] ** 2 * 0.5
        return points


def _resample(margin: np.ndarray, shares: np.ndarray) -> np.ndarray:
    known = _shares(margin)
    return np.stack([np.interp(shares, known, values) for values in margin.T], axis=1)


def _shares(margin: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(np.clip((margin[:, 0] - margin[0, 0]) / (margin[-1, 0] - margin[0, 0]), 0, 1))


def _gap(vertices: np.ndarray, socket: Socket) -> float:
    return float(vertices[socket.upper[len(socket.upper) // 2], 1] - vertices[socket.lower[len(socket.lower) // 2], 1])


def move_lids(vertices: np.ndarray, head: Head, figure: Figure, eye: int, look: np.ndarray, closure: float) -> Lids:
    """Changes `vertices`. `look` is the eye's yaw and pitch in the head."""
    socket = head.sockets[eye]
    outwards, down = look[0] * socket.side / 35, look[1] * figure.lid_follow / 40
    for name, weight in (
        ("eyeLookOut" if outwards > 0 else "eyeLookIn", abs(outwards)),
        ("eyeLookDown" if down > 0 else "eyeLookUp", abs(down) * (1 if down > 0 else 1.2) * (1 - closure)),
        ("eyeSquint", figure.squint),
    ):
        vertices += float(weight) * head.expressions[name + socket.suffix]
    blink = head.expressions["eyeBlink" + socket.suffix]
    gap, travel = _gap(vertices, socket), -_gap(blink, socket)
    resting = min(figure.droop[eye], (gap - NARROWEST_CM) / travel)
    weight = resting + closure * (gap / travel - resting)
    vertices += float(weight) * blink

    # No blend of shapes makes the margins meet exactly, or keeps them from crossing.
    upper = vertices[socket.upper]
    apart = _resample(vertices[socket.lower], _shares(upper)) - upper
    pull = np.where(apart[:, 1] > 0, 1, smoothstep(0.6, 1, closure))
    vertices[socket.around] += socket.drag @ (apart * pull[:, None])
    top, bottom = _resample(vertices[socket.upper], ALONG), _resample(vertices[socket.lower], ALONG)
    lowered = float(np.clip(weight + 0.8 * max(down, 0) * (1 - closure), 0, 1))
    return Lids(bottom if closure >= 1 else top, bottom, max(lowered, closure))


def opening_mesh(lids: Lids) -> Mesh:
    """Where `eye.frag` traces the eyeball. It spans the margins, so no eyeball can leave a gap or pierce a lid."""
    points = lids.opening()
    below, above = lids.upper[:, 1] - points[..., 1], points[..., 1] - lids.lower[:, 1]
    points[[0, -1]] += np.array([[(0, 0.04, -0.04)], [(0, -0.04, -0.04)]])  # tucked behind the lids
    normals = unit(points - points.mean(axis=(0, 1)) + (0, 0, 2.2))
    return sheet(points, ALONG, 0, below, above, normals=normals)


def lash_mesh(lids: Lids, figure: Figure, side: int) -> Mesh:
    out = np.linspace(0, 1, 4)[:, None]
    fan = side * (ALONG - 0.35) * 0.9
    fullness = smoothstep(0.04, 0.45, ALONG) * (1 - 0.35 * smoothstep(0.8, 1, ALONG))
    rise = -0.2 - 0.95 * lids.lowered + figure.lash_curl * (1 - 0.55 * lids.lowered) * out * 1.2
    strips = []
    for margin, root, slope, length, density in (
        (lids.upper, (0, 0.035, 0.1), rise, 1.0, 1.0),
        (lids.lower, (0, -0.08, 0.07), -0.6 - 0.4 * out, 0.5, 0.4),
    ):
        ways = unit(np.stack(np.broadcast_arrays(fan, np.sin(slope), np.cos(slope)), axis=-1))
        ways[0] = 0
        points = margin + root + np.cumsum(ways, axis=0) * (fullness * figure.lash_length * length / 3)[:, None]
        strips.append(sheet(points, ALONG, out, figure.lash_density * density * fullness, normals=(0, 0, 1)))
    return join(strips)
