import numpy as np

from pupiledge.engine.kernels import following, readout
from pupiledge.engine.kernels.detector import Hit
from pupiledge.engine.kernels.fits import Fit, Start
from pupiledge.engine.kernels.frames import Box
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.engine.kernels.svr import Outline, Peak
from pupiledge.engine.native import PackedLayer, PackedStage

def kernel_names() -> tuple[str, ...]: ...
def describe_many(kernel: str, pictures: np.ndarray, shapes: bytes, points: int, patches: bytes, /) -> bytearray: ...
def to_grey(kernel: str, frame: np.ndarray, /) -> bytearray: ...
def count_changes(frame: np.ndarray, grid: bytearray, spared: Box, /) -> int: ...
def fit_svr(expert: tuple, peak: type[Peak], frame: np.ndarray, /, *outlines: Outline) -> list[Peak]: ...
def apply_to_many(kernel: str, layer: PackedLayer, inputs: np.ndarray, columns: int, /) -> bytearray: ...

class Cascade:
    def __init__(
        self,
        kernel: str,
        mean_shape: bytes,
        scores: int,
        realigns: bool,
        stages: tuple[PackedStage, ...],
        fit: type[Fit],
        /,
    ): ...
    def fit(self, frame: np.ndarray, /, *starts: Start) -> list[Fit]: ...

class Follower(following.EyeFollower):
    def __init__(self, eye: Cascade, moving: int, patches: bytes, gates: following.Gates, line: type[EyeLine], /): ...

class Readout(readout.Readout):
    def __init__(
        self,
        places: tuple[int, ...],
        limits: tuple[float, ...],
        mix: tuple[float, ...],
        tells_gaze: bool,
        smoothing: bool,
        parts: tuple[type, ...],
        states: tuple[str, ...],
        /,
    ): ...

class Detector:
    def __init__(self, kernel: str, tests: bytes, votes: bytes, gates: bytes, hit: type[Hit], /): ...
    def scan(self, frame: np.ndarray, threshold: int, part: int, /) -> list[Hit]: ...
    def scan_level(self, picture: np.ndarray, threshold: int, /) -> list[Hit]: ...
