"""Finding a face: the detector's hits become candidates, and the face cascade fits and judges each."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, product
from math import dist, hypot
from typing import NamedTuple

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.detector import ALL_LEVELS, BASE_LEVEL, BORDER, STEPS_Q8, Hit
from pupiledge.engine.kernels.fits import Start
from pupiledge.engine.kernels.lines import EyeLine, eye_line
from pupiledge.model.parts import ONE_Q12, Cascade, Model
from pupiledge.vision.judging import may_be_face

# Where the detector's window expects a face, in its own pixels.
WINDOW_EYE_DISTANCE = 8.1
WINDOW_EYE_MIDPOINT = (9.5, 6.5)

HEAD_ROOM = 1.0  # the eye distances within which there cannot be two faces
WINDOW_ROOM = (4, 2, 16, 12)  # a box of the window that lies within that room of its face
MAX_CANDIDATES = 24
MAX_FAINT_CANDIDATES = 96  # a face behind glaring lenses can rank this low in a busy room
CLOSE_UP_SHARES = (0.55, 0.8)  # eye distances, as shares of the frame's height
CLOSE_UP_STEP = 0.45  # eye distances between the places that are tried
SMALLEST_CLOSE_UP = 48  # pixels on the frame's shorter side
_LEVEL_SCALES = [STEPS_Q8[level % 3] / 256 * 2 ** (BASE_LEVEL + level // 3) for level in range(30)]


class Face(NamedTuple):
    score: float  # a logit
    points: tuple[int, ...]  # x and y in Q8 pixels; the eye corners come first
    line: EyeLine

    @property
    def corners(self) -> list[tuple[int, int]]:
        return list(zip(self.points[:8:2], self.points[1:8:2], strict=True))

    @property
    def size(self) -> float:
        """The spread of the points, which a turn of the head changes less than it does the eye distance."""
        xs, ys = self.points[::2], self.points[1::2]
        return hypot(*(dist(values, [sum(values) / len(values)] * len(values)) for values in (xs, ys)))


def levels_from(eye_distance_q8: float) -> int:
    """The levels of the pyramid on which faces of this size and above are hit."""
    too_fine = max(bisect(_LEVEL_SCALES, eye_distance_q8 / 256 / WINDOW_EYE_DISTANCE) - 1, 0)
    return ALL_LEVELS >> too_fine << too_fine


def candidates(hits: list[Hit], most: int = MAX_CANDIDATES) -> Iterator[EyeLine]:
    """The strongest hit of each cluster, strongest first."""
    taken: list[tuple[int, float, float]] = []
    for _, level, column, row in sorted(hits, reverse=True):
        scale = _LEVEL_SCALES[level]
        x = (column - BORDER + WINDOW_EYE_MIDPOINT[0] + 0.5) * scale - 0.5
        y = (row - BORDER + WINDOW_EYE_MIDPOINT[1] + 0.5) * scale - 0.5
        size = WINDOW_EYE_DISTANCE * scale
        for other_level, other_x, other_y in taken:
            if abs(level - other_level) <= 1 and hypot(x - other_x, y - other_y) < 0.4 * size:
                break
        else:
            yield EyeLine(round(256 * x), round(256 * y), round(256 * size), 0)
            taken.append((level, x, y))
            if len(taken) == most:
                return


@lru_cache(maxsize=4)
def close_ups(height: int, width: int) -> list[EyeLine]:
    """Places for a face that the frame cuts so much that the detector's window does not fit on it."""
    lines = []
    for share in CLOSE_UP_SHARES:
        size = min(share * height, share * 0.8 * width)
        room = max(width - 1.4 * size, 0)  # for the eyes' midpoint, with both eyes in view
        count = min(1 + int(room / CLOSE_UP_STEP / size), 5)
        for x, y in product(np.arange(count) - (count - 1) / 2, (0.33 * height, 0.6 * height)):
            lines.append(EyeLine(round(256 * (width / 2 + x * room / count)), round(256 * y), round(256 * size), 0))
    return lines if min(height, width) >= SMALLEST_CLOSE_UP else []


class FaceStart:
    """Gives the start that puts the face cascade's mean eyes on a line."""

    def __init__(self, cascade: Cascade) -> None:
        mean = eye_line(tuple(cascade.mean_shape_q12[:4].ravel().tolist()))
        self._middle, self._axis = complex(mean.x, mean.y), complex(mean.dx, mean.dy)

    def __call__(self, line: EyeLine) -> Start:
        axis = complex(line.dx, line.dy) / self._axis
        origin = complex(line.x, line.y) - axis * self._middle
        return Start(round(origin.real), round(origin.imag), round(ONE_Q12 * axis.real), round(ONE_Q12 * axis.imag), 1)


class FaceFinder:
    def __init__(self, model: Model, engine: Engine) -> None:
        self._engine, self._thresholds = engine, model.thresholds
        self.start = FaceStart(model.face)

    def fit(self, frame: np.ndarray, line: EyeLine) -> Face | None:
        (fit,) = self._engine.fit_faces(frame, self.start(line))
        line = eye_line(fit.points[:8])
        return (
            Face(fit.presence / ONE_Q12, fit.points, line) if may_be_face(fit, line.length, self._thresholds) else None
        )

    def fit_twice(self, frame: np.ndarray, line: EyeLine) -> Face | None:
        """A second fit, from the first, confirms it and takes out what is left of a large roll."""
        rough = self.fit(frame, line)
        return rough and self.fit(frame, rough.line)

    def scan_beside(self, frame: np.ndarray, hit_threshold: int, part: int, known: EyeLine) -> Iterator[EyeLine]:
        """It leaves out most windows for which a `known` face leaves no room. Many would pass every gate."""
        return candidates(self._engine.scan(frame, hit_threshold, part, (known.x >> 8, known.y >> 8, *WINDOW_ROOM)))

    def search(self, frame: np.ndarray, hit_threshold: int, part: int) -> list[Face]:
        """For a first face. The faintest candidates are tried only if the others hold no sure one."""
        lines = candidates(self._engine.scan(frame, hit_threshold, part), MAX_FAINT_CANDIDATES)
        faces = self.among(frame, islice(lines, MAX_CANDIDATES))
        if any(map(self._is_sure, faces)):
            return faces
        return _best_in_each_place(faces + self.among(frame, lines))

    def among(self, frame: np.ndarray, lines: Iterable[EyeLine]) -> list[Face]:
        """Every face near one of the `lines`, the largest first."""
        faces: list[Face] = []
        sure: list[EyeLine] = []
        for line in lines:
            if any(other.near(line, 0.5) and other.length > 0.6 * line.length for other in sure):
                continue
            if face := self.fit_twice(frame, line):
                faces.append(face)
                sure += [face.line] * self._is_sure(face)
        return _best_in_each_place(faces)

    def _is_sure(self, face: Face) -> bool:
        return face.score >= self._thresholds.keep_face + self._thresholds.sure_face


def _best_in_each_place(faces: list[Face]) -> list[Face]:
    """Faces do not overlap, so of two fits in one place only the better is real. The largest comes first."""
    rivals = [[other.score for other in faces if other.line.near(face.line, HEAD_ROOM)] for face in faces]
    faces = [face for face, scores in zip(faces, rivals, strict=True) if face.score >= max(scores)]
    return sorted(dict.fromkeys(faces), key=lambda face: -face.line.length)
