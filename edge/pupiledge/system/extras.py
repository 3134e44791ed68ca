"""The libraries of the video extra, which the runtime imports only when a feature needs them."""

import importlib
import logging
from typing import Any

from pupiledge.errors import PupiledgeError


def require(module: str, purpose: str, *, library: str, debian: str) -> Any:
    """Return the module, or say that `purpose` needs it and how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        cure = f'run pip install ".[video]" in the source folder, or on a Pi: sudo apt install {debian}'
        raise PupiledgeError(f"{purpose} needs {library}, the video extra ({error}): {cure}") from error


def require_pyav(purpose: str) -> Any:
    av = require("av", purpose, library="PyAV", debian="python3-av")
    # Some losses show only in FFmpeg's log, so the reader needs every error. Printed, they would repeat ours.
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    logging.getLogger("libav").setLevel(logging.CRITICAL + 1)
    return av


def require_pillow(purpose: str) -> Any:
    """Return `PIL.Image`."""
    return require("PIL.Image", purpose, library="Pillow", debian="python3-pil")
