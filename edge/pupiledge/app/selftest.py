"""Test vectors: proof that a device computes the same bits as the workstation that exported the bundle."""

from typing import Any

import numpy as np

from pupiledge.engine.base import MAX_STARTS, Engine
from pupiledge.engine.kernels.detector import ALL_LEVELS
from pupiledge.engine.kernels.fits import Fit, Start
from pupiledge.errors import BundleError
from pupiledge.tracker import Tracker
from pupiledge.vision.frames import checked_frame

INPUTS = ("picture", "face_starts", "eye_starts")
_ANY_SCORE = -(1 << 15)


def results(engine: Engine, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    picture, face_starts, eye_starts = (inputs[name] for name in INPUTS)
    picture = engine.to_grey(checked_frame(picture))
    computed: dict[str, list[Any]] = {
        "hits": engine.scan(picture, _ANY_SCORE, ALL_LEVELS),
        "face_fits": engine.fit_faces(picture, *map(Start._make, face_starts.tolist())),
        "eye_fits": engine.fit_eyes(picture, *map(Start._make, eye_starts.tolist())),
    }
    if engine.fit_head:
        computed["head_fits"] = engine.fit_head(picture, *map(Start._make, face_starts.tolist()))
    if engine.fit_svr:
        computed["svr_peaks"] = engine.fit_svr(picture, *_outlines(computed["eye_fits"]))
    return {name: np.array(values, np.int32) for name, values in computed.items()}


def _outlines(eye_fits: list[Fit]) -> list[tuple[int, ...]]:
    """An outline on the corners of each fit's last eye, with lids two pixels away, for either hand."""
    return [
        (x0, y0, x0, y0 - 512, x1, y1 - 512, x1, y1, x1, y1 + 512, x0, y0 + 512, 1 if x1 > x0 else -1)
        for *_, x0, y0, x1, y1, _, _ in eye_fits
    ]


def differences(tracker: Tracker) -> list[str]:
    """The names of the results that this tracker computes otherwise than its bundle says."""
    vectors = tracker.bundle.vectors
    starts = [vectors.get(name, np.empty(0)) for name in INPUTS[1:]]
    if "picture" not in vectors or any(
        s.dtype != np.int32 or s.shape[1:] != (len(Start._fields),) or len(s) > MAX_STARTS for s in starts
    ):
        raise BundleError("the bundle has no usable test vectors; export it again")
    computed = results(tracker.engine, vectors)
    return [name for name, values in computed.items() if not np.array_equal(values, vectors.get(name, ()))]
