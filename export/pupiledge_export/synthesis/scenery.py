"""Making the most of few face-free pictures."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from pupiledge_export.synthesis.camera import any_of, log_uniform, noise, random_view

LONGEST_SIDE = 640  # pixels; finer detail than this is never used
INVENTED_SIDE = 384
LETTERS = list("abcdeghimnorstuvwxyABCDEHMOQSTUVW0123456789  .,-")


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


def invented_rooms(
    rooms: Sequence[np.ndarray], faces: Sequence[np.ndarray], count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Many face-free pictures out of a few: bent views of the rooms, and heaps of things in front of them."""
    for _ in range(count):
        views = [random_view(rng, any_of(rng, rooms), log_uniform(rng, 0.7, 1.4), INVENTED_SIDE) for _ in range(3)]
        picture = max(views, key=_busyness)  # most of a panorama is bare sky or floor
        if rng.random() < 0.55:
            for _ in range(round(log_uniform(rng, 15, 250))):
                _add_thing(picture, rooms, faces, rng)
        if rng.random() < 0.5:
            picture = _bent(picture, rng)
        if rng.random() < 0.4:  # brings out the detail of walls, floors and leaves
            picture = cv2.createCLAHE(rng.uniform(1.5, 5), (6, 6)).apply(picture)
        yield picture


def _busyness(picture: np.ndarray) -> float:
    return float(np.median(cv2.absdiff(cv2.blur(picture, (5, 5)), cv2.blur(picture, (21, 21)))))


def _bent(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    cells = int(rng.integers(4, 16))
    rows, columns = np.indices(picture.shape, np.float32)
    x, y = (
        straight + cv2.resize(noise(rng, (cells, cells)), picture.shape, interpolation=cv2.INTER_CUBIC) * (80 / cells)
        for straight in (columns, rows)
    )
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _add_thing(
    picture: np.ndarray, rooms: Sequence[np.ndarray], faces: Sequence[np.ndarray], rng: np.random.Generator
) -> None:
    """A disc, a ring, a box or some writing; shaded, or cut from a room or a portrait; at times with a mirror twin."""
    side = round(log_uniform(rng, 8, 130))
    kind, outline = rng.random(), np.zeros((side, side), np.uint8)
    box = ((side / 2, side / 2), (side * rng.uniform(0.5, 1), side * rng.uniform(0.15, 1)), rng.normal(0, 40))
    thickness = -1 if rng.random() < 0.8 else 1 + side // 20
    if kind < 0.55:
        cv2.ellipse(outline, box, 255, thickness, cv2.LINE_AA)
    elif kind < 0.88:
        cv2.drawContours(outline, [cv2.boxPoints(box).astype(np.int32)], 0, 255, thickness, cv2.LINE_AA)
    else:
        height = round(log_uniform(rng, 7, 40))
        for y in range(height, side, height):
            words, font = "".join(rng.choice(LETTERS, 20)), int(rng.integers(8))
            cv2.putText(outline, words, (0, y), font, height / 32, 255, 1 + height // 14, cv2.LINE_AA)
    filling = rng.random()
    if filling < 0.35:
        paint = rng.uniform(0, 255) + cv2.resize(noise(rng, (3, 3)), (side, side)) * rng.uniform(0, 40)
    elif filling < 0.7:
        paint = random_view(rng, any_of(rng, rooms), log_uniform(rng, 0.7, 2.5), side).astype(np.float32)
    else:
        face = any_of(rng, faces)
        # Too small a piece to hold a face, whichever way up the picture is turned later.
        zoom = max(rng.uniform(3, 6) * side / min(face.shape), 0.7)
        paint = np.rot90(random_view(rng, face, zoom, side), int(rng.integers(4))).astype(np.float32)
    share = outline / np.float32(255)
    top, left = rng.integers(0, len(picture) - side, 2)
    twin = left + round(side * rng.uniform(0.9, 2.5))
    for x, way in [(left, 1), (twin, -1)][: 1 + (rng.random() < 0.3 and twin + side <= len(picture))]:
        area = picture[top : top + side, x : x + side]
        area[:] = np.clip(area + (paint[:, ::way] - area) * share[:, ::way], 0, 255)
