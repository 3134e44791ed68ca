"""Make demo.gif: a rendered head, with what the default tracker reports of it.

It needs the export extra and Pillow 10.1 or later. The renderer is given no photographs,
so the skin and the room are invented.
"""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pupiledge import Sample, Tracker
from pupiledge.viewers.drawing import CORNER_BGR, INVALID_BGR, VALID_BGR, draw
from pupiledge_export.rendering.geometry import target_at
from pupiledge_export.rendering.renderer import Renderer
from pupiledge_export.rendering.scene import Camera, Person, Scene

SECONDS, FPS = 6, 20
CAMERA = Camera((360, 280), focal=600)
PANEL_WIDTH = 200
GREYS = 48  # a GIF's size grows with them

# Each move is when it starts, how long it takes, and where it ends. The last ends at rest, so that the film loops.
GLANCES = [(0.5, 0.1, 22, 0), (1.1, 0.1, -22, 0), (1.7, 0.1, 0, -14), (2.3, 0.1, 0, 0)]  # yaw and pitch
GLANCES += [(3.3, 0.1, 16, 4), (4.4, 0.1, 0, 0)]  # these lead the head
TURNS = [(3.4, 0.7, 14, 2, 7), (4.6, 0.7, 0, 0, 0)]  # yaw, pitch and roll
LEANS = [(3.4, 0.7, 0.025, 0, -0.07), (4.6, 0.7, 0, 0, 0)]  # metres
LIDS = [(2.7, 0.1, 1), (2.9, 0.15, 0), (5.4, 0.1, 1), (5.6, 0.15, 0)]


def after(moves: list[tuple[float, ...]], t: float) -> list[float]:
    place = np.zeros(len(moves[0]) - 2)
    for start, seconds, *end in moves:
        share = np.clip((t - start) / seconds, 0, 1)
        place += (end - place) * share**2 * (3 - 2 * share)
    return place.round(6).tolist()


def scene_at(t: float) -> Scene:
    x, y, z = after(LEANS, t)
    position = x, y - 0.005, z + 0.56
    return Scene(
        Person(1),
        position,
        head=tuple(after(TURNS, t)),
        target=target_at(position, *after(GLANCES, t), 0.6),
        closure=tuple(after(LIDS, t) * 2),
        expression={"mouthSmile": 0.4},
        camera=CAMERA,
        setting=20,
    )


def figures(sample: Sample, blinks: int) -> dict[str, str]:
    gaze, head, left, right = sample.gaze, sample.head, sample.left, sample.right
    if not (gaze and head and left and right):
        raise SystemExit("the tracker lost the face")
    return {
        "Gaze yaw": f"{round(gaze.yaw)}°" if gaze.valid else "-",
        "Gaze pitch": f"{round(gaze.pitch)}°" if gaze.valid else "-",
        "Head yaw": f"{round(head.yaw)}°",
        "Head roll": f"{round(head.roll)}°",
        "Distance": f"{head.distance:.2f} m",
        "Left eye": str(left.state),
        "Right eye": str(right.state),
        "Blinks": str(blinks),
    }


def picture_of(grey: np.ndarray, sample: Sample, blinks: int) -> Image.Image:
    width, height = CAMERA.size
    picture = Image.new("RGB", (width + PANEL_WIDTH, height), (26, 26, 26))
    picture.paste(Image.fromarray(draw(grey, sample)[..., ::-1]))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(17)
    for row, (name, value) in enumerate(figures(sample, blinks).items()):
        pen.text((width + 18, 35 + 30 * row), name, (175, 175, 175), font, "lm")
        pen.text((picture.width - 18, 35 + 30 * row), value, "white", font, "rm")
    return picture


def with_few_colours(picture: Image.Image) -> Image.Image:
    """One palette for all frames, so that what stands still is stored once."""
    marks = [
        np.multiply(bgr[::-1], share) + grey * (1 - share)
        for bgr in (VALID_BGR, INVALID_BGR, CORNER_BGR)
        for share, grey in ((1, 0), *((share, grey) for share in (0.3, 0.65) for grey in (30, 110, 190)))
    ]
    palette = np.vstack([np.linspace((0, 0, 0), (255, 255, 255), GREYS), marks]).round()
    colours, places = np.unique(np.asarray(picture.convert("RGBX")).view(np.uint32), return_inverse=True)
    misses = colours.view(np.uint8).reshape(-1, 1, 4)[..., :3] - palette  # Pillow's own search is too coarse for greys
    nearest = np.square(misses).sum(axis=2).argmin(axis=1).astype(np.uint8)
    indexed = Image.fromarray(nearest[places].reshape(picture.height, picture.width))
    indexed.putpalette(palette.astype(np.uint8).tobytes())
    return indexed


def main() -> None:
    renderer = Renderer()
    tracker = Tracker(fov=math.degrees(2 * math.atan(CAMERA.size[0] / 2 / CAMERA.focal)))
    pictures, blinks = [], 0
    for t in np.arange(SECONDS * FPS) / FPS:
        grey, _ = renderer.render(scene_at(t))
        sample = tracker.update(grey, float(t))
        blinks += sum(event.kind == "blink" for event in sample.events)
        pictures.append(with_few_colours(picture_of(grey, sample, blinks)))
    path = Path(__file__).with_name("demo.gif")
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=1000 // FPS, loop=0)
    print(f"wrote {path}: {path.stat().st_size // 1000} KB; the head blinks twice, and the tracker counted {blinks}")


if __name__ == "__main__":
    main()
