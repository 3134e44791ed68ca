"""Points, lines and fits as values of a graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pupiledge.engine.kernels.fits import Fit
from pupiledge_export.onnx_graph.builder import Value
from pupiledge_export.onnx_graph.cascade import bounded


@dataclass(frozen=True)
class Fits:
    """Rows of fits, whose columns go by the names of `kind`."""

    rows: Value
    kind: type[Fit]

    def __getitem__(self, names: str | tuple[str, ...]) -> Value:
        return self.rows.take([self.kind._fields.index(name) for name in np.atleast_1d(names).tolist()], 1)

    def __getattr__(self, name: str) -> Value:
        """A column as real numbers, which is how the tracker's rules read a fit."""
        if name not in self.kind._fields:
            raise AttributeError(name)
        return real(self[name])

    def point(self, name: str) -> Value:
        return self[f"{name}_x", f"{name}_y"]

    def points(self) -> Value:
        return self.rows.cut(self.kind.first_point, len(self.kind._fields), 1)

    def replaced(self, columns: dict[str, Any]) -> Value:
        return self.rows.graph.join([columns[n] if n in columns else self[n] for n in self.kind._fields], 1)


def real(values: Value) -> Value:
    return values.cast(np.float64)


def rounded(values: Value) -> Value:
    return bounded(values.graph.op("Round", values).cast(np.int64))


def length(vectors: Value) -> Value:
    return vectors.graph.op("Sqrt", (vectors * vectors).sum(-1, keep=True))


def times(factor: complex) -> np.ndarray:
    """The matrix by which (x, y) is multiplied as x + iy is by `factor`."""
    return np.array([[factor.real, factor.imag], [-factor.imag, factor.real]])


def line_of(points: Value) -> Value:
    """The `EyeLine` of points that begin with the four eye corners."""
    right, left = points.cut(0, 2).sum(0), points.cut(2, 4).sum(0)
    return points.graph.join([(right + left) >> 2, (left - right) >> 1], 0)
