"""Choosing a back end."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from pupiledge.engine.base import Engine
from pupiledge.engine.definition import NumpyKernels
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.model.parts import Model

if TYPE_CHECKING:
    from pupiledge.engine.native import NativeKernels

Kernels: TypeAlias = "NativeKernels | NumpyKernels"

BACKENDS = ("native", "numpy", "onnx")
NOT_BUILT = "the native kernel is not built; install a C compiler and the Python headers, then reinstall pupiledge"

log = logging.getLogger(__name__)


def make_engine(model: Model, path: Path | None, backend: str | Engine | None) -> Engine:
    """`path` is the NPZ file that the model came from, if any. An engine that is already made is used as it is."""
    if isinstance(backend, Engine):
        return backend
    if backend not in (None, *BACKENDS):
        raise UsageError(f"backend must be one of {', '.join(BACKENDS)}, not {backend!r}")
    if backend != "onnx":
        return choose_kernels(backend).engine(model)
    if path is None:
        raise UsageError("the onnx back end needs a bundle on disk, not a model in memory")
    from pupiledge.engine.onnx import onnx_engine

    return onnx_engine(model, path, choose_kernels().engine(model))


def choose_kernels(backend: str | None = None) -> Kernels:
    """The fastest kernels if `backend` is None. The variable PUPILEDGE_KERNEL names a native variant."""
    if backend == "numpy":
        return NumpyKernels()
    try:
        from pupiledge.engine.native import KERNEL_NAMES, NativeKernels
    except ImportError as error:
        if backend == "native":
            raise PupiledgeError(NOT_BUILT) from error
        log.warning("Running on NumPy, which is far slower: %s.", NOT_BUILT)
        return NumpyKernels()
    name = os.environ.get("PUPILEDGE_KERNEL") or KERNEL_NAMES[0]
    if name not in KERNEL_NAMES:
        raise UsageError(f"PUPILEDGE_KERNEL is {name!r}, but this processor runs only {' and '.join(KERNEL_NAMES)}")
    return NativeKernels(name)
