"""Where frames come from: Pi cameras, USB cameras, video files and the demo."""

from pupiledge.sources.base import CAMERA_FPS, CAMERA_SIZE, CameraError, Frame, Source
from pupiledge.sources.spec import SourceSpec, parse_source

__all__ = ["CameraError", "Frame", "Source", "SourceSpec", "open_source", "parse_source"]


def open_source(spec: SourceSpec, *, patient: bool = False) -> Source:
    """A camera goes on opening in the background: see `wait_until_open`. If `patient`, an absent one is waited for."""
    if spec.kind == "demo":
        from pupiledge.sources.demo import DemoSource

        return DemoSource(spec.size or CAMERA_SIZE, spec.fps or CAMERA_FPS)
    if spec.kind == "video":
        from pupiledge.sources.video import VideoSource

        return VideoSource(spec.path, spec.size, spec.fps)
    from pupiledge.sources.cameras import CameraOpener
    from pupiledge.sources.live import LiveSource

    return LiveSource(spec.path or spec.kind, CameraOpener(spec), spec.fps or CAMERA_FPS, patient=patient)
