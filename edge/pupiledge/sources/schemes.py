"""The table of sources. Parsing, opening, the help, the error messages and `doctor` all follow from it."""

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from pupiledge.errors import UsageError
from pupiledge.sources.base import Source, SourceSpec
from pupiledge.sources.libraries import OPENCV, PICAMERA2, PYAV, Library


class Scheme(NamedTuple):
    kind: str
    form: str  # as the help and the error messages show it; empty to leave it out
    parse: Callable[[str], dict[str, Any] | None]  # the text's fields of SourceSpec, or None if it is another scheme's
    open: Callable[[SourceSpec, bool], Source]  # the flag is `patient` of `open_source`
    needs: tuple[Library, ...] = ()
    may_use: tuple[Library, ...] = ()  # these may be absent, but not broken
    exclusive: bool = False  # one program at a time can have it open


def _module(name: str) -> Any:
    """Imported on use, so that a source costs nothing at start-up unless it is chosen."""
    return import_module(f"pupiledge.sources.{name}")


def _word(word: str) -> Callable[[str], dict[str, Any] | None]:
    return lambda text: {} if text.lower() == word else None


def _numbered(word: str) -> Callable[[str], dict[str, Any] | None]:
    def parse(text: str) -> dict[str, Any] | None:
        name, colon, number = text.lower().partition(":")
        if name != word:
            return None
        if colon and not re.fullmatch(r"[0-9]{1,3}", number):
            raise UsageError(f"source {text!r}: write {word}:N, where N counts from 0")
        return {"number": int(number or 0)}

    return parse


def _device(text: str) -> dict[str, Any] | None:
    is_device = text.startswith("/dev/") and not text.startswith("/dev/shm/") and not os.path.isfile(text)
    return {"path": text} if is_device and "://" not in text else None


def _file(text: str) -> dict[str, Any] | None:
    is_misspelt = "/" not in text and len(os.path.splitext(text)[1]) < 2 and not os.path.exists(text)
    return None if is_misspelt or "://" in text else {"path": os.path.expanduser(text)}


def _open_camera(spec: SourceSpec, patient: bool) -> Source:
    return _module("cameras").open_camera(spec, patient)


def _open_demo(spec: SourceSpec, patient: bool) -> Source:
    return _module("demo").open_demo(spec)


def _open_video(spec: SourceSpec, patient: bool) -> Source:
    return _module("video").VideoSource(spec.path, spec.size, spec.fps)


# The first row that takes a text has it. A video file can be named almost anything, so it comes last.
SCHEMES = (
    Scheme("auto", "", _word("auto"), _open_camera, may_use=(PICAMERA2, OPENCV), exclusive=True),
    Scheme("picam", "picam[:N]", _numbered("picam"), _open_camera, needs=(PICAMERA2,), exclusive=True),
    Scheme("usb", "usb:N", _numbered("usb"), _open_camera, needs=(OPENCV,), exclusive=True),
    Scheme("device", "a /dev path", _device, _open_camera, needs=(OPENCV,), exclusive=True),
    Scheme("demo", "demo", _word("demo"), _open_demo),
    Scheme("video", "a video file", _file, _open_video, needs=(PYAV,)),
)


def scheme_of(spec: SourceSpec) -> Scheme:
    return {scheme.kind: scheme for scheme in SCHEMES}[spec.kind]
