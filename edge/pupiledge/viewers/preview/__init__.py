"""`track --preview` and `calibrate`: the pages for aiming the camera and for calibrating."""

from pupiledge.viewers.preview.preview import Preview

__all__ = ["Preview"]
