"""Test vectors: proof that a device computes the same bits as the workstation that exported the bundle."""

import numpy as np

from pupiledge.backends.base import MAX_STARTS, Engine
from pupiledge.errors import BundleError
from pupiledge.frames import checked_frame
from pupiledge.kernels.detector import ALL_LEVELS
from pupiledge.tracker import Tracker

INPUTS = ("picture", "face_starts", "eye_starts")
_ANY_SCORE = -(1 << 15)


def results(engine: Engine, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    picture, face_starts, eye_starts = (inputs[name] for name in INPUTS)
    picture = checked_frame(picture)
    computed = {
        "hits": engine.scan(picture, _ANY_SCORE, ALL_LEVELS),
        "face_fits": engine.fit_faces(picture, *map(tuple, face_starts.tolist())),
        "eye_fits": engine.fit_eyes(picture, *map(tuple, eye_starts.tolist())),
    }
    return {name: np.array(values, np.int32) for name, values in computed.items()}


def differences(tracker: Tracker) -> list[str]:
    """The names of the results that this tracker computes otherwise than its bundle says."""
    vectors = tracker.bundle.vectors
    starts = [vectors.get(name, np.empty(0)) for name in INPUTS[1:]]
    if "picture" not in vectors or any(
        s.dtype != np.int32 or s.shape[1:] != (5,) or len(s) > MAX_STARTS for s in starts
    ):
        raise BundleError("the bundle has no usable test vectors; export it again")
    computed = results(tracker.engine, vectors)
    return [name for name, values in computed.items() if not np.array_equal(values, vectors.get(name, ()))]
