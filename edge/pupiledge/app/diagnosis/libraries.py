"""Whether the camera libraries load beside the NumPy that is installed."""

import os
from collections.abc import Iterator

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.sources import SourceSpec
from pupiledge.sources.picam import import_picamera2
from pupiledge.system.finding import Finding
from pupiledge.system.opencv import require_opencv


def check_libraries(source: SourceSpec) -> Iterator[Finding]:
    yield Finding("ok", "NumPy", f"{np.__version__} in {os.path.dirname(np.__file__)}")
    try:
        import_picamera2()
        yield Finding("ok", "picamera2", "loads")
    except PupiledgeError as error:  # its message holds the cure
        clash = isinstance(error.__cause__, ValueError)
        needed = source.kind == "picam" or (clash and source.kind == "auto")
        yield Finding("problem" if needed else "note", "Pi cameras", str(error))
    try:
        yield Finding("ok", "OpenCV", require_opencv("a USB camera or a video").__version__)
    except PupiledgeError as error:
        yield Finding("problem" if source.kind in ("usb", "device", "video") else "note", "OpenCV", str(error))
