"""Drawn faces with exact labels, saved in 300-W's layout."""

import cv2
import numpy as np

_JAW = -np.exp(-1j * np.linspace(0, np.pi, 17))
_EYE = np.array([-0.2, -0.07 - 0.07j, 0.07 - 0.07j, 0.2, 0.07 + 0.07j, -0.07 + 0.07j])
_BROW = np.linspace(-0.3, 0.25, 5) - 0.3j
SHAPE = np.concatenate([
    1.1 * _JAW.real + 1.8j * _JAW.imag, _BROW - 0.5, 0.5 - _BROW[::-1].conj(),
    0.17j * np.arange(4), np.linspace(-0.2, 0.2, 5) + 0.7j, _EYE - 0.5, _EYE + 0.5,
    *(1.15j - size * np.cos(turn) - 0.35j * size * np.sin(turn)
      for size, turn in ((0.4, np.arange(12) * np.pi / 6), (0.3, np.arange(8) * np.pi / 4))),
])  # fmt: skip

RECIPE = """
seed = 3
validation_share = 0.2
face_points = [36, 39, 42, 45, 37, 38, 40, 41, 43, 44, 46, 47, 30, 48, 54, 8]
joint_eyes = false
synthesis = { slid_iris = 0.05, painted_gaze = 0.05, lowered_lid = 0.05, shut_lid = 0.05, glasses = 0.05, glare = 0.05, shadow = 0.05, cover = 0.03, head_turn = 0.1, background = 0.2 }
detector = { ferns = 24, windows = 1500, scenery = 60, loss = 0.02 }
thresholds = { still_hit = -999, stream_hit = -999, face = 1, keep_face = -2, shut_gap = 0.15, open_gap = 0.35, valid_confidence = 0.2 }

[face]
pictures = 400
ridge = 1.0
start_spread = 0.06
learning_rate = 0.01
stages = [
    { patches = [{ at = [30], side = 2.6, tones = true }], hidden = [32], passes = 200, scores = true, reach = 0.5 },
    { patches = [{ at = [36, 45, 30], side = 1.0 }], passes = 40, reach = 0.3 },
    { patches = [{ at = [30], side = 2.0, tones = true }], passes = 200, moves = false, scores = true, reach = 0.2 },
]

[eye]
pictures = 1000
ridge = 1.0
start_spread = 0.04
learning_rate = 0.01
stages = [
    { patches = [{ at = ["pupil"], side = 0.6, tones = true }], passes = 4 },
    { patches = [{ at = ["pupil"], side = 0.4, tones = true }], hidden = [32, 16], passes = 120, scores = true },
]
"""  # noqa: E501


def _fill(picture, points, shade):
    cv2.fillPoly(picture, [np.rint(16 * np.column_stack([points.real, points.imag])).astype(np.int32)], shade, 16, 4)


def room(rng, side=240):
    picture = np.full((side, side), rng.integers(60, 200), np.uint8)
    for corners in rng.integers(0, side, (25, 4)).tolist():
        cv2.rectangle(picture, corners[:2], corners[2:], int(rng.integers(20, 240)), int(rng.choice([-1, 3])))
    return picture


def cartoon(rng):
    """A picture, its 68 points and its pupils."""
    picture, circle = room(rng), np.exp(2j * np.pi * np.arange(24) / 24)
    axis = rng.uniform(50, 64) * np.exp(1j * rng.normal(0, 0.08))
    shape = SHAPE * axis + complex(*rng.uniform((110, 85), (130, 100)))
    pupils = shape[36:48].reshape(2, 6).mean(axis=1) + axis * complex(rng.uniform(-0.1, 0.1), rng.uniform(-0.02, 0.02))
    _fill(picture, np.append(shape[:17], shape[27] + axis * np.array([0.9 - 0.9j, -0.9 - 0.9j])), 160)
    for part, shade in ((shape[36:42], 240), (shape[42:48], 240), (shape[[28, 31, 35]], 110), (shape[48:60], 70)):
        _fill(picture, part, shade)
    for brow in (shape[17:22], shape[22:27]):
        _fill(picture, np.append(brow, brow[::-1] - 0.08j * axis), 50)
    for pupil in pupils:
        _fill(picture, pupil + 0.075 * axis * circle, 30)
    return picture, shape, pupils


def write_data(folder, count=30):
    rng, faces, rows = np.random.default_rng(0), folder / "300w" / "lfpw", ["image,right_x,right_y,left_x,left_y"]
    faces.mkdir(parents=True)
    (folder / "no_face").mkdir()
    for index in range(count):
        picture, shape, (right, left) = cartoon(rng)
        cv2.imwrite(str(faces / f"image_{index:04}.png"), picture)
        points = "".join(f"{point.real + 1} {point.imag + 1}\n" for point in shape)
        (faces / f"image_{index:04}.pts").write_text(f"version: 1\nn_points: 68\n{{\n{points}}}\n")
        rows.append(f"lfpw/image_{index:04}.png,{right.real},{right.imag},{left.real},{left.imag}")
        cv2.imwrite(str(folder / "no_face" / f"{index:02}.png"), room(rng))
    (folder / "300w" / "pupils.csv").write_text("\n".join(rows))
