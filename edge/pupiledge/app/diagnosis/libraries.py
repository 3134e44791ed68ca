"""Whether the sources' libraries load beside the NumPy that is installed, and decode a frame."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.sources import SourceSpec
from pupiledge.sources.libraries import OPENCV, PYAV, Library
from pupiledge.sources.pixels import grey_of_jpeg
from pupiledge.sources.schemes import SCHEMES, scheme_of
from pupiledge.sources.video import VideoSource
from pupiledge.system.finding import Finding
from pupiledge.viewers.video_writer import VideoWriter

RAMP = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (48, 1))


def _through_pyav() -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        with VideoWriter(path := Path(folder, "ramp.avi"), RAMP.shape, 30) as writer:
            writer.write(np.dstack([RAMP] * 3), 0)
        with closing(VideoSource(str(path))) as video:
            return video.read(0).grey


_ROUND_TRIPS = {PYAV: _through_pyav, OPENCV: lambda: grey_of_jpeg(OPENCV.load().imencode(".jpg", RAMP)[1])}


def _tried(library: Library) -> str:
    version = getattr(library.load(), "__version__", "loads")
    if library not in _ROUND_TRIPS:  # the check of the camera tries it
        return version
    try:
        if not np.allclose(np.array(_ROUND_TRIPS[library](), float), RAMP, rtol=0, atol=8):
            raise ValueError("the picture comes out wrong")
    except Exception as error:  # a release that pupiledge does not know can fail in any way
        cure = f"update pupiledge, or install an older {library.name}"
        raise PupiledgeError(f"{version} cannot decode a frame ({error}): {cure}") from error
    return f"{version} decodes a frame"


def check_libraries(source: SourceSpec) -> Iterator[Finding]:
    yield Finding("ok", "NumPy", f"{np.__version__} in {os.path.dirname(np.__file__)}")
    chosen = scheme_of(source)
    usable = [scheme for scheme in SCHEMES if scheme.works_here]
    for library in dict.fromkeys(library for scheme in usable for library in scheme.needs):
        try:
            yield Finding("ok", library.name, _tried(library))
        except PupiledgeError as error:  # its message holds the cure
            is_broken = not isinstance(error.__cause__, ImportError)
            matters = library in chosen.needs or (is_broken and library in chosen.may_use)
            yield Finding("problem" if matters else "note", library.name, str(error))
