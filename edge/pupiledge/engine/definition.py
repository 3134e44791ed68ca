"""The NumPy back end: the definition itself, behind the same calls as the native one."""

from functools import partial

import numpy as np

from pupiledge.engine.base import Engine, NewTrack, PatchFitter, Scan
from pupiledge.engine.kernels import cascade as descent
from pupiledge.engine.kernels import detector as ferns
from pupiledge.engine.kernels import svr
from pupiledge.engine.kernels.describe import describe
from pupiledge.engine.kernels.fits import Fitter
from pupiledge.engine.kernels.following import EyeFollower, Gates
from pupiledge.engine.kernels.readout import Rules
from pupiledge.engine.kernels.track import Limits, Track
from pupiledge.model.parts import Cascade, Detector, Layer, Model, PatchExpert


class NumpyKernels:
    name = "numpy"

    def engine(self, model: Model) -> Engine:
        scan, head = self.scanner(model.detector), self.fitter(model.head) if model.head else None
        fitters = (
            self.fitter(model.face),
            self.fitter(model.eye),
            head,
            self.patch_fitter(model.svr) if model.svr else None,
        )

        def track_maker(rules: Rules, limits: Limits, gates: Gates | None) -> NewTrack:
            return partial(Track, rules, limits, gates and EyeFollower(model.eye, gates), head)

        return Engine("numpy", self.name, scan, *fitters, track_maker)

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
