"""What every back end offers: the same results, by different means."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pupiledge.engine.kernels import frames, measuring
from pupiledge.engine.kernels.detector import Hit, Spared
from pupiledge.engine.kernels.directions import Anatomy
from pupiledge.engine.kernels.fits import Fitter
from pupiledge.engine.kernels.following import Follower
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.engine.kernels.measuring import Measures
from pupiledge.engine.kernels.readout import Readout, Responses
from pupiledge.engine.kernels.svr import Outline, Peak
from pupiledge.model.parts import GazeMix

MAX_STARTS = 16

HeadReader = Callable[[np.ndarray, EyeLine], complex]  # as `head_direction`


class Scan(Protocol):
    def __call__(self, frame: np.ndarray, threshold: int, part: int, spared: Spared = ..., /) -> list[Hit]: ...


class PatchFitter(Protocol):
    def __call__(self, frame: np.ndarray, /, *outlines: Outline) -> list[Peak]: ...


class Engine(NamedTuple):
    """A model made ready to run. Unless it `reads_any_layout`, a frame must have been through `to_grey`."""

    backend: str
    kernel: str
    scan: Scan
    fit_faces: Fitter
    fit_eyes: Fitter
    fit_head: Fitter | None  # None if the model has no head cascade
    read_head: HeadReader | None  # likewise
    fit_svr: PatchFitter | None  # likewise
    follower: Follower | None  # None if the eye cascade cannot be followed
    new_readout: Callable[[tuple[int, ...], Responses, GazeMix, Anatomy], Readout] = Readout
    measure: Callable[[tuple[int, ...], bytes, tuple[int, ...]], tuple[Measures, Measures]] = measuring.measure
    shift: Callable[[EyeLine, EyeLine], float] = EyeLine.shift_to
    to_grey: Callable[[np.ndarray], np.ndarray] = frames.to_grey
    count_changes: Callable[[np.ndarray, bytearray, frames.Box, int], int] = frames.count_changes
    reads_any_layout: bool = False
