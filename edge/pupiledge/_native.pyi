import numpy as np

from pupiledge.engine.kernels.detector import Hit
from pupiledge.engine.kernels.fits import Fit, Start
from pupiledge.engine.native import PackedLayer, PackedStage

def kernel_names() -> tuple[str, ...]: ...
def describe_many(kernel: str, pictures: np.ndarray, shapes: bytes, points: int, patches: bytes, /) -> bytearray: ...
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

class Detector:
    def __init__(self, kernel: str, tests: bytes, votes: bytes, gates: bytes, hit: type[Hit], /): ...
    def scan(self, frame: np.ndarray, threshold: int, part: int, /) -> list[Hit]: ...
    def scan_level(self, picture: np.ndarray, threshold: int, /) -> list[Hit]: ...
