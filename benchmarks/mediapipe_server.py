"""Runs in the peer's Python: MediaPipe's Face Mesh with irises, for mediapipe_client.py.

A request is a line with a mode (still, first or next), a height and a width, then a grey picture's bytes. The answer is
a JSON line: the CPU seconds spent, and for each eye its iris, corners (left to right) and lids, or null.
"""

import json
import sys
import time

import mediapipe
import numpy as np

EYE_POINTS = ((468, 33, 133, 159, 145), (473, 362, 263, 386, 374))  # the subject's right eye, then the left


def main() -> None:
    face_mesh = mediapipe.solutions.face_mesh.FaceMesh
    stills, video = (face_mesh(static_image_mode=mode, refine_landmarks=True) for mode in (True, False))
    while line := sys.stdin.buffer.readline():
        mode, (height, width) = line.split()[0], map(int, line.split()[1:])
        grey = np.frombuffer(sys.stdin.buffer.read(height * width), np.uint8).reshape(height, width)
        colour = np.stack([grey] * 3, axis=-1)  # not timed: a camera could deliver colour
        if mode == b"first":
            video.reset()
        started = time.process_time()
        faces = (stills if mode == b"still" else video).process(colour).multi_face_landmarks
        seconds, mesh = time.process_time() - started, faces[0].landmark if faces else None
        # MediaPipe's 0 and 1 are the picture's edges; our 0 is the centre of the first pixel.
        eyes = mesh and [[(mesh[i].x * width - 0.5, mesh[i].y * height - 0.5) for i in eye] for eye in EYE_POINTS]
        print(json.dumps([seconds, eyes]), flush=True)


if __name__ == "__main__":
    main()
