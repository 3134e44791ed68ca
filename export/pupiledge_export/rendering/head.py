"""The morphable head (ICT-FaceKit), thinned where detail is not seen, and what is known about its vertices."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from pupiledge.errors import UsageError
from pupiledge_export.rendering.geometry import bell, smoothstep, unit

HEAD_FILE = Path(str(files("pupiledge_models") / "head" / "ict_facekit.npz"))
OFFSET_CM = 1 / 2000
MARGIN_RING = 2  # edges from the hole in the mesh to the lid's margin; the rings before it lie inside the lid
CANTHUS_RING = 7
EYE_CENTRES = np.array([(-3.14, 3.58, 9.3), (3.14, 3.58, 9.3)])
CORNERS = ((39, 36), (42, 45))  # iBUG's inner and outer corner of each eye


@dataclass(frozen=True)
class Socket:
    """The skin about one eye. Both margins run from the inner corner to the outer."""

    side: int  # the sign of x
    suffix: str  # of its expressions' names
    upper: np.ndarray
    lower: np.ndarray
    around: np.ndarray  # the vertices that the lids drag along
    drag: np.ndarray  # (around, upper): how far each follows each vertex of the upper margin


class Head:
    def __init__(self) -> None:
        with HEAD_FILE.open("rb") as file:
            stored = dict(np.load(file))
        neutral, triangles, marks = stored["neutral"][:-2], stored["triangles"].astype(np.int32), stored["landmarks"]
        rings = _rings(neutral, triangles)
        triangles = triangles[(rings[triangles] >= MARGIN_RING).all(axis=1)]
        margins = [_margins(neutral, triangles, rings, marks[outer]) for _, outer in CORNERS]
        for (inner, _), (upper, _) in zip(CORNERS, margins, strict=True):
            # The mesh covers the caruncle with skin. Draw the opening out over it, to the corner that people see.
            pull = bell(neutral - neutral[upper[0]], 0.3) * np.clip((CANTHUS_RING - rings) / 5, 0, 1)
            neutral = neutral + 0.95 * pull[:, None] * (neutral[marks[inner]] - neutral[upper[0]])

        kept, renumber = np.unique(_merge(neutral, _detail(neutral), marks), return_inverse=True)
        self.neutral = neutral[kept].astype(np.float32)
        self.triangles = _proper(renumber[triangles])
        self.shadow_triangles = _proper(_merge(self.neutral, np.full(len(kept), 0.7), marks[:0])[self.triangles])
        self.landmarks = renumber[marks]
        self.identities = (stored["identities"][:, kept] * OFFSET_CM).astype(np.float32)
        self.eyeball_identities = stored["identities"][:, -2:] * OFFSET_CM
        shapes = (stored["expressions"][:, kept] * OFFSET_CM).astype(np.float32)
        self.expressions = dict(zip(map(str, stored["expression_names"]), shapes, strict=True))
        corners = self.triangles.ravel()
        self._gather = sparse.csr_matrix(
            (np.ones(len(corners), np.float32), (corners, np.arange(len(corners)) // 3)),
            (len(kept), len(self.triangles)),
        )
        self._describe_lids([(renumber[upper], renumber[lower]) for upper, lower in margins])
        x, y, z = self.neutral.T
        self.on_body = smoothstep(0.5, 7.0, -7.5 + 0.55 * np.clip(9 - z, 0, 9) - y).astype(np.float32)
        # Each point of the jaw, and the cheek's vertices that are level with it and further forward.
        self.cheek_rows = [
            np.r_[mark, np.flatnonzero((abs(y - y[mark]) < 0.3) & (z >= z[mark]) & (x * np.sign(x[mark]) > 2.8))]
            for mark in self.landmarks[:17]
        ]

    def _describe_lids(self, margins: list[tuple[np.ndarray, np.ndarray]]) -> None:
        graph = _graph(self.neutral, self.triangles)
        to_upper, to_lower = (
            np.minimum(dijkstra(graph, False, np.concatenate(lids), min_only=True), 9)
            for lids in zip(*margins, strict=True)
        )
        self.from_margin = np.minimum(to_upper, to_lower)  # cm over the skin
        self.above = smoothstep(-0.08, 0.08, to_lower - to_upper)  # 1 on the upper lid, 0 on the lower
        self.along = (abs(self.neutral[:, 0]) - 1.85) / 2.6  # 0 at the inner corner, 1 at the outer
        self.sockets = []
        for side, suffix, (upper, lower) in zip((-1, 1), ("_R", "_L"), margins, strict=True):
            around = np.flatnonzero((to_upper < 1.2) & (self.neutral[:, 0] * side > 0))
            drag = 1 / (np.linalg.norm(self.neutral[around, None] - self.neutral[upper], axis=2) + 1e-3) ** 4
            reach = smoothstep(1.2, 0.15, to_upper[around]) * self.above[around]
            reach[np.isin(around, upper)] = 1
            reach[np.isin(around, lower)] = 0
            drag *= (reach / drag.sum(axis=1))[:, None]
            self.sockets.append(Socket(side, suffix, upper, lower, around, drag))

    def express(self, vertices: np.ndarray, weights: Mapping[str, float]) -> np.ndarray:
        moved = vertices.copy()
        for name, weight in weights.items():
            for part in [name] if name in self.expressions else [f"{name}_L", f"{name}_R"]:
                if part not in self.expressions:
                    raise UsageError(f"there is no expression {name!r}; choose from {', '.join(self.expressions)}")
                if weight:
                    moved += float(weight) * self.expressions[part]
        return moved

    def normals(self, vertices: np.ndarray) -> np.ndarray:
        a, b, c = vertices.take(self.triangles.T, axis=0)
        return unit(self._gather @ np.cross(b - a, c - a))


@cache
def load_head() -> Head:
    return Head()


def _edges(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge once, and how many triangles share it."""
    pairs = np.sort(np.r_[triangles[:, :2], triangles[:, 1:], triangles[:, ::2]], axis=1).astype(np.int64)
    codes, counts = np.unique(pairs[:, 0] << 16 | pairs[:, 1], return_counts=True)
    return np.c_[codes >> 16, codes & 0xFFFF], counts


def _graph(vertices: np.ndarray, triangles: np.ndarray) -> sparse.csr_matrix:
    first, second = _edges(triangles)[0].T
    lengths = np.linalg.norm(vertices[first] - vertices[second], axis=1)
    return sparse.csr_matrix((lengths, (first, second)), (len(vertices),) * 2)


def _from_eyes(vertices: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vertices[:, None] - EYE_CENTRES, axis=2).min(axis=1)


def _rings(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    edges, counts = _edges(triangles)
    rim = np.unique(edges[counts == 1])
    rim = rim[_from_eyes(vertices[rim]) < 2.5]
    return dijkstra(_graph(vertices, triangles), False, rim, min_only=True, unweighted=True)


def _margins(vertices: np.ndarray, triangles: np.ndarray, rings: np.ndarray, outer: int) -> list[np.ndarray]:
    """The upper and the lower margin of the eye that has this outer corner."""
    ring = np.flatnonzero((rings == MARGIN_RING) & (vertices[:, 0] * vertices[outer, 0] > 0))
    inner = ring[abs(vertices[ring, 0]).argmin()]
    edges, counts = _edges(triangles)
    edges = edges[(counts == 1) & np.isin(edges, ring).all(axis=1)]
    paths = []
    for start in edges[(edges == inner).any(axis=1)].sum(axis=1) - inner:
        path = [inner, start]
        while path[-1] != outer:
            path.append(edges[(edges == path[-1]).any(axis=1)].sum() - 2 * path[-1] - path[-2])
        paths.append(np.array(path))
    return sorted(paths, key=lambda path: -vertices[path, 1].mean())


def _detail(vertices: np.ndarray) -> np.ndarray:
    """The size in cm of the cells within which vertices may be merged."""
    cells = np.where((vertices[:, 2] > 1.5) & (vertices[:, 1] > -9), 0.6, 0.9)
    cells[np.linalg.norm(vertices - (0, 0.5, 12), axis=1) < 3] = 0.3
    cells[_from_eyes(vertices) < 2.8] = 0.3
    cells[bell(vertices - (0, -3.4, 10.5), (3, 0.55, 2.5)) > 0.5] = 0.12
    cells[_from_eyes(vertices) < 1.8] = 0.001
    return cells


def _merge(vertices: np.ndarray, cells: np.ndarray, spared: np.ndarray) -> np.ndarray:
    """For each vertex, the one that stands for its cell."""
    keys = np.c_[np.floor(vertices / cells[:, None]), cells, np.zeros(len(cells))]
    keys[spared, -1] = spared + 1
    _, first, cell = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return first[cell.ravel()]


def _proper(triangles: np.ndarray) -> np.ndarray:
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)].astype(np.int32)
