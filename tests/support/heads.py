"""Rendered people in front of a VGA camera, whose gaze and head pose are known."""

from dataclasses import replace

import numpy as np

from pupiledge_export.rendering.geometry import target_at
from pupiledge_export.rendering.scene import Person, Scene

PEOPLE = [Scene(Person(seed, tone), position=(0, 0, 0.45)) for seed, tone in ((2, 0.2), (5, 0.5), (11, 0.85))]


def looking(scene, yaw, pitch, **changes):
    scene = replace(scene, **changes)
    return replace(scene, target=target_at(scene.position, yaw, pitch, 0.6))


def at_dot(x, y, **changes):
    """A laptop's screen, 34 by 21 cm, under the camera. Its right is the picture's left."""
    return replace(PEOPLE[0], target=(0.34 * (0.5 - x), 0.01 + 0.21 * y, 0), **changes)


def pupil_error(sample, labels):
    assert sample.face
    misses = np.array([sample.right[:2], sample.left[:2]]) - labels.pupils
    return np.linalg.norm(misses, axis=1).max() / np.linalg.norm(labels.pupils[1] - labels.pupils[0])
