"""Scenes made from the demo's portrait, whose pupils are known."""

import cv2
import numpy as np

from pupiledge.sources.demo import DemoScene
from pupiledge_export.synthesis.eye import EYE_DISTANCE, SHAPE, EditableEye

_SCENE = DemoScene()
PORTRAIT = np.array(_SCENE.frame(0))
PUPILS = np.array([complex(*pupil) for pupil in _SCENE.pupils(0)])  # the subject's right, then left
AXIS = PUPILS[1] - PUPILS[0]
ROOM = PORTRAIT[::-1].copy()
# An open right eye around its pupil, in eye distances.
OUTLINE = np.array([-0.19 + 0.02j, -0.07 - 0.055j, 0.07 - 0.055j, 0.19 + 0.03j, 0.07 + 0.07j, -0.07 + 0.07j])


def pupils_of(sample):
    assert sample.face
    return np.array([complex(eye.x, eye.y) for eye in (sample.right, sample.left)])


def error(sample, pupils=PUPILS):
    return abs(pupils_of(sample) - pupils).max() / abs(pupils[1] - pupils[0])


def _matrix(gain, shift):
    return np.array([[gain.real, -gain.imag, shift.real], [gain.imag, gain.real, shift.imag]])


def placed(middle, eye_distance, roll=0.0, size=(640, 480)):
    """The portrait with its eyes at a chosen place, and its pupils there."""
    gain = eye_distance * np.exp(1j * np.radians(roll)) / AXIS
    shift = middle - gain * PUPILS.mean()
    source = cv2.GaussianBlur(PORTRAIT, (0, 0), max(0.4 / abs(gain), 0.3))
    return cv2.warpAffine(source, _matrix(gain, shift), size, borderValue=90), gain * PUPILS + shift


def noisy(picture, rng, sigma=3):
    return np.clip(picture + rng.normal(0, sigma, picture.shape), 0, 255).astype(np.uint8)


def with_eye(index, change, picture=PORTRAIT):
    """The portrait after `change(EditableEye)` on one eye, and that eye's pupil."""
    gain, centre = EYE_DISTANCE / AXIS, complex(SHAPE[1], SHAPE[0]) / 2
    shift = centre - gain * PUPILS[index]
    before = cv2.warpAffine(picture, _matrix(gain, shift), SHAPE[::-1]).astype(np.float32)
    eye = EditableEye(before.copy(), centre + EYE_DISTANCE * OUTLINE, centre)
    change(eye)
    difference = cv2.warpAffine(eye.pixels - before, _matrix(1 / gain, -shift / gain), picture.shape[::-1])
    return np.clip(picture + difference, 0, 255).astype(np.uint8), (eye.pupil - shift) / gain


def shut(index, share=1.0, picture=PORTRAIT):
    return with_eye(index, lambda eye: eye.close_lid(np.random.default_rng(0), share), picture)[0]


def covered(index):
    centre = round(PUPILS[index].real), round(PUPILS[index].imag)
    return cv2.ellipse(PORTRAIT.copy(), centre, (32, 26), 0, 0, 360, 170, -1)
