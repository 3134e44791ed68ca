"""The SOURCE of `track`, checked without touching a device."""

import os
import re
from typing import Literal, NamedTuple

from pupiledge.errors import UsageError
from pupiledge.sources.base import Size

ARM_LENGTH_M = 0.6
FORMS = "picam[:N], usb:N, a /dev path, a video file or demo"


class SourceSpec(NamedTuple):
    kind: Literal["auto", "picam", "usb", "device", "video", "demo"]
    number: int = 0
    path: str = ""
    size: Size | None = None  # None: 640x480, or a video's own
    fps: float | None = None  # None: 30, or a video's own
    focus: float | None = ARM_LENGTH_M  # metres, or None for continuous autofocus


def parse_source(text: str) -> SourceSpec:
    """Raises UsageError for a text that can be no source."""
    name, colon, number = text.lower().partition(":")
    if name in ("auto", "demo") and not colon:
        return SourceSpec("auto" if name == "auto" else "demo")
    if name in ("picam", "usb"):
        if colon and not re.fullmatch(r"[0-9]{1,3}", number):
            raise UsageError(f"source {text!r}: write {name}:N, where N counts from 0")
        return SourceSpec("picam" if name == "picam" else "usb", int(number or 0))
    is_misspelt = "/" not in text and len(os.path.splitext(text)[1]) < 2 and not os.path.exists(text)
    if is_misspelt or "://" in text:
        raise UsageError(f"source {text!r}: expected {FORMS}")
    is_device = text.startswith("/dev/") and not text.startswith("/dev/shm/") and not os.path.isfile(text)
    return SourceSpec("device" if is_device else "video", path=os.path.expanduser(text))
