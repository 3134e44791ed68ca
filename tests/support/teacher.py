"""A stand-in for an interpreter that has MediaPipe. Its face mesh is a released model's, with a known bias."""

import os
import runpy
import shlex
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

from pupiledge import Tracker
from pupiledge_export.rendering.photos import IBUG, IRISES
from support import CHECKOUT
from support.cartoons import SHAPE

# Of the pupils, in eye distances: a mirrored view undoes the first part, and only renders the other.
BIAS = 0.04 - 0.035j  # well short of what the student would dispute
OWN_BIAS = 0.01j  # that model was taught to put a pupil low


def interpreter(folder):
    """It runs the product's own script, which it is given after -I."""
    path = folder / "python"
    places = shlex.quote(os.pathsep.join([str(CHECKOUT / "tests"), os.environ.get("PYTHONPATH", "")]))
    path.write_text(f'#!/bin/sh\nPYTHONPATH={places} exec {shlex.quote(sys.executable)} -m {__name__} "$2" "$3"\n')
    path.chmod(0o755)
    return str(path)


def _mesh(tracker, rgb):
    sample = tracker.locate(np.ascontiguousarray(rgb[..., 0]))
    if not sample.face:
        return SimpleNamespace(multi_face_landmarks=None)
    corners = np.array(sample.corners) @ (1, 1j)
    axis, points = corners[2:].mean() - corners[:2].mean(), np.zeros(478, complex)
    points[IBUG] = corners.mean() + SHAPE * axis
    points[IRISES] = [complex(eye.x, eye.y) + (BIAS - OWN_BIAS) * axis for eye in (sample.right, sample.left)]
    height, width, _ = rgb.shape
    marks = [SimpleNamespace(x=(z.real + 0.5) / width, y=(z.imag + 0.5) / height, z=0.0) for z in points.tolist()]
    return SimpleNamespace(multi_face_landmarks=[SimpleNamespace(landmark=marks)])


if __name__ == "__main__":
    tracker = Tracker(CHECKOUT / "tests/released/fcd2d92/free.npz")
    mesh = SimpleNamespace(FaceMesh=lambda **_: nullcontext(SimpleNamespace(process=lambda rgb: _mesh(tracker, rgb))))
    sys.modules["mediapipe"] = SimpleNamespace(solutions=SimpleNamespace(face_mesh=mesh))
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
