"""The libraries of the extras, which the runtime imports only when a feature needs them."""

import importlib
import logging
import sys
from typing import Any

from pupiledge.errors import PupiledgeError

_LIBRARIES = {  # by module: the library's name, its extra, and its package in Debian
    "av": ("PyAV", "video", "python3-av"),
    "cv2": ("OpenCV", "video", "python3-opencv"),
    "PIL.Image": ("Pillow", "video", "python3-pil"),
    "evdev": ("python-evdev", "mouse", "python3-evdev"),
    "pynput": ("pynput", "mouse", ""),
    "onnxruntime": ("onnxruntime", "onnx", ""),
    "pylsl": ("pylsl", "lsl", ""),
    "wsproto": ("wsproto", "web", "python3-wsproto"),
}


def how_to_install(requirement: str) -> str:
    """This Python is named, since the `pip` on the path may be another's. Its pip knows pupiledge's extras already."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'run {python} -m pip install "{requirement}"'


def _lack(module: str, purpose: str, error: ImportError) -> tuple[str, str]:
    library, extra, debian = _LIBRARIES[module]
    cure = how_to_install(f"pupiledge[{extra}]") + (debian and f", or on a Pi, sudo apt install {debian}")
    return f"{purpose} needs {library}, the {extra} extra ({error})", cure


def lacking(module: str, purpose: str) -> tuple[str, str] | None:
    """If the module cannot be imported, that `purpose` needs it, and how to get it."""
    try:
        importlib.import_module(module)
    except ImportError as error:
        return _lack(module, purpose, error)
    return None


def require(module: str, purpose: str) -> Any:
    """Return the module, or say that `purpose` needs it and how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise PupiledgeError(": ".join(_lack(module, purpose, error))) from error


def require_pyav(purpose: str) -> Any:
    av = require("av", purpose)
    # Some losses show only in FFmpeg's log, so the reader needs every error. Printed, they would repeat ours.
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    logging.getLogger("libav").setLevel(logging.CRITICAL + 1)
    return av


def require_pillow(purpose: str) -> Any:
    """Return `PIL.Image`."""
    return require("PIL.Image", purpose)


def require_pylsl(purpose: str) -> Any:
    try:
        return require("pylsl", purpose)
    except (RuntimeError, AttributeError) as error:  # liblsl is missing, is not for this machine, or lacks a function
        cause = str(error).partition("\n")[0].partition(". ")[0]  # the rest is a page of advice for other systems
        cure = "build it as docs/guides/lsl.md shows, or give its path in PYLSL_LIB"
        raise PupiledgeError(f"{purpose} needs liblsl, which pylsl could not load ({cause}): {cure}") from error
