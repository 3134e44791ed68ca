"""Many shapes at once on their way down a cascade, moved exactly as the device moves them."""

from dataclasses import dataclass, replace

import numpy as np

from pupiledge.engine import Kernels
from pupiledge.engine.kernels.cascade import aligned_axis, bounded, move, regress
from pupiledge.model.parts import Cascade, Stage
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.portraits import as_complex, as_pairs


def _q8(points: np.ndarray) -> np.ndarray:
    return bounded(np.rint(256 * as_pairs(points))).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Shapes:
    kernels: Kernels
    examples: Examples
    which: np.ndarray  # the example that each shape lies on
    points_q8: np.ndarray
    axes_q8: np.ndarray

    @classmethod
    def fitted(
        cls,
        kernels: Kernels,
        examples: Examples,
        cascade: Cascade,
        which: np.ndarray,
        origins: np.ndarray,
        axes: np.ndarray,
    ) -> "Shapes":
        """The mean shape, placed at each start and taken through every stage, with no gates."""
        axes_q8 = np.column_stack([_q8(axes), np.ones(len(which), np.int64)])
        shapes = cls(kernels, examples, which, move(_q8(origins)[:, None], cascade.mean_shape_q12, axes_q8), axes_q8)
        for stage in cascade.stages:
            shapes = shapes.after(stage, cascade)
        return shapes

    def features(self, patches: np.ndarray) -> np.ndarray:
        return self.kernels.describe_many(self.examples.pictures, self.which, self.points_q8, self.axes_q8, patches)

    def outputs(self, stage: Stage) -> np.ndarray:
        return regress(stage.layers, self.features(stage.patches), self.kernels.apply_layer)

    def after(self, stage: Stage, cascade: Cascade) -> "Shapes":
        if not stage.moves:
            return self
        steps = self.outputs(stage)[:, : cascade.mean_shape_q12.size].reshape(self.points_q8.shape)
        points = move(self.points_q8, steps, self.axes_q8)
        axes = aligned_axis(cascade.mean_shape_q12, points, self.axes_q8[:, 2]) if cascade.realigns else self.axes_q8
        return replace(self, points_q8=points, axes_q8=axes)

    def shaken(self, spread: float, rng: np.random.Generator) -> "Shapes":
        """A third of the shapes get noise, since on new faces the earlier stages do worse than on these."""
        count, point_count = self.points_q8.shape[:2]
        size = spread * rng.exponential(1, count) * (rng.random(count) < 1 / 3) * abs(self._axes)
        noise = rng.normal(0, 0.7, (count, point_count, 2)) + rng.normal(0, 0.7, (count, 1, 2))
        return replace(self, points_q8=bounded(self.points_q8 + _q8(as_complex(noise) * size[:, None])))

    def along_axes(self, directions: np.ndarray) -> np.ndarray:
        """The examples' directions as x and y, turned from their true axes to the axes of these shapes."""
        turn = self.examples.axes[self.which] / self._axes
        return as_pairs(directions[self.which] * turn / abs(turn))

    @property
    def _axes(self) -> np.ndarray:
        return as_complex(np.where(self.axes_q8[:, :2].any(axis=1, keepdims=True), self.axes_q8[:, :2], 1)) / 256

    @property
    def misses(self) -> np.ndarray:
        """From each point to the truth, in pixels; NaN where that is unknown."""
        return self.examples.shapes[self.which] - as_complex(self.points_q8) / 256

    @property
    def errors(self) -> np.ndarray:
        """The length of each miss, in true eye distances."""
        return abs(self.misses) / abs(self.examples.axes[self.which, None])

    @property
    def steps(self) -> np.ndarray:
        """The misses as a stage should give them: in the shape's own axis, so that size and roll drop out."""
        return self.misses / self._axes[:, None]
