"""What every back end offers: the same results, by different means."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pupiledge.engine.kernels import frames
from pupiledge.engine.kernels.detector import Hit
from pupiledge.engine.kernels.fits import Fitter
from pupiledge.engine.kernels.following import Gates
from pupiledge.engine.kernels.lines import EyePair
from pupiledge.engine.kernels.readout import Rules
from pupiledge.engine.kernels.svr import Outline, Peak
from pupiledge.engine.kernels.track import Limits, Track

MAX_STARTS = 16

Scan = Callable[[np.ndarray, int, int], list[Hit]]  # frame, threshold, part of the pyramid
NewTrack = Callable[[EyePair, bool], Track]  # the first fits, and whether to smooth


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
    fit_svr: PatchFitter | None  # likewise
    track_maker: Callable[[Rules, Limits, Gates | None], NewTrack]  # with no gates, the eyes are not followed
    to_grey: Callable[[np.ndarray], np.ndarray] = frames.to_grey
    count_changes: Callable[[np.ndarray, bytearray, frames.Box], int] = frames.count_changes
    reads_any_layout: bool = False
