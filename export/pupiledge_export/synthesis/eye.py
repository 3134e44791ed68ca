"""Changing the gaze and the lids of a real eye, with labels that follow exactly.

The eye is a subject's right eye, upright, in a small float picture with EYE_DISTANCE pixels between the eyes.
"""

import cv2
import numpy as np

from pupiledge_export.synthesis.camera import noise

EYE_DISTANCE = 96
SHAPE = (56, 64)
IRIS_RADIUS = 0.094 * EYE_DISTANCE  # 5.9 mm, in a face with 63 mm between the eyes

_Y, _X = np.mgrid[: SHAPE[0], : SHAPE[1]].astype(np.float32)
_COLUMNS = _X[0]


def _step(distance: np.ndarray, softness: float = 1.2) -> np.ndarray:
    """0 well before an edge, 1 well after it."""
    return np.minimum(np.maximum(distance / softness + 0.5, 0), 1)


class EditableEye:
    def __init__(self, pixels: np.ndarray, outline: np.ndarray, pupil: complex) -> None:
        """`pixels` is changed in place. `outline` has iBUG's six points, from the outer corner over the upper lid."""
        self.pixels, self.pupil = pixels, pupil
        outer, inner = complex(outline[0]), complex(outline[3])
        self._middle, self._half_width = (outer + inner) / 2, (inner - outer).real / 2
        along = (_COLUMNS - self._middle.real) / self._half_width
        self._arch = np.maximum(1 - along**2, 0)
        slope = (inner - outer).imag / 2
        chord = self._middle.imag + slope * np.clip(along, -1, 1)
        lids = []
        for points in (outline[1:3], outline[4:6]):
            at = np.clip((points.real - self._middle.real) / self._half_width, -0.7, 0.7)
            heights = (points.imag - self._middle.imag - slope * at) / (1 - at**2)
            lean = float(np.clip((heights[1] - heights[0]) / ((at[1] - at[0]) or 1), -3, 3))
            lids.append(chord + self._arch * (float(heights.mean()) + lean * (along - float(at.mean()))))
        self._upper, self._lower = lids[0], np.maximum(*lids)

    @property
    def gap(self) -> float:
        """Between the lids at the middle of the eye, in eye widths."""
        middle = round(self._middle.real)
        return float(self._lower[middle] - self._upper[middle]) / (2 * self._half_width)

    def _opening(self, grown: float = 0.0) -> np.ndarray:
        return _step(np.minimum(_Y - self._upper, self._lower - _Y) + grown) * _step(self._arch - 0.08, 0.16)

    def _blend(self, paint: np.ndarray | float, share: np.ndarray) -> None:
        self.pixels += (paint - self.pixels) * share

    def _fetch(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        x, y = x.astype(np.float32, copy=False), y.astype(np.float32, copy=False)
        return cv2.remap(self.pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def slide_iris(self, rng: np.random.Generator) -> None:
        """Move the real iris sideways, stretching the white beside it."""
        first, last = self._middle.real - self._half_width, self._middle.real + self._half_width
        x = self._middle.real + rng.uniform(-0.48, 0.42) * self._half_width
        edges = np.array([-1, 1]) * (IRIS_RADIUS + 1)
        before = np.sort([first, *(self.pupil.real + edges), last])
        after = np.maximum.accumulate([min(first, x + edges[0]), *(x + edges), last])
        source_x = np.interp(_COLUMNS, after, before)
        upper, lower = (np.interp(source_x, _COLUMNS, lid) for lid in (self._upper, self._lower))
        # The white is taken from between the lids, which stand closer where it comes from.
        source_y = np.minimum(np.maximum(_Y, np.minimum(upper + 1.5, self.pupil.imag)), lower - 0.8)
        self._blend(self._fetch(np.broadcast_to(source_x, SHAPE).copy(), source_y), self._opening(0.3))
        self.pupil = complex(x, self.pupil.imag)

    def _bend_lids(self, upper_shift: float, lower_shift: float) -> None:
        upper, lower = self._upper + upper_shift * self._arch, self._lower + lower_shift * self._arch
        lower = np.maximum(lower, upper + 0.5 * (self._lower - self._upper))
        share = np.clip((_Y - upper) / (lower - upper + 1e-3), 0, 1)
        fade = np.maximum(1 - np.maximum(np.maximum(upper - _Y, _Y - lower), 0) / 13, 0)
        shift = ((upper - self._upper) * (1 - share) + (lower - self._lower) * share) * fade
        self.pixels[:] = self._fetch(_X, _Y - shift)
        self._upper, self._lower = upper, lower

    def paint_gaze(self, rng: np.random.Generator) -> None:
        """Draw a new eyeball that looks anywhere, with the lids following it up or down."""
        inside = np.sort(self.pixels[self._opening() > 0.5])
        if len(inside) < 40:
            return
        dark, bright = float(inside[len(inside) // 12]), float(inside[-len(inside) // 16])
        white = max(bright * rng.uniform(0.6, 1.1), self._skin() * rng.uniform(0.4, 1.1), dark + 10)
        look = complex(rng.uniform(-0.55, 0.5) * self._half_width, rng.uniform(-6.5, 4.5))
        self._bend_lids(
            look.imag * rng.uniform(0.35, 1.0) + rng.normal(-0.3, 0.8), look.imag * 0.3 + rng.normal(0, 0.5)
        )
        pupil = self._middle + look - 2.7j
        radius = IRIS_RADIUS * rng.uniform(0.88, 1.12)
        narrowing = 1 - 0.5 * (look.real / self._half_width) ** 2
        distance = np.hypot((_X - pupil.real) / narrowing, _Y - pupil.imag)

        along = (_COLUMNS - self._middle.real) / self._half_width
        ball = white * (1 - rng.uniform(0.1, 0.55) * along**2 + rng.normal(0, 0.12) * along) * np.ones_like(_Y)
        iris = dark + (white - dark) * 0.55 * rng.random() ** 2
        rim = 1 - rng.uniform(0, 0.35) * _step(distance - radius + 2, 2.5)
        texture = 1 + 0.08 * noise(rng, SHAPE) + rng.uniform(0, 0.03) * (_Y - pupil.imag)
        ball += (iris * rim * texture - ball) * _step(radius - distance, rng.uniform(1.2, 2.6))
        ball += (dark * rng.uniform(0.6, 1) - ball) * _step(radius * rng.uniform(0.25, 0.55) - distance)
        ball *= 1 - rng.uniform(0.2, 0.7) * np.exp(-np.maximum(_Y - self._upper, 0) / rng.uniform(1.5, 4.5))
        for _ in range(rng.integers(0, 3)):
            glint = pupil - 0.4 * look + complex(rng.normal(0, 2.5), rng.normal(-1, 2))
            shine = np.exp(-((_X - glint.real) ** 2 + (_Y - glint.imag) ** 2) / rng.uniform(0.6, 3.5))
            ball += shine * white * rng.uniform(0.3, 1.6)
        self._blend(cv2.GaussianBlur(ball, (3, 3), 0.6), self._opening(0.5))
        self.pupil = pupil
        self._keep_pupil_near_the_opening()

    def close_lid(self, rng: np.random.Generator, share: float) -> None:
        """Bring the upper lid down over `share` of the opening."""
        self._bend_lids(0, rng.uniform(-3.5, 1.5) * share)
        edge = self._upper + share * (self._lower + 0.5 * self._arch - self._upper)
        drop, lashes, depth = edge - self._upper, rng.uniform(1, 2.5), rng.uniform(4, 11)
        # The lashes move down whole, and the skin above them unfolds to fill the room.
        unfolded = np.clip((_Y - self._upper + lashes + depth) / (depth + drop), 0, 1)
        lid = self._fetch(_X, _Y - drop * unfolded)
        along = (_COLUMNS - self._middle.real) / self._half_width
        skin = (
            self._skin() * rng.uniform(0.7, 1.15) * (1 - rng.uniform(0, 0.35) * along**2 + rng.normal(0, 0.1) * along)
        )
        skin = skin * (1 - rng.uniform(0, 0.4) * unfolded**3) * (1 + 0.02 * noise(rng, SHAPE))
        smooth = _step(unfolded - 0.25, 0.5) * _step(edge - lashes - _Y, 2) * np.minimum(drop / 5, 1)
        lid += (skin - lid) * smooth * rng.uniform(0.4, 1)
        self._blend(lid, _step(edge - _Y))
        fringe = rng.uniform(0.8, 2.6) * (1 + 0.2 * noise(rng, (1, SHAPE[1])))
        shadow = np.exp(-(((_Y - edge - rng.uniform(-0.5, 1)) / np.maximum(fringe, 0.5)) ** 2))
        self.pixels *= 1 - shadow * np.sqrt(self._arch) * rng.uniform(0.05, 0.6) * share
        self._upper = np.minimum(edge, self._lower)
        self._keep_pupil_near_the_opening()

    def _skin(self) -> float:
        row, column = min(round(self._middle.imag) + 13, SHAPE[0] - 6), round(self._middle.real)
        return float(self.pixels[row : row + 6, column - 8 : column + 8].mean())

    def _keep_pupil_near_the_opening(self) -> None:
        """Labellers put a hidden pupil just behind the lid's edge, not where anatomy would."""
        column = min(max(round(self.pupil.real), 0), SHAPE[1] - 1)
        self.pupil = complex(self.pupil.real, max(self.pupil.imag, float(self._upper[column]) - 0.5))
