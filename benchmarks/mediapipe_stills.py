"""Runs in the peer's Python: MediaPipe's Face Mesh with irises on independent stills.

For each grey picture on standard input (a line with its height and width, then its bytes) it prints a JSON line with
the subject's right and left pupil, or null.
"""

import json
import sys

import mediapipe
import numpy as np
from mediapipe_runner import IRIS_CENTRES


def main() -> None:
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True) as mesh:
        while line := sys.stdin.buffer.readline():
            height, width = map(int, line.split())
            grey = np.frombuffer(sys.stdin.buffer.read(height * width), np.uint8).reshape(height, width)
            faces = mesh.process(np.stack([grey] * 3, axis=-1)).multi_face_landmarks
            irises = [faces[0].landmark[index] for index in IRIS_CENTRES] if faces else []
            # MediaPipe's 0 and 1 are the picture's edges; our 0 is the centre of the first pixel.
            print(json.dumps([(iris.x * width - 0.5, iris.y * height - 0.5) for iris in irises] or None), flush=True)


if __name__ == "__main__":
    main()
