"""The NumPy back end: the definition itself, behind the same calls as the native one."""

from functools import partial

import numpy as np

from pupiledge.engine.base import Engine, PatchFitter, Scan
from pupiledge.engine.kernels import cascade as descent
from pupiledge.engine.kernels import detector as ferns
from pupiledge.engine.kernels import svr
from pupiledge.engine.kernels.describe import describe
from pupiledge.engine.kernels.directions import head_direction
from pupiledge.engine.kernels.fits import Fitter
from pupiledge.engine.kernels.following import Follower, moving_stages
from pupiledge.model.parts import Cascade, Detector, Layer, Model, PatchExpert


class NumpyKernels:
    name = "numpy"

    def engine(self, model: Model) -> Engine:
        face, eye = self.fitter(model.face), self.fitter(model.eye)
        head = self.fitter(model.head) if model.head else None
        read_head = partial(head_direction, head) if head else None
        svr = self.patch_fitter(model.svr) if model.svr else None
        follower = Follower(model.eye) if moving_stages(model.eye) else None
        return Engine("numpy", self.name, self.scanner(model.detector), face, eye, head, read_head, svr, follower)

    def scanner(self, detector: Detector) -> Scan:
        return partial(ferns.scan, detector)

    def fitter(self, cascade: Cascade) -> Fitter:
        return lambda frame, *starts: [descent.fit(cascade, frame, start) for start in starts]

    def patch_fitter(self, expert: PatchExpert) -> PatchFitter:
        return lambda frame, *outlines: [svr.fit(expert, frame, outline) for outline in outlines]

    def scan_levels(self, detector: Detector, pictures: np.ndarray, threshold: int) -> list[list[ferns.Hit]]:
        return [ferns.scan_level(detector, picture, threshold) for picture in pictures]

    def describe_many(
        self, pictures: np.ndarray, which: np.ndarray, points_q8: np.ndarray, axes: np.ndarray, patches: np.ndarray
    ) -> np.ndarray:
        """The features of n shapes (n, points, 2), each on the picture that `which` (n) names."""
        shapes = zip(which, points_q8, axes.tolist(), strict=True)
        return np.array([describe(pictures[index], points, tuple(axis), patches) for index, points, axis in shapes])

    def apply_layer(self, layer: Layer, inputs: np.ndarray) -> np.ndarray:
        return descent.apply_layer(layer, inputs)
