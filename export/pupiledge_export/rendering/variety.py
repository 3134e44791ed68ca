"""The random scenes that `pupiledge render` draws.

Pictures 2k and 2k + 1 are twins: two moments of one sitting. They have the same person, room, light and props. The head
has moved a little between them, and the gaze, lids and expression are new. Training learns from their differences.
"""

import numpy as np

from pupiledge_export.rendering.geometry import angles, direction, rotation, target_at
from pupiledge_export.rendering.noise import log_uniform
from pupiledge_export.rendering.scene import Camera, Light, Person, Scene

SIZE = 288
PICTURES_PER_PERSON = 8
BETWEEN_EYES_METRES = 0.0625
HEAD_LIMITS = np.array([50, 35, 35])
GAZE_LIMIT = 40
EYE_LIMITS = (40, 27, 36)  # how far an eye turns in the head: sideways, up and down
FIDGET = (6, 5, 3)  # the spread of the head's yaw, pitch and roll within a sitting
LAP_SHARE = 0.09
LAP_TURN = (26, 52)  # how far down the eyes turn in the head, for a look at the lap
STEEPEST_GAZE = 70
GRIMACES = (
    *("mouthPucker", "mouthLeft", "mouthRight", "mouthFrown", "mouthPress", "mouthStretch", "mouthShrugLower"),
    *("noseSneer", "cheekPuff", "jawLeft", "jawRight"),
)


def random_scene(seed: int, index: int) -> Scene:
    rng, sitting = np.random.default_rng([seed, index, 0]), np.random.default_rng([seed, index // 2, 2])
    person = Person(int(np.random.default_rng([seed, index // PICTURES_PER_PERSON, 1]).integers(2**62)))
    head = np.clip(_head(sitting) + rng.normal(0, FIDGET) / 2**0.5, -HEAD_LIMITS, HEAD_LIMITS).tolist()
    gaze = _look_at_the_lap(rng, head) if rng.random() < LAP_SHARE else _gaze(rng, head)
    position = (0.0, 0.0, log_uniform(sitting, 0.3, 1.5))
    expression = _expression(rng)
    closure = _closure(rng, expression)
    eyewear, cover = sitting.random(2)
    return Scene(
        person=person,
        position=position,
        head=(head[0], head[1], head[2]),
        target=target_at(position, gaze[0], gaze[1], max(0.35, position[2] * log_uniform(sitting, 0.7, 2.2))),
        closure=closure,
        expression=expression,
        glasses="clear" if eyewear < 0.25 else "dark" if eyewear < 0.28 else None,
        mask=bool(sitting.random() < 0.06),
        hair=bool(cover < 0.035),
        hand=_hand(sitting) if cover > 0.95 else None,
        light=_light(sitting),
        camera=_camera(sitting, position[2], head),
        setting=int(sitting.integers(2**62)),
    )


def _head(rng: np.random.Generator) -> np.ndarray:
    while True:
        head = rng.normal(0, (13, 11, 6) if rng.random() < 0.42 else (36, 23, 12))
        if (abs(head) <= HEAD_LIMITS).all():
            return head


def _gaze(rng: np.random.Generator, head: list[float]) -> np.ndarray:
    sideways, up, down = EYE_LIMITS
    while True:
        gaze = rng.normal((0, 5), (14, 12) if rng.random() < 0.35 else (30, 24))
        yaw, pitch = angles(direction(*gaze) @ rotation(*head))
        reachable = np.hypot(yaw / sideways, pitch / (down if pitch > 0 else up)) <= 1
        if reachable and direction(*gaze)[2] >= np.cos(np.radians(GAZE_LIMIT)):
            return gaze


def _look_at_the_lap(rng: np.random.Generator, head: list[float]) -> np.ndarray:
    yaw, pitch = angles(rotation(*head) @ direction(rng.normal(0, 9), rng.uniform(*LAP_TURN)))
    return np.clip((yaw, pitch), -STEEPEST_GAZE, STEEPEST_GAZE)


def _expression(rng: np.random.Generator) -> dict[str, float]:
    weights: dict[str, float] = {}
    for chance, shapes in (
        (0.17, {"mouthSmile": 1, "cheekRaiser": 0.6, "eyeSquint": 0.5, "mouthUpperUp": 0.4, "mouthLowerDown": 0.4}),
        (0.15, {"mouthSmile": 1, "cheekSquint": rng.uniform(0, 0.8), "mouthDimple": rng.uniform(0, 0.4)}),
        (0.15, {"jawOpen": 0.5}),
        (0.12, {"jawOpen": 1, "mouthFunnel": rng.uniform(0, 0.4)}),
        (0.2, {"browInnerUp": 1, "browOuterUp": 1}),
        (0.08, {"browInnerUp": 1}),
        (0.05, {str(rng.choice(["browOuterUp_L", "browOuterUp_R"])): 1}),
        (0.15, {"browDown": 1}),
        (0.1, {"eyeSquint": 0.9, "cheekSquint": 0.4}),
        (0.1, {"eyeWide": 1}),
        (0.25, {str(rng.choice(GRIMACES)): 0.8}),
    ):
        if rng.random() < chance:
            strength = rng.uniform(0.2, 1)
            for name, weight in shapes.items():
                weights[name] = min(1, weights.get(name, 0) + weight * strength)
    return weights


def _closure(rng: np.random.Generator, expression: dict[str, float]) -> tuple[float, float]:
    """A squeeze or a laugh is added to `expression`."""
    kind, effort = rng.random(), rng.uniform(0.3, 1)
    squeeze = {"cheekSquint": effort, "eyeSquint": 0.8 * effort, "browDown": 0.7 * effort}
    if kind < 0.105:
        expression.pop("eyeWide", None)
        if kind < 0.018:
            expression |= squeeze | {"noseSneer": 0.4 * effort}
        elif kind < 0.036:
            expression |= {"mouthSmile": effort, "cheekRaiser": effort, "eyeSquint": effort, "jawOpen": 0.3 * effort}
        return 1.0, 1.0
    if kind < 0.14:
        eye, other = int(rng.integers(2)), rng.uniform(0, 0.3)
        expression |= {name + ("_R", "_L")[eye]: 0.7 * weight for name, weight in squeeze.items()}
        return (other, 1.0) if eye else (1.0, other)
    if kind < 0.29:
        first, second = np.clip(rng.uniform(0.1, 0.9) + rng.normal(0, 0.04, 2), 0, 1).tolist()
        return first, second
    return 0.0, 0.0


def _hand(rng: np.random.Generator) -> tuple[float, float]:
    if rng.random() < 0.45:
        return rng.choice([-1, 1]) * rng.uniform(3.2, 5), rng.uniform(-0.5, 3)
    return rng.uniform(-6, 6), rng.uniform(7, 14)


def _light(rng: np.random.Generator) -> Light:
    exposure = log_uniform(rng, 0.6, 1.6)
    if rng.random() < 0.04:
        bright = rng.random() < 0.5
        yaw, pitch = rng.normal(0, 1 if bright else 10, 2).tolist()
        return Light((yaw, pitch), (0, 0), (1, 0, 0.1), exposure, "bright" if bright else "dark")
    key = (rng.normal(0, 55), rng.uniform(-75, -5) if rng.random() < 0.8 else rng.uniform(-10, 45))
    strengths = (log_uniform(rng, 0.2, 2), log_uniform(rng, 0.04, 0.6), log_uniform(rng, 0.2, 0.8))
    return Light(key, (rng.normal(0, 35), rng.normal(0, 18)), strengths, exposure)


def _camera(rng: np.random.Generator, distance: float, head: list[float]) -> Camera:
    """The camera points at the eyes. Shifting the picture keeps the rest of the face in it, but for close-ups."""
    between, shift = rng.uniform(70, 80), np.array([0.55 * head[0] + 0.6 * head[2], -26 + 0.4 * head[1]])
    shift += rng.normal(0, 4, 2)
    if rng.random() < 0.03:
        between, shift = rng.uniform(115, 170), rng.uniform((-85, -70), (85, 90))
    return Camera((SIZE, SIZE), between / BETWEEN_EYES_METRES * distance, (float(shift[0]), float(shift[1])))
