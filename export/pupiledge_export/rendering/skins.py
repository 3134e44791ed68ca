"""A face's skin as an atlas: the front view of the mean head, holding reflectance relative to the cheeks'."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from pupiledge.errors import PupiledgeError
from pupiledge_export.rendering.geometry import bell, smoothstep
from pupiledge_export.rendering.head import Head
from pupiledge_export.rendering.noise import blur, clouds
from pupiledge_export.rendering.photos import IBUG, IRISES, Photos, read_grey

SIZE = 256
PER_CM = 11.0
ORIGIN = np.array([127.5, 135.0])
COARSE = 4  # smooth fields are worked out at this fraction of the size
PINNED = np.r_[0:17:2, 27:68]  # not the brows, which stay as high above the eyes as the photograph has them
TRIES = 200


@dataclass(frozen=True)
class Skin:
    atlas: np.ndarray  # (SIZE, SIZE, 2): with the eyes open, and with them shut
    brows: np.ndarray  # (10, 2): iBUG's brow points in the atlas
    smile: float  # how much the photograph smiles, which the head then does too


def _to_atlas(points: np.ndarray) -> np.ndarray:
    return ORIGIN + points[..., :2] * (PER_CM, -PER_CM)


def _shrink(field: np.ndarray) -> np.ndarray:
    return cv2.resize(field, (SIZE // COARSE,) * 2, interpolation=cv2.INTER_AREA)


def _enlarge(field: np.ndarray) -> np.ndarray:
    return cv2.resize(field, (SIZE, SIZE), interpolation=cv2.INTER_LINEAR)


def _spread(values: np.ndarray, known: np.ndarray, cm: float) -> np.ndarray:
    """A local mean of the known values, which tends to 1 far from them."""
    sigma = cm * PER_CM / COARSE
    return _enlarge((blur(_shrink(values * known), sigma) + 1e-3) / (blur(_shrink(known), sigma) + 1e-3))


def _filled(outlines: list[np.ndarray]) -> np.ndarray:
    canvas = np.zeros((SIZE, SIZE), np.uint8)
    cv2.fillPoly(canvas, [np.round(outline * 16).astype(np.int32) for outline in outlines], (255,), cv2.LINE_AA, 4)
    return canvas


class Skins:
    def __init__(self, head: Head, photos: Photos | None) -> None:
        # With the lips apart, so that a photograph's teeth fall between them.
        self.places = _to_atlas(head.express(head.neutral, {"jawOpen": 0.15}))
        self._marks = marks = self.places[head.landmarks]
        self._photos = photos
        self._usable = np.flatnonzero(_is_frontal(photos.mesh)) if photos and photos.portraits else None
        steps = (np.arange(SIZE // COARSE) + 0.5) * COARSE - 0.5
        grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        self._warp = RBFInterpolator(marks[PINNED], np.eye(len(PINNED)), smoothing=15)(grid).astype(np.float32)
        self._cm = (np.stack(np.meshgrid(np.arange(SIZE), np.arange(SIZE)), axis=-1) - ORIGIN) / (PER_CM, -PER_CM)
        self._mirrored_cm = np.dstack([abs(self._cm[..., 0]), self._cm[..., 1]])

        forehead = _to_atlas(np.array([(6.6, 7), (4.5, 9.6), (0, 10.3), (-4.5, 9.6), (-6.6, 7)]))
        depth = cv2.distanceTransform(_filled([np.r_[marks[:17], forehead]]), cv2.DIST_L2, 3) / PER_CM
        self._face = smoothstep(0.25, 1.1, depth).astype(np.float32)
        openings = _filled([self.places[np.r_[eye.upper, eye.lower[::-1]]] for eye in head.sockets])
        from_eyes = cv2.distanceTransform((openings < 128).astype(np.uint8), cv2.DIST_L2, 5) / PER_CM
        self._margins = smoothstep(0.3, 0.12, from_eyes).astype(np.float32)
        lids = smoothstep(0.95, 0.5, from_eyes) * smoothstep(3.0, 3.6, self._cm[..., 1])
        self._lids = np.maximum(self._margins, lids).astype(np.float32)
        self._cheeks = self._spot(3.6, 0.9, 1.3, 0.9) + self._spot(0, 7.5, 2, 0.7) > 0.6

    def _spot(self, x: float, y: float, width: float, height: float) -> np.ndarray:
        return bell(self._mirrored_cm - (x, y), (width, height)).astype(np.float32)

    def make(self, rng: np.random.Generator) -> Skin:
        skin, brows, smile = self._paint(rng) if self._usable is None else self._borrow(rng)
        # The photograph's own eyes and lashes go: the renderer draws them where the lids now are.
        nearby = _spread(skin, (1 - self._margins) ** 3, 0.25)
        opened = skin + self._margins * (nearby - skin)
        lid = np.maximum(nearby, 0.5) * 0.4 + 0.6 * rng.uniform(0.6, 1.0)
        shut = opened + self._lids * (lid - opened)
        grain = 1 + rng.uniform(0.01, 0.05) * clouds(rng, skin.shape, (170, 170))
        return Skin(np.dstack([opened * grain, shut * grain]), brows, smile)

    def _borrow(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
        assert self._photos is not None and self._usable is not None
        for index in rng.permutation(self._usable)[:TRIES]:
            picture, points = read_grey(self._photos.portraits[index]), self._photos.mesh[index, IBUG, :2]
            between = np.linalg.norm(points[36:42].mean(axis=0) - points[42:48].mean(axis=0))
            coarse = (self._warp @ points[PINNED]).reshape(SIZE // COARSE, -1, 2)
            source = _enlarge(coarse)
            grey = cv2.remap(picture, source[..., 0], source[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            level = float(np.median(grey[self._cheeks]))
            if 55 < level < 235 and not _shows_glasses(grey / level):
                break
        else:
            raise PupiledgeError("the photographs need a well-lit face, seen from the front, with no glasses")
        grey = cv2.addWeighted(grey, 1.6, blur(grey, 1.3), -0.6, 0)  # enlarging a small photograph softens it
        skin = (grey.astype(np.float32) / level + 0.01) ** rng.uniform(1.4, 2.0)
        lighting = _spread(skin, self._face, 1.3)
        skin *= np.sqrt(lighting[:, ::-1] / lighting)  # faces are symmetric, and the photograph's lamp need not be
        skin = np.minimum(skin, 1.1 + 0.4 * (skin - 1.1))
        outside = 0.6 * _spread(skin, self._face**4, 0.9) + 0.3
        brow_area = source[30:105, 40:216]
        nearest = [np.abs(brow_area - point).sum(axis=2).argmin() for point in points[17:27]]
        brows = np.array(np.unravel_index(nearest, brow_area.shape[:2]))[::-1].T + np.array([40, 31.0])
        smile = np.clip((np.linalg.norm(points[48] - points[54]) / between - 0.82) * 2.2, 0, 0.6)
        return outside + self._face * (skin - outside), brows, float(smile)

    def _paint(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
        shape = (SIZE, SIZE)
        skin = 1 + 0.05 * clouds(rng, shape, (12, 12)) + 0.03 * clouds(rng, shape, (50, 50))
        skin *= 1 - rng.uniform(0.05, 0.35) * self._spot(2.8, 3.2, 1.3, 0.9)
        skin *= 1 - 0.7 * self._spot(0.85, -0.85, 0.3, 0.17)
        skin *= 1 - rng.uniform(0.2, 0.55) * blur(_filled([self._marks[48:60]]) / np.float32(255), 1)
        arch = rng.uniform(4.9, 5.5) + np.array([-0.3, 0.25, 0.4, 0.3, 0.1]) * rng.uniform(0.5, 1.5)
        half = np.c_[[-5.5, -4.6, -3.5, -2.3, -1.2], arch]
        brows = _to_atlas(np.r_[half, half[::-1] * (-1, 1)])
        drop = np.c_[np.zeros(5), np.array([0.3, 0.7, 1, 1.1, 1]) * rng.uniform(4, 9)]
        strokes = [np.r_[brow - drop / 4, (brow + drop * 0.75)[::-1]] for brow in (brows[:5], brows[:4:-1])]
        hairs = blur(_filled(strokes) / np.float32(255), 1.3) * (1 + 0.2 * clouds(rng, shape, (110, 200)))
        skin *= 1 - np.clip(rng.uniform(0.5, 1.0) * hairs, 0, 0.93)
        if rng.random() < 0.25:
            beard = smoothstep(0.3, 0.7, self._spot(0, -6, 5.5, 3.3)) * (1 - self._spot(0, -3.6, 2, 0.7))
            skin *= 1 - np.clip(rng.uniform(0.2, 0.8) * beard * (1 + 0.2 * clouds(rng, shape, (120, 200))), 0, 0.93)
        return skin.astype(np.float32), brows, 0.0


def _is_frontal(mesh: np.ndarray) -> np.ndarray:
    across, down = mesh[:, 263] - mesh[:, 33], mesh[:, 152] - mesh[:, 10]
    between = np.linalg.norm(mesh[:, IRISES[0], :2] - mesh[:, IRISES[1], :2], axis=1)
    level = abs(down[:, 2]) < 0.3 * np.linalg.norm(down, axis=1)
    return (abs(across[:, 2]) < 0.17 * np.linalg.norm(across, axis=1)) & level & (between > 36)


def _shows_glasses(skin: np.ndarray) -> bool:
    """Frames leave level edges across the bridge of the nose, and on both cheeks."""
    edges = abs(cv2.Sobel(blur(skin, 1), cv2.CV_64F, 0, 1)) / 8
    bridge = edges[78:108, 122:134].mean(axis=1).max()
    cheeks = min(edges[114:134, left : left + 26].max(axis=0).mean() for left in (78, 152))
    return bool(bridge > 0.028 or cheeks > 0.035)
