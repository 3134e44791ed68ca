"""What every back end offers: the same integer results, by different means."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pupiledge.engine.kernels import describe
from pupiledge.engine.kernels.detector import Hit
from pupiledge.engine.kernels.filtering import PairFilter
from pupiledge.engine.kernels.fits import Fit, Start
from pupiledge.engine.kernels.svr import Outline, Peak

MAX_STARTS = 16
# HOG alone, which is no picture, around a pupil: of the whole eye, and of the iris. Saved calibrations depend on these.
APPEARANCE_PATCHES = np.array([(0, 205, 0), (0, 90, 0)], np.int32)

Scan = Callable[[np.ndarray, int, int], list[Hit]]  # frame, threshold, part of the pyramid


class Fitter(Protocol):
    def __call__(self, frame: np.ndarray, /, *starts: Start) -> list[Fit]: ...


class PatchFitter(Protocol):
    def __call__(self, frame: np.ndarray, /, *outlines: Outline) -> list[Peak]: ...


class Describer(Protocol):
    def __call__(self, frame: np.ndarray, /, *starts: tuple[int, ...]) -> bytes: ...


class Engine(NamedTuple):
    """A model made ready to run."""

    backend: str
    kernel: str
    scan: Scan
    describe_eyes: Describer  # the features of APPEARANCE_PATCHES
    fit_faces: Fitter
    fit_eyes: Fitter
    fit_head: Fitter | None  # None if the model has no head cascade
    fit_svr: PatchFitter | None = None  # None: the NumPy definition runs
    new_filter: type[PairFilter] = PairFilter
    difference: Callable[[bytes, bytes], int] = describe.difference
