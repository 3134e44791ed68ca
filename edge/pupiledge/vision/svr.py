"""Finding the pupils with the SVR patch expert. The cascades give it corners and lids, never their own pupils."""

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels import svr
from pupiledge.engine.kernels.lines import EyePair, corners_of, eye_line
from pupiledge.errors import BundleError
from pupiledge.model.parts import OUTLINE_POINTS, Model
from pupiledge.vision.faces import FaceFinder

HANDS = (1, -1)


class PatchFinder:
    def __init__(self, model: Model, engine: Engine) -> None:
        if engine.fit_svr is None:
            raise BundleError("this bundle has no SVR patch expert; train it from a recipe with an [svr] table")
        self._fit, self._engine, self._faces = engine.fit_svr, engine, FaceFinder(model, engine)
        self._outlines = [[model.face_points.index(point) for point in eye] for eye in OUTLINE_POINTS]

    def place_pupils(self, frame: np.ndarray, eyes: EyePair) -> EyePair:
        peaks = self._fit(frame, *self.outlines(frame, corners_of(eyes)))
        right, left = (eye._replace(pupil_x=peak.x, pupil_y=peak.y) for eye, peak in zip(eyes, peaks, strict=True))
        return right, left

    def outlines(self, frame: np.ndarray, corners: tuple[int, ...]) -> list[svr.Outline]:
        """The face cascade's lids, moved onto the eye cascade's corners, which are more exact."""
        face = self._engine.fit_faces(frame, self._faces.start(eye_line(corners)))[0].points
        eyes = corners[:4], corners[6:] + corners[4:6]  # each from its outer corner
        return [
            (*_on_corners([face[2 * i : 2 * i + 2] for i in indices], *eye), hand)
            for indices, eye, hand in zip(self._outlines, eyes, HANDS, strict=True)
        ]


def _on_corners(hexagon: list[tuple[int, ...]], outer_x: int, outer_y: int, inner_x: int, inner_y: int) -> list[int]:
    """The similarity that takes the hexagon's corners to the eye's, in integers so that every device agrees."""
    (x0, y0), (x3, y3) = hexagon[0], hexagon[3]
    ax, ay, bx, by = x3 - x0, y3 - y0, inner_x - outer_x, inner_y - outer_y
    norm = ax * ax + ay * ay
    if not norm:
        return [outer_x, outer_y] * 3 + [inner_x, inner_y] * 3
    cosine, sine, moved = ax * bx + ay * by, ax * by - ay * bx, []
    for x, y in hexagon:
        moved.append(outer_x + (cosine * (x - x0) - sine * (y - y0)) // norm)
        moved.append(outer_y + (sine * (x - x0) + cosine * (y - y0)) // norm)
    return moved
