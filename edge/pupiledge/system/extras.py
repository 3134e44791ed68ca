"""The libraries of the extras, which the runtime imports only when a feature needs them."""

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


def require_pylsl(purpose: str) -> Any:
    try:
        return importlib.import_module("pylsl")
    except ImportError as error:
        cure = 'run pip install ".[lsl]" in the source folder'
        raise PupiledgeError(f"{purpose} needs pylsl, the lsl extra ({error}): {cure}") from error
    except (RuntimeError, AttributeError) as error:  # liblsl is missing, is not for this machine, or lacks a function
        cause = str(error).partition("\n")[0].partition(". ")[0]  # the rest is a page of advice for other systems
        cure = "build it as docs/guides/lsl.md shows, or give its path in PYLSL_LIB"
        raise PupiledgeError(f"{purpose} needs liblsl, which pylsl could not load ({cause}): {cure}") from error
