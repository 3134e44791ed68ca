"""What one picture shows. Positions are in metres from the camera: x to the picture's right, y down, z away from it.

Angles are in degrees from the line between the face and the camera: yaw to the right, pitch down, roll clockwise.
Pairs hold the eye on the picture's left (the subject's right) first, as the iBUG points do.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Person:
    """The seed decides the head, eyes, skin, hair and clothes, and the style of what is worn."""

    seed: int = 0
    skin_tone: float | None = None  # 0 is the lightest and 1 the darkest; None leaves it to the seed


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int] = (640, 480)  # width, height
    focal: float = 533.0  # pixels; 62 degrees across 640
    shift: tuple[float, float] = (0.0, 0.0)  # pixels from the picture's middle to the camera's axis


@dataclass(frozen=True)
class Light:
    key: tuple[float, float] = (-25.0, -30.0)  # yaw and pitch of the way from the face to the lamp that casts shadows
    fill: tuple[float, float] = (30.0, 0.0)
    strengths: tuple[float, float, float] = (0.5, 0.2, 0.4)  # key, fill, ambient
    exposure: float = 1.0
    infrared: Literal["dark", "bright"] | None = None  # how the pupils look


@dataclass(frozen=True)
class Scene:
    person: Person = Person()
    position: Point = (0.0, 0.0, 0.6)  # midway between the eyes
    head: tuple[float, float, float] = (0.0, 0.0, 0.0)  # yaw, pitch, roll
    target: Point = (0.0, 0.0, 0.0)  # what both eyes look at: by default the lens
    closure: tuple[float, float] = (0.0, 0.0)  # 0 leaves the lids where gaze and expression put them; 1 is shut
    expression: Mapping[str, float] = field(default_factory=dict)  # ICT-FaceKit's names; without _L or _R, both sides
    glasses: Literal["clear", "dark"] | None = None
    mask: bool = False
    hair: bool = False  # hanging over the face
    hand: tuple[float, float] | None = None  # the place that it covers: cm right of and below the midpoint of the eyes
    light: Light = Light()
    camera: Camera = Camera()
    setting: int = 0  # the seed of the background, the reflections and the hand's pose
