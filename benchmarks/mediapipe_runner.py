"""Runs in the peer's Python: MediaPipe's Face Mesh with irises over raw grey frames, a JSON line for each."""

import json
import sys
import time

import mediapipe
import numpy as np

IRIS_CENTRES = (468, 473)


def main(path: str, width: int, height: int, count: int) -> None:
    with (
        mediapipe.solutions.face_mesh.FaceMesh(max_num_faces=1, refine_landmarks=True) as mesh,
        open(path, "rb") as frames,
    ):
        for _ in range(count):
            if not frames.peek(1):
                frames.seek(0)
            grey = np.frombuffer(frames.read(width * height), np.uint8).reshape(height, width)
            colour = np.stack([grey] * 3, axis=-1)  # not timed: a camera could deliver colour
            start = time.perf_counter()
            faces = mesh.process(colour).multi_face_landmarks
            pupils = faces and [(faces[0].landmark[n].x, faces[0].landmark[n].y) for n in IRIS_CENTRES]
            print(json.dumps({"face": bool(pupils), "seconds": time.perf_counter() - start}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
