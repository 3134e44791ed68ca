"""`track --preview`: a page for aiming the camera."""

from pupiledge.viewers.preview.server import Preview

__all__ = ["Preview"]
