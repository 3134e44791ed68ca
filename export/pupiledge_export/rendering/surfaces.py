"""Meshes made from grids of points."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from pupiledge_export.rendering.geometry import unit

COLUMNS = 14  # position (3), normal (3), place in a texture (2), and six numbers whose meaning is the shader's


@dataclass(frozen=True)
class Mesh:
    vertices: np.ndarray  # (n, COLUMNS) float32
    triangles: np.ndarray

    def moved(self, turn: np.ndarray, pivot: ArrayLike, to: ArrayLike) -> "Mesh":
        vertices = self.vertices.copy()
        vertices[:, :3] = (vertices[:, :3] - pivot) @ turn.T + to
        vertices[:, 3:6] = vertices[:, 3:6] @ turn.T
        return Mesh(vertices, self.triangles)


def join(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    triangles = np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)])
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), triangles.astype(np.int32))


def stack(*coordinates: ArrayLike) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1)


@cache
def _grid_triangles(rows: int, columns: int) -> np.ndarray:
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (first + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3).astype(np.int32)


def sheet(points: np.ndarray, *details: ArrayLike, normals: ArrayLike | None = None) -> Mesh:
    """`points` is (rows, columns, 3); `details` fill the columns after the normal. Both sides are lit."""
    vertices = np.zeros((*points.shape[:2], COLUMNS), np.float32)
    vertices[..., :3] = points
    vertices[..., 3:6] = unit(np.cross(*np.gradient(points, axis=(0, 1)))) if normals is None else normals
    for column, detail in enumerate(details, 6):
        vertices[..., column] = detail
    return Mesh(vertices.reshape(-1, COLUMNS), _grid_triangles(*points.shape[:2]))


def solid(
    points: np.ndarray,
    reflectance: ArrayLike,
    *,
    gloss: float = 0.0,
    grain: float = 0.0,
    weave: tuple[ArrayLike, ArrayLike] = (0, 0),
    density: ArrayLike = 2.0,
    normals: np.ndarray | None = None,
) -> Mesh:
    """A sheet for `prop.frag`. `weave` is its place in the noise, which `grain` shows; `density` < 1 has holes."""
    return sheet(points, *weave, reflectance, gloss, grain, density, normals=normals)


def tube(path: np.ndarray, radii: ArrayLike, reflectance: ArrayLike, gloss: float, flatten: float = 1.0) -> Mesh:
    """`flatten` scales its thickness along z."""
    ahead = unit(np.gradient(path, axis=0))
    across = unit(np.cross(ahead, (0.02, 0.03, 1)))
    arc = np.linspace(0, 2 * np.pi, 9)[:, None]
    rims = across[:, None] * np.cos(arc) + np.cross(ahead, across)[:, None] * np.sin(arc)
    points = path[:, None] + rims * (1, 1, flatten) * np.reshape(radii, (-1, 1, 1))
    weave = (points[..., 0] * 0.012, points[..., 1] * 0.012)
    return solid(points, reflectance, gloss=gloss, grain=0.25, weave=weave, normals=unit(rims * (flatten, flatten, 1)))
