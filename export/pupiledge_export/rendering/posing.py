"""Puts a person where a scene says, with their face, eyes and neck as it says."""

import numpy as np

from pupiledge.errors import UsageError
from pupiledge_export.rendering.geometry import View, angles, facing_camera, from_metres, rotation
from pupiledge_export.rendering.head import Head
from pupiledge_export.rendering.lids import move_lids
from pupiledge_export.rendering.people import Figure
from pupiledge_export.rendering.scene import Scene

NECK = np.array([0, -6, 0], np.float32)  # the head turns about it
NEAREST_METRES = 0.1


class Pose:
    def __init__(self, scene: Scene, head: Head, figure: Figure) -> None:
        if not scene.position[2] >= NEAREST_METRES:
            raise UsageError(f"the face must be at least {NEAREST_METRES} m in front of the camera")
        self.scene, self.figure = scene, figure
        place = from_metres(scene.position)
        self.head_turn = rotation(*scene.head)
        turn = facing_camera(place) @ self.head_turn
        self.view = View(scene.camera, turn, place - turn @ figure.between_eyes)
        self.target = self.view.to_head(from_metres(scene.target))
        self.eye_turns = [ball.turned_to(self.target) for ball in figure.eyeballs]

        smile = max(figure.skin.smile - scene.expression.get("mouthSmile", 0), 0)
        vertices = head.express(figure.vertices, scene.expression)
        self.vertices = head.express(vertices, {"mouthSmile": smile, "mouthUpperUp": 0.4 * smile})
        self.lids = [
            move_lids(self.vertices, head, figure, eye, angles(self.target - ball.centre), np.clip(closure, 0, 1))
            for eye, (ball, closure) in enumerate(zip(figure.eyeballs, scene.closure, strict=True))
        ]
        follows = np.random.default_rng([scene.setting, 0]).uniform((0.2, 0.2, 0.1), (0.9, 0.7, 0.7))
        self.body_turn = self.head_turn.T @ rotation(*(follows * scene.head))
        self.vertices += head.on_body[:, None] * (
            (self.vertices - NECK) @ (self.body_turn.T - np.eye(3)).astype(np.float32)
        )
