"""The ONNX back end: the bundle's model.onnx, run by onnxruntime. The graph cannot follow the eyes."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.directions import head_direction
from pupiledge.engine.kernels.fits import fit_type
from pupiledge.engine.kernels.svr import Peak
from pupiledge.errors import BundleError, PupiledgeError
from pupiledge.model.bundle import onnx_path
from pupiledge.model.parts import Model
from pupiledge.system.extras import require

DIGEST_KEY = "npz_sha256"  # in the graph's metadata
MAX_BYTES = 64 << 20

_NO_START = np.zeros((0, 2), np.float32)
_EXPORT_AGAIN = "copy both files of the bundle, or export it again"


def npz_digest(npz: Path) -> str:
    return hashlib.sha256(npz.read_bytes()).hexdigest()


def open_session(graph: bytes, optimised: bool = False) -> Any:
    """On the processor and on the caller's thread: a pool of threads would spin between frames.

    Optimising the graph, as other programs will by default, triples the time to open it and hardly speeds up a run.
    """
    onnxruntime = _require_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4  # errors arrive as exceptions
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def fitter(session: Any, name: str, make: Callable[[list[int]], Any] = tuple) -> Callable[..., list[Any]]:
    """The graph's fixed-point kernel "face", "eye", "head" or "svr". `make` gives a row of its results their names."""
    outputs, input_name = [f"{name}_fits"], f"{name}_starts"

    def fit(frame: np.ndarray, *starts: tuple[int, ...]) -> list[Any]:
        if not starts:
            return []
        feed = {"picture": frame, "start": _NO_START, input_name: np.array(starts, np.int32)}
        return list(map(make, session.run(outputs, feed)[0].tolist()))

    return fit


def onnx_engine(model: Model, npz: Path, other: Engine) -> Engine:
    """`other` does what the graph does not hold."""
    path = onnx_path(npz)
    if not path.is_file():
        raise BundleError(f"{path}: the onnx back end needs this file; {_EXPORT_AGAIN}")
    if path.stat().st_size > MAX_BYTES:
        raise BundleError(f"{path}: a bundle's graph holds at most {MAX_BYTES >> 20} MB")
    try:
        session = open_session(path.read_bytes())
    except PupiledgeError:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower class
        reason = " ".join(str(error).split())
        raise BundleError(f"{path}: onnxruntime cannot load it ({reason}); {_EXPORT_AGAIN}") from error
    if session.get_modelmeta().custom_metadata_map.get(DIGEST_KEY) != npz_digest(npz):
        raise BundleError(f"{path}: it was not exported with this {npz.name}; {_EXPORT_AGAIN}")
    fits = {name: fitter(session, name, fit_type(c.scores, c.points)._make) for name, c in model.cascades.items()}
    return other._replace(
        backend="onnx",
        kernel="onnx",
        fit_faces=fits["face"],
        fit_eyes=fits["eye"],
        fit_head=fits.get("head"),
        read_head=partial(head_direction, fits["head"]) if model.head else None,
        fit_svr=fitter(session, "svr", Peak._make) if model.svr else None,
        reads_any_layout=False,
    )


def _require_onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or newer builds report their use to Microsoft
    return require("onnxruntime", "the onnx back end")
