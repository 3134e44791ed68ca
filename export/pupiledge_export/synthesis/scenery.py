"""Making the most of few face-free pictures."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

LONGEST_SIDE = 640  # pixels; finer detail than this is never used


def varied_scenery(rooms: Iterable[np.ndarray], faces: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each room turned, inverted and beside its mirror image; and people upside down, for their hair and clothes."""
    scenery = []
    for index, room in enumerate(rooms):
        scale = min(1.0, LONGEST_SIDE / max(room.shape))
        size = (max(1, round(scale * room.shape[1])), max(1, round(scale * room.shape[0])))
        room = cv2.resize(room, size, interpolation=cv2.INTER_AREA)
        turned = np.rot90(room, 1 + 2 * (index % 2))
        scenery += [room, np.hstack([room, room[:, ::-1]]), room[::-1], turned, 255 - np.rot90(room, index % 4)]
    scenery += [face[::-1] for face in faces[: len(scenery) * 2 // 5]]
    return [np.ascontiguousarray(picture) for picture in scenery]
