"""Video files, read with PyAV."""

from pupiledge.sources.video.source import VideoSource

__all__ = ["VideoSource"]
