"""Run as a script by an interpreter that has MediaPipe, so it imports nothing of this project.

Standard input brings pickled (shape, bytes) of RGB pictures, and then None. Their (pictures, 478, 3) mesh points, in
pixels and NaN with no face, are saved to the .npy file that the argument names.
"""

import pickle
import sys


def main() -> None:
    import mediapipe
    import numpy as np

    meshes = []
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True) as mesh:
        for shape, pixels in iter(lambda: pickle.load(sys.stdin.buffer), None):
            points, (height, width, _) = np.full((478, 3), np.nan, np.float32), shape
            if pixels and (faces := mesh.process(np.frombuffer(pixels, np.uint8).reshape(shape)).multi_face_landmarks):
                points[:] = [(p.x * width - 0.5, p.y * height - 0.5, p.z * width) for p in faces[0].landmark]
            meshes.append(points)
    np.save(sys.argv[1], np.reshape(meshes, (-1, 478, 3)))


if __name__ == "__main__":
    main()
