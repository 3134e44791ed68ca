"""Run as a script by an interpreter that has MediaPipe, so it imports nothing of this project.

Reads a JSON list of pictures on standard input. Saves their (pictures, 478, 3) mesh points, in pixels and NaN with no
face, to the .npy file that the argument names.
"""

import json
import sys


def main() -> None:
    import cv2
    import mediapipe
    import numpy as np

    paths = json.load(sys.stdin)
    points = np.full((len(paths), 478, 3), np.nan, np.float32)
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True) as mesh:
        for index, path in enumerate(paths):
            picture = cv2.imread(path)
            if picture is None:
                continue
            if faces := mesh.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).multi_face_landmarks:
                height, width = picture.shape[:2]
                points[index] = [(p.x * width - 0.5, p.y * height - 0.5, p.z * width) for p in faces[0].landmark]
    np.save(sys.argv[1], points)


if __name__ == "__main__":
    main()
