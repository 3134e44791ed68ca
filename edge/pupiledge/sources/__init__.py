"""Where frames come from: Pi, USB and network cameras, videos, numbered pictures and the demo."""

from pupiledge.errors import UsageError
from pupiledge.sources.base import CameraError, Frame, Source, SourceSpec
from pupiledge.sources.schemes import parse_source, scheme_of

__all__ = ["CameraError", "Frame", "Source", "SourceSpec", "open_source", "parse_source"]


def open_source(spec: SourceSpec, *, patient: bool = False) -> Source:
    """A camera goes on opening in the background: see `wait_until_open`. If `patient`, an absent one is waited for."""
    scheme = scheme_of(spec)
    if not scheme.works_here:
        raise UsageError(f"{spec.path or spec.kind} is a source on Linux only; for a webcam write usb:0")
    return scheme.open(spec, patient)
