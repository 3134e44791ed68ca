"""Where frames come from: Pi cameras, USB cameras, video files and the demo."""

from pupiledge.sources.base import CameraError, Frame, Source, SourceSpec
from pupiledge.sources.schemes import scheme_of
from pupiledge.sources.spec import parse_source

__all__ = ["CameraError", "Frame", "Source", "SourceSpec", "open_source", "parse_source"]


def open_source(spec: SourceSpec, *, patient: bool = False) -> Source:
    """A camera goes on opening in the background: see `wait_until_open`. If `patient`, an absent one is waited for."""
    return scheme_of(spec).open(spec, patient)
