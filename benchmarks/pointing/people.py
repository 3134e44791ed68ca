"""A rendered person at a laptop, as its camera sees them. Pairs of numbers are x + yj."""

from functools import cache
from math import exp, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from pupiledge import Calibration, Tracker
from pupiledge_export.rendering.renderer import Renderer
from pupiledge_export.rendering.scene import Camera, Person, Scene

FPS = 30
CAMERA = Camera(size=(320, 256))  # the middle of a VGA picture, which is all that the head needs
FOV = float(np.degrees(2 * np.arctan(CAMERA.size[0] / 2 / CAMERA.focal)))
WIDTH, HEIGHT = 0.34, 0.21  # metres; the screen lies just under the camera
MIDDLE = 0.5 + 0.5j
DOTS = [complex(x, y) for y in (0.05, 0.35, 0.65, 0.95) for x in (0.05, 0.35, 0.65, 0.95)]
EXPRESSIONS = {
    "smile": {"mouthSmile": 0.8, "cheekSquint": 0.4},
    "jaw": {"jawOpen": 0.9},
    "brows": {"browInnerUp": 0.8, "browOuterUp": 0.8},
    "frown": {"browDown": 0.8},
}


class Pose(NamedTuple):
    look: complex = MIDDLE  # in fractions of the screen, and perhaps far beside it
    turn: complex = 0j  # of the head on its neck, in degrees to the person's right and down
    lids: tuple[float, float] = (0.0, 0.0)  # the right and the left; 1 is shut
    expression: str = "smile"
    strength: float = 0.0
    distance: float = 0.5  # metres


class Wander:
    """A smooth random walk that keeps to about `size` each way, and forgets where it was in `seconds`."""

    def __init__(self, rng: np.random.Generator, size: float, seconds: float) -> None:
        self._rng, self._size, self._kept, self._rough, self._smooth = rng, size, exp(-2 / (seconds * FPS)), 0j, 0j

    def step(self) -> complex:
        push = complex(*self._rng.standard_normal(2)) * self._size * sqrt(2 * (1 - self._kept**2))
        self._rough = self._rough * self._kept + push
        self._smooth += (self._rough - self._smooth) * (1 - self._kept)
        return self._smooth


@cache
def _renderer() -> Renderer:
    return Renderer()


class Sitter:
    """Each pose is rendered once, to the nearest degree. Every frame moves it to its exact place, and adds noise."""

    def __init__(self, seed: int) -> None:
        self.seed, self.rng = seed, np.random.default_rng(seed)
        self._lever = self.rng.uniform(0.07, 0.11), self.rng.uniform(0.08, 0.13)  # metres from the neck's axes
        self._tremor = Wander(self.rng, 0.12, 0.5)  # degrees
        self._sway, self._slump = Wander(self.rng, 0.0003, 2.0), Wander(self.rng, 0.008, 90.0)  # metres
        self._grain = self.rng.normal(0, 2, 1 << 21).round().astype(np.int16)
        self._rendered: dict[Pose, np.ndarray] = {}

    def frame(self, pose: Pose) -> np.ndarray:
        nearest = pose._replace(turn=complex(round(pose.turn.real), round(pose.turn.imag)))
        if nearest not in self._rendered:
            self._rendered[nearest] = self._render(nearest)
        moved = self._swing(pose.turn + self._tremor.step()) + self._sway.step() + self._slump.step()
        shift = (moved - self._swing(nearest.turn)) * CAMERA.focal / pose.distance
        move = np.array([[1, 0, shift.real], [0, 1, shift.imag]])
        return self.noisy(cv2.warpAffine(self._rendered[nearest], move, CAMERA.size, borderMode=cv2.BORDER_REPLICATE))

    def noisy(self, picture: np.ndarray) -> np.ndarray:
        start = self.rng.integers(len(self._grain) - picture.size)
        return cv2.add(picture, self._grain[start : start + picture.size].reshape(picture.shape), dtype=cv2.CV_8U)

    def calibration(self) -> Calibration:
        """From 16 dots, and a circle of the head with the eyes on the middle."""
        circle = [Pose(turn=complex(10 * np.cos(a), 8 * np.sin(a))) for a in np.arange(12) * np.pi / 6]
        tracker, samples, targets = Tracker(fov=FOV), [], []
        for number, pose in enumerate([*map(Pose, DOTS), *circle]):
            samples += [tracker.update(self.frame(pose), (24 * number + i) / FPS) for i in range(24)][-10:]
            targets += [(pose.look.real, pose.look.imag)] * 10
        return Calibration.fit(samples, targets)

    def _swing(self, turn: complex) -> complex:
        """How far a turn carries the eyes across the picture, in metres."""
        across, down = np.sin(np.radians((turn.real, turn.imag))) * self._lever
        return complex(-across, down)

    def _render(self, pose: Pose) -> np.ndarray:
        swing = self._swing(pose.turn)
        aside = swing / pose.distance * 180 / np.pi
        scene = Scene(
            Person(self.seed),
            position=(swing.real, swing.imag, pose.distance),
            head=(aside.real - pose.turn.real, 5 + aside.imag + pose.turn.imag, 0),  # from the line to the camera
            target=(WIDTH * (0.5 - pose.look.real), 0.01 + HEIGHT * pose.look.imag, 0),
            closure=pose.lids,
            expression={name: most * pose.strength for name, most in EXPRESSIONS[pose.expression].items()},
            glasses=None if self.seed % 4 else "clear",
            camera=CAMERA,
            setting=self.seed,
        )
        return _renderer().render(scene)[0].copy()
