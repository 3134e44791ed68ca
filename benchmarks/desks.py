"""Rendered people at screens of several sizes, with the camera on every side, who calibrate and then move.

Places are in metres from the camera and along the screen: x to the person's left, y down, z towards the person.
"""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import cv2
import numpy as np

from pupiledge import Sample, Tracker
from pupiledge.behaviour.sitting import DOTS
from pupiledge.records.sample import Point
from pupiledge_export.rendering.geometry import angles, facing_camera, from_metres, rotation
from pupiledge_export.rendering.renderer import Renderer
from pupiledge_export.rendering.scene import Camera, Light, Person, Scene

CHECKED_DOTS = ((0.8, 0.2), (0.2, 0.8), (0.8, 0.8), (0.2, 0.2), (0.5, 0.5))
HEAD_CIRCLE = [(12 * np.cos(a), 9 * np.sin(a), 6 * np.sin(2 * a)) for a in np.arange(12) * np.pi / 6]
CHANGES: dict[str, list[dict[str, Any]]] = {
    "still": [{}],
    "lean": [{"moved": (0, 0, -0.11)}, {"moved": (0, 0, 0.15)}],
    "slide": [{"moved": (0.11, 0, 0)}, {"moved": (-0.08, 0.07, 0)}],
    "turn": [{"turned": (15, 0, 0)}, {"turned": (-15, 0, 0)}],
    "nod": [{"turned": (0, 10, 0)}, {"turned": (0, -10, 0)}],
    "tilt": [{"turned": (0, 0, -15)}],
    "smile": [{"expression": {"mouthSmile": 0.8, "cheekSquint": 0.4}}],
    "lamp": [{"light": Light(key=(40, -20), fill=(-30, 0))}],
    "wink": [{"closure": (1, 0)}, {"closure": (0, 1)}],
}


class Desk(NamedTuple):
    size: Point  # of the screen
    camera: Point  # in fractions of the screen from its top left
    eyes: tuple[float, float, float]  # from the screen's middle
    aim: Point = (0, 0)  # degrees by which the camera is turned to its right and down
    focal: float = Camera.focal  # the tracker is not told of another

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

    def scene(self, seed: int, dot: Point, moved: Any = (0, 0, 0), turned: Any = (0, 0, 0), **changes: Any) -> Scene:
        """The head faces a little above the screen's middle, and is `turned` from there."""
        yaw, pitch = self.aim
        to_camera = rotation(-yaw, pitch)
        eyes = to_camera @ (self._place((0.5, 0.5)) + self.eyes + moved)
        faced, target = (to_camera @ self._place(at) for at in ((0.5, 0.3), dot))
        head = np.append(angles(from_metres(faced - eyes) @ facing_camera(from_metres(eyes))), 0) + turned
        camera = Camera(focal=self.focal)
        return Scene(Person(seed), tuple(eyes), tuple(head), tuple(target), camera=camera, setting=seed, **changes)

    def dots(self, seed: int) -> list[tuple[Point, Scene]]:
        return [(dot, self.scene(seed, dot)) for dot in DOTS]

    def circle(self, seed: int) -> list[tuple[Point, Scene]]:
        return [((0.5, 0.5), self.scene(seed, (0.5, 0.5), turned=pose)) for pose in HEAD_CIRCLE]

    def trials(self, seed: int) -> Iterator[tuple[str, list[tuple[Point, Scene]]]]:
        for name, changes in CHANGES.items():
            for change in changes:
                yield name, [(dot, self.scene(seed, dot, **change)) for dot in CHECKED_DOTS]

    def _place(self, dot: Point) -> np.ndarray:
        return np.append(np.subtract(dot, self.camera) * self.size * (-1, 1), 0)


class Sitter:
    """Shows scenes to a tracker as a camera would, each for 0.8 s with a sensor's noise."""

    def __init__(self, model: str | None) -> None:
        self._renderer, self._tracker, self._frames = Renderer(), Tracker(model), count()
        self._noise = np.random.default_rng(0).integers(-3, 4, (16, *Camera.size[::-1]), np.int16)

    def looks(self, scenes: list[tuple[Point, Scene]]) -> list[tuple[Sample, Point]]:
        """The last ten samples of each scene, with its dot."""
        self._tracker.reset()
        looks = []
        for dot, scene in scenes:
            picture = self._renderer.render(scene)[0]
            frames = ((cv2.add(picture, self._noise[n % 16], dtype=cv2.CV_8U), n) for n in islice(self._frames, 24))
            looks += [(self._tracker.update(frame, number / 30), dot) for frame, number in frames][-10:]
        return looks


DESKS = {
    "above a laptop": Desk((0.30, 0.19), (0.5, -0.05), (0, -0.1, 0.55), focal=450),
    "above a monitor": Desk((0.53, 0.30), (0.5, -0.1), (0.02, -0.08, 0.65), (0, 10)),
    "below a laptop": Desk((0.34, 0.21), (0.5, 1.08), (0, -0.06, 0.5), (0, -18)),
    "below a tablet": Desk((0.24, 0.16), (0.5, 1.1), (0, 0, 0.42), (0, -12)),
    "left of a laptop": Desk((0.34, 0.21), (-0.06, 0.5), (0, -0.04, 0.55), (-18, 0)),
    "right of a tablet": Desk((0.24, 0.16), (1.06, 0.5), (0, -0.03, 0.45)),
}
